"""An assignment in the other languages. A passage that no catalogue has stays in English."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from nnlm_course.course.headings import with_source
from nnlm_course.course.lazy import Lazy
from nnlm_course.translation import catalogues
from nnlm_course.translation.faults import faults
from nnlm_course.translation.passages import in_code, in_markdown
from nnlm_lab.assignment import Assignment, kit_assignments
from nnlm_lab.checker.answer_key import AnswerKey
from nnlm_lab.checker.custom import as_sentence, causes_in
from nnlm_lab.files import kit_path
from nnlm_lab.language import ENGLISH, _, languages, speaking
from nnlm_lab.notebooks.ipynb import Notebook
from nnlm_lab.notebooks.signs import CODE_STUB

TRANSLATIONS = "translations"


class Translator:
    """`own` is an instructor's catalogue. It counts first, then that of the notebook, then any other."""

    def __init__(self, language: str, assignment: str, own: Mapping[str, str]) -> None:
        self.language, self.assignment, self.own = language, assignment, own
        self.cell = functools.cache(self._cell)

    def find(self, passage: str, stem: str = "") -> str | None:
        by_source, anywhere = _kits(self.language)
        found = (
            each.get(passage) for each in (self.own, by_source.get((self.assignment, stem), {}), anywhere)
        )
        return next((text for text in found if text and not faults(passage, text)), None)

    def notebooks(self, english: Mapping[str, Notebook]) -> dict[str, Notebook]:
        return {
            stem: replace(each, cells=[with_source(c, self.cell(c.kind, c.source, stem)) for c in each.cells])
            for stem, each in english.items()
        }

    def _cell(self, kind: str, source: str, stem: str = "") -> str:
        def say(passage: str, note: str) -> str:
            return self.find(passage, stem) or passage

        with speaking(self.language):
            if kind == "code":
                return in_code(source, say).replace(f"# {CODE_STUB}", f"# {_(CODE_STUB)}")
            return in_markdown(source, say, _with_points) if kind == "markdown" else source


def translator(language: str, assignment: str, course: Path | None = None) -> Translator:
    path = course and own_catalogue(course, language, assignment)
    return _translator(language, assignment, path.read_bytes() if path and path.is_file() else b"")


def own_catalogue(course: Path, language: str, assignment: str) -> Path:
    return course / TRANSLATIONS / language / f"{assignment}.po"


def with_editions(english: Assignment, course: Path | None = None) -> Assignment:
    """With its notebooks, and all that its own exercises say, in each other language.

    Notebooks take a second to translate and most commands need none, so that waits until one is read.
    """
    editions, sentences = {}, {}
    for language in (each for each in languages() if each != ENGLISH):
        say = translator(language, english.name, course)
        editions[language] = Lazy(functools.partial(say.notebooks, english.notebooks))
        found = {text: new for text in exercises_sentences(english) if (new := say.find(text))}
        sentences[language] = {as_sentence(text): as_sentence(new) for text, new in found.items()} | found
    return replace(english, editions=editions, sentences=sentences)


@functools.cache
def translated_kit() -> list[Assignment]:
    found = list(map(with_editions, kit_assignments()))
    return [among(each, found) for each in found]


def among(assignment: Assignment, known: Collection[Assignment]) -> Assignment:
    """`Assignment.among`, which translates all of these only when a notebook must be told apart."""
    names = [each.name for each in known if each.name != assignment.name]
    return replace(assignment, others=Lazy(lambda: assignment.among(known).others, names))


def titles(assignment: Assignment, language: str, course: Path) -> dict[str, str]:
    """Of its items. A title is a heading, with a number if several items share that."""
    say = translator(language, assignment.name, course)
    headings = {item: re.sub(r" \(\d+\)$", "", item.title) for item in assignment.items}
    return {
        item.title: item.title.replace(heading, say.find(heading, item.notebook) or heading)
        for item, heading in headings.items()
    }


def exercises_sentences(assignment: Assignment) -> Iterator[str]:
    """What `check` and `hint` may say of the exercises that the masters declare."""
    for exam in (each["exam"] for each in assignment.exercises.values() if each):
        yield from filter(None, [exam["returns"], *exam["hints"], *(m["id"] for m in exam["mistakes"])])
        yield from sorted(causes_in(exam["judge"]))
        yield from AnswerKey.unscramble(exam["key"]).wrong if exam["key"] else ()


def _with_points(heading: str, points: re.Match[str]) -> str:
    if points[3]:
        return (
            _("{heading} (given)", heading=heading)
            if points[3] == "given"
            else _("{heading} (not graded)", heading=heading)
        )
    if points[2]:
        return _("{heading} ({points} points each)", heading=heading, points=points[1])
    return _("{heading} ({points} points)", heading=heading, points=points[1])


@functools.lru_cache(maxsize=16)
def _translator(language: str, assignment: str, own: bytes) -> Translator:
    return Translator(language, assignment, catalogues.entries(own))


@functools.cache
def _kits(language: str) -> tuple[dict[tuple[str, str], dict[str, str]], dict[str, str]]:
    folder = kit_path(TRANSLATIONS) / language
    paths: Iterable[Path] = [*folder.glob("messages.po"), *sorted(folder.glob("*/*.po"))]
    by_source = {(path.parent.name, path.stem): catalogues.entries(path.read_bytes()) for path in paths}
    return by_source, {text: new for each in by_source.values() for text, new in each.items()}
