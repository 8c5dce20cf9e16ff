"""The questions that one exercise allows. Each key comes from a run of the code that is quoted."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnlm_course.oral import probe
from nnlm_course.oral.inputs import leaves, tiny, with_other_numbers
from nnlm_course.oral.quoting import Quote
from nnlm_lab.checker.codec import decode, encode
from nnlm_lab.checker.exam import Exam
from nnlm_lab.language import N_, _

KINDS = ("shape", "value", "change")
MOST_GIVEN, MOST_ASKED = 20, 6  # Numbers in a question to work by hand, and in its answer.
_TRIES = 4  # Of tiny inputs, and of changes.

_VARIABLE = N_("What shape does `{part}` have just after line {line}?")
_PART = N_("What shape does `{part}` in line {line} have?")
_RESULT = N_("What shape does each array in the result have?")
_VALUE = N_("What does `{name}` return? Work it out by hand.")
_CHANGE = N_("In line {line}, `{old}` is changed to `{new}`. What is returned now, or why is there an error?")
_CHANGE_IN_SIZES = N_(
    "In line {line}, `{old}` is changed to `{new}`. "
    "Does that give an error, another shape, or other numbers in the same shape? Why?"
)


@dataclass(frozen=True)
class Question:
    """`code` is quoted on the page, and is called with the `arguments`. `answer` is only for the key."""

    exercise: str
    kind: str
    code: str
    arguments: list[str]
    sentence: str
    fields: dict[str, Any]
    answer: str
    own: bool = True

    @property
    def ask(self) -> str:
        """In the language that is being spoken."""
        return _(self.sentence, **self.fields)

    @property
    def question(self) -> str:
        return "\n".join([self.code, "", *self.arguments, "", self.ask])

    @property
    def height(self) -> int:
        """About how many lines it takes in print, with room for an answer."""
        return 4 + sum(1 + len(line) // 100 for line in self.question.split("\n"))


class Subject:
    """One function to ask about. Its `exam` is run, and the outcomes give the `questions`.

    With a `blank`, the page shows that in place of the code, and only the result is asked about.
    """

    def __init__(self, exam: Exam, quote: Quote, rng: np.random.Generator, blank: str = "") -> None:
        self._name, self._quote, self._blank, self._exam = exam.name, quote, blank, exam
        usual = [case for case in exam.cases if not (case.edge or case.hidden or case.long)] or exam.cases
        usual = sorted(usual, key=lambda case: -_variety(case.arguments))[:2]
        self._case = usual[rng.integers(len(usual))]
        sized = decode(self._case.arguments)
        changes = list(quote.changes()) if exam.is_plain and not blank else []
        self._changes = [changes[place] for place in rng.permutation(len(changes))[:_TRIES]]
        small = [tiny(sized, rng) for _try in range(_TRIES)] if exam.is_plain else []
        self._inputs = [sized, with_other_numbers(sized), *(e for e in small if _is_by_hand(e, MOST_GIVEN))]
        self._watched = quote.watched()
        sources = [quote.source, *(change.source for change in self._changes)]
        self._calls = [(source, number) for source in sources for number in range(len(self._inputs))]
        self._calls += [(self._watched, 0), (self._watched, 1)]

    @property
    def exam(self) -> Exam:
        cases = [
            replace(self._case, arguments=[self._name, source, self._exam.run, *map(encode, self._inputs[n])])
            for source, n in self._calls
        ]
        parameters = ["name", "source", "run", *self._exam.parameters]
        return replace(self._exam, parameters=parameters, cases=cases, run=inspect.getsource(probe))

    def questions(self, outcomes: list[dict[str, Any]]) -> Iterator[Question]:
        found = dict(zip(self._calls, outcomes, strict=True))
        source = self._quote.source
        results = {call: decode(each["value"]) for call, each in found.items() if "value" in each}
        if self._exam.is_plain and not _is_close(results.get((source, 0)), self._case.expected):
            return  # What is quoted is not all that the answer depends on.
        match results.get((self._watched, 0)), results.get((self._watched, 1)):
            case ([*given], dict(shapes)), (_given, dict(others)):
                yield from self._on_shapes(given, {k: v for k, v in shapes.items() if others.get(k) == v})
        if not self._exam.is_plain:
            return
        sizes, result = list(map(probe.sizes, self._inputs[0])), probe.sizes(results[source, 0])
        is_steady = result == probe.sizes(results.get((source, 1)))
        if self._blank and "shape(" in result and is_steady:
            yield self._question("shape", sizes, _RESULT, {}, result)
        by_hand = (
            n for n in range(2, len(self._inputs)) if _is_by_hand(results.get((source, n)), MOST_ASKED)
        )
        number = next((n for n in by_hand if any(leaves(results[source, n]))), 0)
        right, given = results[source, number], list(map(_written, self._inputs[number])) if number else sizes
        if number:
            yield self._question("value", given, _VALUE, {"name": self._name}, _written(right))
        for change in self._changes:
            error, wrong = found[change.source, number].get("error"), results.get((change.source, number))
            if error:
                answer = f"An error. {error['type']}: {error['text'].strip()}"
            elif _is_close(wrong, right) or (number and not _is_by_hand(wrong, 2 * MOST_ASKED)):
                continue
            elif number:
                answer = f"No error. It returns {_written(wrong)} in place of {_written(right)}."
            elif change.is_arithmetic or _shapes(wrong) != _shapes(results.get((change.source, 1))):
                continue  # Without numbers, it is too easy, or cannot be told.
            elif _shapes(wrong) == _shapes(right):
                answer = "No error, and the same shape, but other numbers."
            else:
                answer = f"No error, but another shape: {probe.sizes(wrong)} in place of {result}."
            fields = {"line": change.line, "old": change.old, "new": change.new}
            yield self._question("change", given, _CHANGE if number else _CHANGE_IN_SIZES, fields, answer)

    def _on_shapes(self, given: list[Any], shapes: dict[str, Any]) -> Iterator[Question]:
        """Of the student's own variables or, if there are none, of parts of a line."""
        parts = [(*part, shapes[str(n)]) for n, part in enumerate(self._quote.parts()) if str(n) in shapes]
        for node, variable, shape in [] if self._blank else [each for each in parts if each[1]] or parts:
            fields = {"part": variable or self._quote.text(node), "line": node.end_lineno}
            yield self._question("shape", given, _VARIABLE if variable else _PART, fields, str(shape))

    def _question(
        self, kind: str, given: list[Any], ask: str, fields: dict[str, Any], answer: str
    ) -> Question:
        arguments = [f"{name} = {value}" for name, value in zip(self._quote.parameters, given, strict=False)]
        return Question(self._name, kind, self._blank or self._quote.source, arguments, ask, fields, answer)


def _variety(arguments: list[Any]) -> int:
    """How many different sizes there are. Where sizes are equal, a guess is often right."""
    return len(set(leaves(_shapes(decode(arguments)))) - {1})


def _is_by_hand(value: Any, most: int) -> bool:
    """Few words, and numbers with at most two decimals."""
    found = list(leaves(value))
    is_short = (
        isinstance(x, str) or isinstance(x, int | float) and abs(x - round(x, 2)) < 1e-9 for x in found
    )
    return 0 < len(found) <= most and all(is_short)


def _shapes(value: Any) -> Any:
    if isinstance(value, list | tuple | dict):
        return [_shapes(each) for each in (value.values() if isinstance(value, dict) else value)]
    return np.shape(value)


def _is_close(first: Any, second: Any) -> bool:
    """The order of a dict's keys is the student's choice, and a list may stand for an array."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_is_close(first[key], second[key]) for key in first)
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return first.shape == second.shape and np.allclose(first, second, rtol=1e-4, atol=1e-6)
    if isinstance(first, list | tuple | np.ndarray) and isinstance(second, list | tuple | np.ndarray):
        return len(first) == len(second) and all(map(_is_close, first, second))
    if isinstance(first, int | float | np.number) and isinstance(second, int | float | np.number):
        return bool(np.isclose(first, second, rtol=1e-4, atol=1e-6))
    return type(first) is type(second) and bool(first == second)


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_written(each)}" for key, each in value.items()) + "}"
    if isinstance(value, np.ndarray | list | tuple):
        inside = ", ".join(map(_written, value.tolist() if isinstance(value, np.ndarray) else value))
        return f"({inside})" if isinstance(value, tuple) else f"[{inside}]"
    return f"{round(value, 2) + 0:g}" if isinstance(value, float) else repr(value)
