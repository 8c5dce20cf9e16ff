"""Where the students and their marks are in a grade sheet, whichever LMS made it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from nnlm_course.lms.identity import id_key
from nnlm_course.lms.people import Person
from nnlm_course.lms.sheet import Row, plain_words
from nnlm_lab.errors import KitError

NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)*")
Key = TypeVar("Key")


@dataclass(frozen=True)
class StudentRow:
    row: Row
    lms_id: str
    name: str
    aliases: list[str]  # Logins and the like, by which a folder may be named.
    points_possible: str
    remarks: tuple[tuple[str, str], ...] = ()  # What is unusual about the row, and the sheet's words for it.

    @property
    def person(self) -> Person:
        return Person((self.lms_id, *self.aliases), self.name)


@dataclass(frozen=True)
class GradeSheet:
    lms: str
    header: Row
    column: int
    students: list[StudentRow]

    def by(self, keys: Callable[[StudentRow], Iterable[Key]]) -> defaultdict[Key, list[StudentRow]]:
        lines = defaultdict(list)
        for line in self.students:
            for key in keys(line):
                lines[key].append(line)
        return lines

    def by_id(self) -> defaultdict[str, list[StudentRow]]:
        return self.by(lambda line: [id_key(line.lms_id)])


@dataclass(frozen=True)
class Found:
    """The rows that a submission's mark belongs in. If there are none, `doubt` says why."""

    lines: list[StudentRow] = field(default_factory=list)
    doubt: str = "matching no row"


def one_person(lines: list[StudentRow]) -> Found:
    """These rows, unless they are several people's. A student in two sections may have two."""
    return Found(lines) if len({line.lms_id for line in lines}) < 2 else Found(doubt="matching several rows")


def choose_column(header: Row, columns: dict[int, re.Match[str]], assignment: str, wanted: str | None) -> int:
    """The column for the marks. `wanted` is its title, part of its title or its id."""
    if not columns:
        raise KitError("This sheet has no assignment's column. Make the assignment, then download the sheet.")
    words = plain_words(wanted or assignment)
    exact = [i for i, m in columns.items() if words in map(plain_words, (header[i], m["title"], m["id"]))]
    partial = [i for i, match in columns.items() if f" {words} " in f" {plain_words(match['title'])} "]
    found = exact or partial or ([] if wanted else list(columns))
    if len(found) != 1:
        problem = f"No column matches {wanted!r}" if not found else "Several columns could take the marks"
        choices = "".join(f"\n  {header[i]}" for i in found or columns)
        raise KitError(f"{problem}. Give --column with the title or id of one of these:{choices}")
    return found[0]
