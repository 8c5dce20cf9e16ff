"""Finding our solutions, word for word, in students' answers. A flag is evidence, and changes no score.

Short right answers all look alike, so only what nobody would write by chance counts.
"""

import inspect
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

import nnlm_ref
from nnlm_course.grading.results import CopyFlag, StudentResult
from nnlm_lab.assignment import ANSWER_SUFFIX, Assignment, assignments_in
from nnlm_lab.files import kit_path
from nnlm_lab.notebooks.markers import solved_text
from nnlm_lab.notebooks.signs import given_text

PHRASE_WORDS = 6  # The shortest comment, and the shortest piece of a written answer, that counts.
# Of a written answer, in one piece or in all. 100 bytes are about 20 English words, or 33 Chinese characters.
PIECE_BYTES, TOTAL_BYTES = 100, 175
# A long function, in lines and in names, numbers and signs. `fprop`, which leaves little choice, is shorter.
FUNCTION_LINES, FUNCTION_TOKENS = 5, 65

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # Chinese and Japanese have no spaces.
_COMMENT = re.compile(r"#(.*)")
_NOT_CODE = re.compile(r'"""(?s:.*?)"""|#.*')

Phrase = tuple[str, ...]


@dataclass
class Solution:
    """What would show that one item's solution was copied."""

    phrases: set[Phrase] = field(default_factory=set)
    comments: dict[str, str] = field(default_factory=dict)  # As it is written, by its words.
    bodies: set[str] = field(default_factory=set)


def copy_flags(students: Iterable[StudentResult], assignment: Assignment) -> dict[str, tuple[CopyFlag, ...]]:
    """By student. The solutions are those of the course's masters, the kit's masters and nnlm_ref."""
    solutions = _solutions(assignment)
    flags = {
        result.student.id: tuple(
            flag for name, one in result.items.items() for flag in _flags(name, one.answer, solutions[name])
        )
        for result in students
    }
    return {id: found for id, found in flags.items() if found}


@cache
def _published() -> list[Assignment]:
    return assignments_in(kit_path("solutions"))


def _solutions(assignment: Assignment) -> dict[str, Solution]:
    """Without anything that students are given, which they may quote."""
    given = "\n".join(given_text(cell) for each in assignment.notebooks.values() for cell in each.cells)
    given_phrases, given_code = set(_phrases(_words(given))), _tokens(given)
    kinds = {item.name: item.kind for item in assignment.items}
    solutions = {name: Solution() for name in kinds}
    for id, text in _hidden_texts(assignment):
        name = id if id in kinds else id.removesuffix(ANSWER_SUFFIX)
        if kinds.get(name) == "written":
            solutions[name].phrases |= set(_phrases(_words(text))) - given_phrases
        elif name in kinds:
            for comment in _COMMENT.findall(text):
                if set(_phrases(_words(comment))) - given_phrases:
                    solutions[name].comments[" ".join(_words(comment))] = comment.strip()
            lines, body = re.findall(r"\S.*", _NOT_CODE.sub("", text)), _tokens(text)
            if (
                len(lines) >= FUNCTION_LINES
                and len(body.split()) >= FUNCTION_TOKENS
                and body not in given_code
            ):
                solutions[name].bodies.add(body)
    return solutions


def _hidden_texts(assignment: Assignment) -> Iterator[tuple[str, str]]:
    """The id of each solution cell or reference function, and the part of it that students do not get."""
    for masters in (assignment, *_published()):
        for cell in (cell for each in masters.notebooks.values() for cell in each.cells if cell.is_solution):
            given = set(given_text(cell).split("\n"))
            lines = solved_text(cell.source).split("\n")
            yield cell.grade_id, "\n".join(line for line in lines if line not in given)
    for name, function in inspect.getmembers(nnlm_ref, inspect.isfunction):
        yield name, inspect.getsource(function).split('"""')[-1]


def _flags(name: str, answer: str, solution: Solution) -> Iterator[CopyFlag]:
    pieces = _shared_text(answer, solution.phrases) if solution.phrases else []
    sizes = [len(piece.encode()) for piece in pieces]
    if max(sizes, default=0) >= PIECE_BYTES or sum(sizes) >= TOTAL_BYTES:
        yield CopyFlag(name, "written", " … ".join(pieces))
    if solution.comments:
        own = " ".join(_words(" ".join(_COMMENT.findall(answer))))
        yield from (
            CopyFlag(name, "comment", text) for words, text in solution.comments.items() if words in own
        )
    if solution.bodies and (same := [body for body in solution.bodies if body in _tokens(answer)]):
        yield CopyFlag(name, "function", f"all {len(same[0].split())} names, numbers and signs of its body")


def _shared_text(answer: str, phrases: set[Phrase]) -> list[str]:
    """The parts of the answer that are made of these phrases, as the student wrote them."""
    words = list(_WORD.finditer(answer))
    spans: list[list[int]] = []
    for index, phrase in enumerate(_phrases([word[0].casefold() for word in words])):
        if phrase in phrases:
            start, end = words[index].start(), words[index + PHRASE_WORDS - 1].end()
            if spans and start <= spans[-1][1]:
                start = spans.pop()[0]
            spans.append([start, end])
    return [" ".join(answer[start:end].split()) for start, end in spans]


def _words(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text)]


def _phrases(words: list[str]) -> Iterator[Phrase]:
    return zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False)


def _tokens(code: str) -> str:
    """The code without what a formatter changes, or comments."""
    bare = re.sub(r",(?=\s*[)\]}])", "", _NOT_CODE.sub("", code)).replace("'", "").replace('"', "")
    return " ".join(re.findall(r"\w+|\S", bare))
