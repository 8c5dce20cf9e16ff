"""A student's log: what was handed in, and what the instructor decided. Entries are only ever added."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal

from nnlm_course.grading.records import digest
from nnlm_course.lms.identity import Identity


@dataclass(frozen=True)
class File:
    """`label` is the student's name for it, and `path` where it is kept, from the student's records."""

    label: str
    sha256: str
    kind: Literal["notebook", "script", "document"]
    time: tuple[float, ...] = ()  # Canvas's attachment id or 0, and then the file's own clock.
    error: str = ""  # Why it could not be read.
    path: str = ""

    @property
    def name(self) -> str:
        return PurePosixPath(self.label).name


@dataclass(frozen=True)
class Attempt:
    student: Identity  # As this attempt names the student.
    files: tuple[File, ...] = ()
    time: datetime | None = None  # It has no zone if the LMS names none.
    late: bool = False  # Canvas's flag.
    problem: str = ""  # Why it needs review, whatever its files hold.
    replacement: str = ""  # What the instructor gave, if the attempt is not the student's own.
    secret: str = ""  # nbgrader's exchange finds feedback by it.
    number: int = 0
    partial: bool = False  # An older kit stored it, and kept only the files that counted.
    repairs: tuple[str, ...] = ()  # What that kit forgave, as the files no longer show it.
    completes: int = 0  # The number of the partial attempt that this is the whole of.

    @property
    def rank(self) -> int:
        """When the kit first saw it."""
        return self.completes or self.number

    @property
    def attachment(self) -> int:
        """Canvas's newest. `student` names the one that takes feedback, which may be older."""
        own = int(self.student.attachment[:30] or 0) if self.student.lms == "canvas" else 0
        return own and max([own, *(int(file.time[0]) for file in self.files if file.time)])

    @cached_property
    def key(self) -> str:
        """The same for an attempt that comes again."""
        files = sorted((file.name, file.sha256, file.error) for file in self.files)
        when = self.time and (self.time.timestamp() if self.time.tzinfo else self.time)
        return digest(files, when, self.attachment, self.late, self.problem)

    def is_later_than(self, other: "Attempt") -> bool:
        """Whether the LMS says so. Moodle and plain folders never do."""
        if self.time and other.time and bool(self.time.tzinfo) == bool(other.time.tzinfo):
            return self.time > other.time
        return self.attachment > other.attachment > 0


@dataclass(frozen=True)
class Decision:
    kind: Literal["remove", "restore", "accept", "pick"]
    number: int
    attempt: int = 0  # The one that is picked.


@dataclass(frozen=True)
class Work:
    """The attempts that are graded together, oldest first."""

    attempts: tuple[Attempt, ...]
    accepted: int = 0  # In attempts of a lower rank, what cannot be read counts as not attempted.

    @cached_property
    def key(self) -> str:
        return digest([(each.number, each.key, each.rank < self.accepted) for each in self.attempts])

    @property
    def last(self) -> Attempt:
        return self.attempts[-1]

    def up_to(self, attempt: Attempt) -> "Work":
        return replace(self, attempts=self.attempts[: self.attempts.index(attempt) + 1])


@dataclass(frozen=True)
class Log:
    """Attempts and decisions share one series of numbers."""

    attempts: tuple[Attempt, ...] = ()
    decisions: tuple[Decision, ...] = ()
    named: Identity | None = None  # By the last download, which may name a student who was anonymous.
    collected: tuple[tuple[str, int], ...] = ()  # The digest of each folder in submitted/ that is an attempt.
    written: tuple[str, ...] = ()  # That of each folder that the kit itself put there.

    @property
    def next_number(self) -> int:
        return 1 + max((each.number for all in (self.attempts, self.decisions) for each in all), default=0)

    @cached_property
    def in_order(self) -> list[Attempt]:
        """Oldest first: in the LMS's order where it gives one, and else as they came."""
        ordered: list[Attempt] = []
        for attempt in sorted(self.attempts, key=lambda each: (each.rank, each.number)):
            later = [place for place, other in enumerate(ordered) if other.is_later_than(attempt)]
            ordered.insert(later[0] if later and not attempt.replacement else len(ordered), attempt)
        return ordered

    @property
    def student(self) -> Identity:
        """Feedback goes to the last attachment, also after an old download."""
        last, named = self.in_order[-1].student, self.named
        if not named or named.attachment == last.attachment:
            return named or last
        return replace(named, attachment=last.attachment, attachment_type=last.attachment_type)

    @cached_property
    def work(self) -> Work:
        attempts, accept = self.in_order, self._last("accept")
        if pick := self.pick:
            end = 1 + [each.number for each in attempts].index(pick.attempt)
            attempts = attempts[:end] + [each for each in attempts[end:] if each.rank > pick.number]
        return Work(tuple(attempts), accept.number if accept else 0)

    @property
    def pick(self) -> Decision | None:
        """The instructor's choice of an attempt stands until the student hands in a newer one."""
        pick = self._last("pick")
        newest = next((each for each in reversed(self.in_order) if not each.replacement), None)
        return pick if pick and not (newest and newest.rank > pick.number) else None

    @property
    def is_removed(self) -> bool:
        """Newer work brings a student back."""
        last = self._last("remove", "restore")
        return bool(last and last.kind == "remove" and self.in_order[-1].rank < last.number)

    def find(self, attempt: Attempt) -> Attempt | None:
        """The entry of an attempt that was added before."""
        return next((old for old in self.attempts if old.key == attempt.key and not old.replacement), None)

    def completed_by(self, attempt: Attempt) -> int:
        """The number of the last partial attempt whose files are all in this one, or 0."""
        hashes = {file.sha256 for file in attempt.files}
        partial = [
            old
            for old in self.attempts
            if old.partial
            and not (old.replacement or attempt.is_later_than(old) or old.is_later_than(attempt))
            and (old.files or old.problem)
            and hashes >= {file.sha256 for file in old.files if file.kind != "document"}
        ]
        is_newest = all(attempt.is_later_than(old) for old in self.in_order[-1:])
        return partial[-1].number if partial and not (is_newest or attempt.replacement) else 0

    def _last(self, *kinds: str) -> Decision | None:
        return next((each for each in reversed(self.decisions) if each.kind in kinds), None)


def new_files(attempt: Attempt, earlier: Sequence[Attempt]) -> list[File]:
    """A file that was seen before is new only if the instructor gives it, or the LMS dates it later."""
    if attempt.replacement or not earlier or (attempt.time and attempt.is_later_than(earlier[-1])):
        return list(attempt.files)
    seen = {file.sha256 for old in earlier for file in old.files}
    last = max(old.attachment for old in earlier)
    return [
        file
        for file in attempt.files
        if file.error or file.sha256 not in seen or (attempt.attachment and file.time[:1] > (last,))
    ]
