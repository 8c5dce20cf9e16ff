"""An exercise as the checker knows it: inputs, right outputs, and the outputs of known mistakes."""

import difflib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from nnlm_lab.checker.codec import decode
from nnlm_lab.errors import KitError
from nnlm_lab.files import DESCRIPTION
from nnlm_lab.language import _

STORED = Path(__file__).with_name("stored")


@dataclass(frozen=True)
class Case:
    """One call. `arguments` and `result` are encoded.

    `traits` say what the case has that others lack. An `edge` case is an ordinary one but for its one trait.
    Where right answers differ by more than rounding, `accepted` holds the lowest and the highest.
    `slack` widens the tolerance. Hidden cases have it, so that the visible ones decide a near miss.
    """

    arguments: list[Any]
    result: Any
    sizes: dict[str, float]
    traits: list[str]
    edge: bool
    accepted: list[float] | None
    slack: float = 1

    @cached_property
    def expected(self) -> Any:
        return decode(self.result)

    @property
    def hidden(self) -> bool:
        return self.slack > 1

    @property
    def long(self) -> bool:
        """Whether the result is too long to be stored for each known mistake as well."""
        return "long" in self.traits


@dataclass(frozen=True)
class KnownMistake:
    """What one wrong implementation gives on each visible case, with None where it happens to be right."""

    id: str
    cause: str
    advice: str
    evidence: str
    outcomes: list[dict[str, Any] | None]
    fields: dict[str, Any] = field(default_factory=dict)  # The values in `evidence`.
    piece: str = ""  # The earlier exercise whose mistake it is, if it is made within this one.

    @cached_property
    def values(self) -> dict[int, Any]:
        """Its wrong results, by case."""
        return {
            case: decode(each["value"]) for case, each in enumerate(self.outcomes) if each and "value" in each
        }


@dataclass(frozen=True)
class Exam:
    """`returns` says in words what is expected, and `parts` names the members of a tuple."""

    name: str
    parameters: list[str]
    returns: str
    parts: list[str]
    hints: list[str]
    cases: list[Case]
    mistakes: Sequence[KnownMistake]
    words: dict[str, str] = field(default_factory=dict)  # Its own names for sizes, and for a list's "items".
    given: int = 0  # How many statements its blank has, besides the docstring and the `raise`.
    others: list[str] = field(default_factory=list)  # The names of the other exercises.
    run: str = ""  # Source that defines `run`, if the answer is used through it. See `custom`.
    judge: str = ""  # Source that defines `judge`, if that decides in place of the comparison.
    in_place: list[int] = field(default_factory=list)  # The arguments of `run` that the solution changes too.
    key: str = ""  # For a question, its scrambled `AnswerKey`. Its one case then has no result.

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Exam":
        cases = [Case(**case) for case in fields["cases"]]
        mistakes = [KnownMistake(**mistake) for mistake in fields["mistakes"]]
        known = {name: value for name, value in fields.items() if name != "doubles"}  # Version 2 stored it.
        return replace(cls(**known), cases=cases, mistakes=mistakes)

    def letter(self, size: str) -> str:
        return self.words.get(size, size)

    def inputs(self) -> dict[str, Any]:
        """All that a student's process is given: the inputs."""
        cases = [case.arguments for case in self.cases]
        return {"name": self.name, "cases": cases, "run": self.run, "others": self.others}

    @property
    def is_plain(self) -> bool:
        """Whether the answer is called on each case's arguments, and must give that case's result."""
        return not (self.run or self.judge or self.key)

    def arguments(self, index: int) -> dict[str, Any]:
        return dict(zip(self.parameters, decode(self.cases[index].arguments), strict=False))


def exam_names(course: Mapping[str, Any] | None = None) -> set[str]:
    """The exercises that have an exam: the kit's, and those of `course`.

    `course` is an `Assignment.exercises`: by default, that of the release which this package came with.
    """
    return {*_kits_names(), *(_released() if course is None else course)}


def stored_exam(name: str, course: Mapping[str, Any] | None = None) -> Exam:
    """The visible cases of an exercise."""
    if course is None and name not in _kits_names() and Path.cwd().parent.name == "solutions":
        _read_masters(name)
    if name not in (known := sorted(exam_names(course))):
        if close := difflib.get_close_matches(name, known, n=1):
            raise KitError(
                _(
                    "There is no exercise called {name}. Did you mean {close}?",
                    name=repr(name),
                    close=close[0],
                )
            )
        raise KitError(
            _(
                "There is no exercise called {name}. There are: {known}.",
                name=repr(name),
                known=", ".join(known),
            )
        )
    own = (_released() if course is None else course).get(name)
    return Exam.from_json(own["exam"]) if own else _kits_exam(name)


def _read_masters(name: str) -> None:
    """In an instructor's master there is no release yet, so the installed kit makes the exams."""
    from importlib.metadata import entry_points

    for reader in entry_points(group="nnlm_lab.masters"):
        _released().update(reader.load()(Path.cwd(), name))


@cache
def _released() -> dict[str, Any]:
    path = Path(__file__).parents[2] / DESCRIPTION
    try:
        return dict(json.loads(path.read_bytes()).get("exercises", {})) if path.is_file() else {}
    except (ValueError, TypeError, AttributeError) as error:
        raise KitError(_("{path} is damaged. Get it from the course's zip again.", path=path)) from error


@cache
def _kits_names() -> set[str]:
    return {path.stem for path in STORED.glob("*.json")}


@cache
def _kits_exam(name: str) -> Exam:
    return Exam.from_json(json.loads((STORED / f"{name}.json").read_bytes()))
