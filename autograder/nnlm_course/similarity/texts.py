"""What is compared: the code, comments and prose that are a student's own, as fingerprints of short runs."""

import inspect
import keyword
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Literal

import nnlm_ref
from nnlm_course.grading.results import StudentResult
from nnlm_lab.assignment import ANSWER_SUFFIX, Assignment, assignments_in
from nnlm_lab.checker.exam import exam_names, stored_exam
from nnlm_lab.files import kit_path
from nnlm_lab.language import in_each_language
from nnlm_lab.notebooks.markers import solved_text
from nnlm_lab.notebooks.signs import STUB, given_text, line_key

Kind = Literal["written", "comment", "code", "function", "outputs"]
Token = tuple[str, int, int]  # With its start and end.

CODE_RUN = 24  # In names, numbers and signs.
WORD_RUN = 10  # In half words. Chinese and Japanese have no spaces, so a character counts as half a word.
LONG_LINES, LONG_TOKENS = 5, 65  # Of a long function.
MAX_CHARACTERS = 20_000  # Of one text.

_WORD = re.compile(r"([\u3040-\u9fff])|[^\W_\u3040-\u9fff]+")
_COMMENT = re.compile(r'#.*|"""(?s:.*?)"""')
_CODE = re.compile(
    r'(?P<skip>\bdef \w+\((?P<parameters>[^)]*)\).*?:|,(?=\s*[)\]}])|["\'])'
    r"|(?P<variable>(?<![.\w\"'])[^\W\d]\w*+(?![(\"']|=\S))|\w+|\S"
)


@dataclass(frozen=True)
class Text:
    """One side of an answer. "code" is read without its variables' names, and a "function" with them."""

    item: str
    kind: Kind
    text: str
    digest: str = ""  # Of its outputs.

    def tokens(self) -> list[Token]:
        if self.kind in ("code", "function"):
            return list(_code(self.text, renamed=self.kind == "code"))
        words = _WORD.finditer(self.text)
        return [(word[0].casefold(), *word.span()) for word in words for _half in range(1 if word[1] else 2)]

    @property
    def run(self) -> int:
        return CODE_RUN if self.kind == "code" else WORD_RUN

    @cached_property
    def fingerprints(self) -> tuple[int, ...]:
        """Of each run, in order. A function and its outputs are one run each."""
        if self.kind == "outputs":
            return (hash((self.item, self.digest)),)
        if self.kind == "function":
            return (hash((self.item, *self._words)),)
        return tuple(map(hash, zip(*(self._words[start:] for start in range(self.run)), strict=False)))

    @property
    def whole(self) -> tuple[str, ...]:
        """What is equal in texts that are the same as a whole."""
        return (self.item, *self._words) if self.kind not in ("outputs", "function") and self._words else ()

    @cached_property
    def _words(self) -> list[str]:
        return [sys.intern(token) for token, _start, _end in self.tokens()]


def own_texts(result: StudentResult, asked: Assignment) -> Iterator[Text]:
    for name, each in result.items.items():
        if each.item.kind == "exercise" and each.verdict and not each.was_given:
            yield from _of_code(name, each.answer, asked)
            if each.verdict.outputs:
                yield Text(name, "outputs", _COMMENT.sub("", each.answer), each.verdict.outputs)
    for added in result.own_text:
        if added.is_code:
            yield from _of_code(added.question, added.text, asked)
        else:
            yield Text(added.question, "written", _own(added.text, asked))


def public_texts(asked: Assignment) -> Iterator[Text]:
    """The solutions in the course's masters, the kit's masters and nnlm_ref."""
    names = {item.name for item in asked.items if item.kind != "quiz"}
    for cell in (cell for each in (asked, *_published()) for cell in each.cells if cell.is_solution):
        name, text = cell.grade_id.removesuffix(ANSWER_SUFFIX), solved_text(cell.source)
        if name in names and cell.kind == "code":
            yield from _of_code(name, text, asked)
        elif name in names:
            yield Text(name, "written", _own(text, asked))
    for name, function in inspect.getmembers(nnlm_ref, inspect.isfunction):
        if name in names:
            yield from _of_code(name, inspect.getsource(function), asked)


@cache
def _published() -> list[Assignment]:
    return assignments_in(kit_path("solutions"))


@lru_cache(maxsize=4)
def given_runs(asked: Assignment) -> frozenset[int]:
    """Those of the notebooks and the hints, which students may quote in part."""
    cells = [(cell.kind, given_text(cell)) for cell in asked.cells]
    exams = (stored_exam(name, asked.exercises) for name in exam_names(asked.exercises) & asked.homes.keys())
    hints = [each for exam in exams for hint in exam.hints for each in in_each_language(hint)]
    hints += [each for own in asked.sentences.values() for each in own.values()]
    texts = [Text("", "written", hint) for hint in hints]
    texts += [Text("", "written", text) for _kind, text in cells]
    texts += [Text("", "code", _COMMENT.sub("", text)) for kind, text in cells if kind == "code"]
    return frozenset(run for text in texts for run in text.fingerprints)


def _is_long(code: Text, given: frozenset[int]) -> bool:
    """`fprop`, which leaves little choice, is not."""
    own = sum(run not in given for run in code.fingerprints)
    return code.text.count("\n") >= LONG_LINES and own > LONG_TOKENS - CODE_RUN


def _of_code(item: str, source: str, asked: Assignment) -> Iterator[Text]:
    source = STUB.sub("", source[:MAX_CHARACTERS])
    yield Text(item, "comment", _own("\n".join(_COMMENT.findall(source)), asked))
    lines = (line.rstrip() for line in _COMMENT.sub("", source).split("\n"))
    yield (code := Text(item, "code", "\n".join(filter(None, lines))))
    if _is_long(code, given_runs(asked)):
        yield Text(item, "function", code.text)


def _own(text: str, asked: Assignment) -> str:
    """Without the given lines, also if they are quoted or commented out."""
    lines = STUB.sub("", text[:MAX_CHARACTERS]).split("\n")
    return "\n".join(line for line in lines if line.strip() and not _is_given(line, asked))


@lru_cache(maxsize=16384)
def _is_given(line: str, asked: Assignment) -> bool:
    bare = line.strip().lstrip("#> ")
    return any(line_key(each) in asked.text for each in {line, bare, f"# {bare}"})


def _code(code: str, *, renamed: bool) -> Iterator[Token]:
    """Without what a formatter changes. Renamed, a parameter is its place, and other variables are alike."""
    places: dict[str, str] = {}
    for found in _CODE.finditer(code):
        token = found[0]
        if found.lastgroup == "skip":
            names = re.findall(r"(?:^|,)\s*(\w+)", re.sub(r"\[.*?\]", "", found["parameters"] or ""))
            places = {name: f"${place}" for place, name in enumerate(names)} | places
            continue
        if renamed and found.lastgroup == "variable" and not keyword.iskeyword(token):
            token = places.get(token, "$")
        yield token, found.start(), found.end()
