"""The sizes and arguments of an exam's cases, as candidates for a factor that is too much or missing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from nnlm_lab.checker.exam import Exam

# The patterns for an id and for a formula, and the function that they stand for.
_SQUARE = "{}_squared", "{}²", np.square
_OF_A_SIZE: list[Any] = [
    ("{}_less_one", "({} - 1)", lambda x: x - 1),
    _SQUARE,
    ("root_of_{}", "√{}", np.sqrt),
]
_OF_A_VALUE: list[Any] = [
    ("one_minus_{}", "(1 - {})", lambda x: 1 - x),
    _SQUARE,
    ("slope_of_{}", "{0}·(1 - {0})", lambda x: x - x * x),
]


@dataclass(frozen=True)
class Quantity:
    """A number or an array for each case. `text` is its formula, and `source` what it is made from."""

    id: str
    text: str
    source: str
    values: dict[int, Any]
    cost: float = 1

    @cached_property
    def is_number(self) -> bool:
        return not any(value.ndim for value in self.values.values())

    def fits(self, case: int, shape: tuple[int, ...]) -> bool:
        """Whether it broadcasts to this shape."""
        own = self.values[case].shape
        return len(own) <= len(shape) and all(
            a in (1, b) for a, b in zip(own[::-1], shape[::-1], strict=False)
        )


def quantities(exam: Exam, cases: list[int]) -> list[Quantity]:
    """The plainest come first. Numbers that are the same in all cases are left out: any constant looks so."""
    plain = [
        Quantity(
            id,
            text,
            text,
            {case: np.asarray(value, float) for case, value in zip(cases, values, strict=True)},
        )
        for id, text, values in _named_values(exam, cases)
        if np.ndim(values[0]) or len({float(np.sum(value)) for value in values}) > 1
    ]
    sizes = [each for each in plain if each.is_number and all(x % 1 == 0 for x in each.values.values())]
    derived = [
        Quantity(
            id.format(each.id),
            text.format(each.text),
            each.text,
            {case: np.asarray(function(value)) for case, value in each.values.items()},
            1.3,
        )
        for each in plain
        for id, text, function in (_OF_A_SIZE if any(each is size for size in sizes) else _OF_A_VALUE)
    ]
    products = [
        Quantity(f"{a.id}_{b.id}", text, text, {case: a.values[case] * b.values[case] for case in cases}, 1.2)
        for a, b in combinations([each for each in plain if each.is_number], 2)
        for text in [f"{a.text}·{b.text}"]
    ]
    return plain + products + derived


def _named_values(exam: Exam, cases: list[int]) -> Iterator[tuple[str, str, list[Any]]]:
    sizes = [exam.cases[case].sizes for case in cases]
    for name in sizes[0]:
        if all(name in each for each in sizes) and name not in exam.parameters:
            yield name, exam.letter(name), [each[name] for each in sizes]
    arguments = [exam.arguments(case) for case in cases]
    for name in exam.parameters:
        values = [each.get(name) for each in arguments]
        arrays = [value for value in values if isinstance(value, np.ndarray)]
        if len(arrays) == len(values) or all(isinstance(value, int | float) for value in values):
            yield name, name, values
        if sizes[0]:
            continue
        if len(arrays) == len(values) and all(array.ndim == 2 for array in arrays):
            yield f"rows_of_{name}", f"{name}.shape[0]", [len(array) for array in arrays]
            yield f"columns_of_{name}", f"{name}.shape[1]", [len(a.T) for a in arrays]
        elif len(sized := [len(v) for v in values if isinstance(v, np.ndarray | list | tuple | str)]) == len(
            values
        ):
            yield f"length_of_{name}", f"len({name})", sized
