"""Comparing a result with the right one: type first, then exact shape, then values."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnlm_lab.arrays import Array
from nnlm_lab.checker.codec import MAX_VALUES
from nnlm_lab.language import _

# Loose enough for float32 and for tanh forms in the tails. The second is a share of the largest entry.
RELATIVE_TOLERANCE = 1e-4
SCALE_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Part:
    """One array, number or word of a result: its expected and its actual value."""

    expected: Any
    actual: Any
    member: str = ""  # Its name in a tuple or a dict. The items of a list have the same members.
    item: int | None = None  # Its place in a list.

    @property
    def label(self) -> str:
        if self.item is None:
            return f"`{self.member}`" if self.member else _("the result")
        if self.member:
            return _("`{member}` of item {item}", member=self.member, item=self.item)
        return _("item {item}", item=self.item)

    @property
    def numeric(self) -> bool:
        return isinstance(self.expected, np.ndarray) and isinstance(self.actual, np.ndarray)

    @cached_property
    def flaw(self) -> str | None:
        """The first of "type", "length", "keys", "shape", "dtype", "finite" and "values" that is wrong."""
        expected, actual = self.expected, self.actual
        if isinstance(expected, list | tuple):
            return "length" if isinstance(actual, list | tuple) else "type"
        if isinstance(expected, dict):
            return "keys" if isinstance(actual, dict) else "type"
        if not self.numeric:
            return "type" if type(actual) is not type(expected) else None if actual == expected else "values"
        if actual.shape != expected.shape:
            return "shape"
        if not (_is_near(expected, actual) or agreement(expected, actual).all()):
            return "values" if np.isfinite(actual).all() else "finite"
        # Of all results, only word ids are int32.
        return "dtype" if expected.dtype == np.int32 and actual.dtype.kind != "i" else None

    def is_within(self, slack: float) -> bool:
        """Whether wrong values would be right with a tolerance that is `slack` times as wide."""
        if slack == 1 or self.flaw != "values" or not self.numeric or self.expected.dtype.kind != "f":
            return False
        return bool(agreement(self.expected, self.expected + (self.actual - self.expected) / slack).all())


def _is_near(expected: Array, actual: Array) -> bool:
    """A short cut for single numbers, of which a list may hold hundreds."""
    is_one_float = not expected.ndim and expected.dtype.kind == "f"
    return is_one_float and math.isclose(expected.item(), actual.item(), rel_tol=RELATIVE_TOLERANCE / 2)


def agreement(expected: Array, actual: Array) -> Array:
    """Which entries agree, in arrays of one shape. NaN agrees only with NaN."""
    if expected.dtype.kind in "iu":  # A count or an id that is 1 off is wrong, however large it is.
        return np.abs(actual.astype(float) - expected) <= RELATIVE_TOLERANCE
    expected, actual = expected.astype(float), actual.astype(float)
    sizes = np.abs(expected)
    if math.isfinite(scale := sizes.max(initial=0)):  # The same as below, but several times faster.
        return np.abs(actual - expected) <= RELATIVE_TOLERANCE * sizes + (SCALE_TOLERANCE * scale + 1e-12)
    scale = sizes[np.isfinite(sizes)].max(initial=0)
    return np.isclose(actual, expected, RELATIVE_TOLERANCE, SCALE_TOLERANCE * scale + 1e-12, equal_nan=True)


def parts(
    expected: Any, actual: Any, names: Sequence[str] = (), member: str = "", item: int | None = None
) -> Iterator[Part]:
    """Walk two results side by side, as far down as their structures agree."""
    if isinstance(expected, dict) and isinstance(actual, dict) and expected.keys() == actual.keys():
        for key in expected:
            yield from parts(expected[key], actual[key], (), f"{member or 'result'}[{key!r}]", item)
    elif (
        isinstance(expected, list | tuple)
        and isinstance(actual, list | tuple)
        and len(expected) == len(actual)
    ):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            if isinstance(expected, list):
                yield from parts(*pair, names, member, index if item is None else item)
            else:
                name = names[index] if len(names) == len(expected) else f"{member or 'result'}[{index}]"
                yield from parts(*pair, (), name, item)
    elif isinstance(expected, np.ndarray | int | float):
        yield Part(np.asarray(expected), _as_numbers(actual), member, item)
    else:
        yield Part(expected, actual, member, item)


def listed(members: list[str]) -> str:
    """Members of a result, as the subject of a sentence."""
    *some, last = (f"`{member}`" if member else _("the result") for member in members)
    return _("{some} and {last}", some=", ".join(some), last=last) if some else last


def same(expected: Any, actual: Any) -> bool:
    return not any(part.flaw for part in parts(expected, actual))


def _as_numbers(value: Any) -> Any:
    """A number or a nested list of numbers as an array, and anything else as it is."""
    if isinstance(value, list | tuple) and _count(value) > MAX_VALUES:
        return value
    try:
        array = np.asarray(value)
    except ValueError:
        return value
    return array if array.dtype.kind in "biuf" else value


def _count(value: Any) -> int:
    return sum(map(_count, value)) if isinstance(value, list | tuple) else getattr(value, "size", 1)
