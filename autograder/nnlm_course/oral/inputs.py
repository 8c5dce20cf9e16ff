"""Arguments for a question, made from those of any exercise's case."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

_SHARES = {1: [1.0], 2: [0.3, 0.7], 3: [0.2, 0.3, 0.5]}


def tiny(arguments: list[Any], rng: np.random.Generator) -> list[Any]:
    """Small enough to work by hand. Sizes that were equal stay equal; other relations may be lost."""
    small: dict[int, int] = defaultdict(lambda: int(rng.integers(2, 4)), {0: 0, 1: 1})

    def shrunk(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return _like(value, tuple(small[size] for size in value.shape), rng)
        if isinstance(value, list) and all(isinstance(each, str | int | float) for each in value):
            return value[: small[len(value)]]
        if isinstance(value, float):
            return 0.5
        return small[value] if type(value) is int and value > 0 else value

    return [_mapped(shrunk, each) for each in arguments]


def with_other_numbers(arguments: list[Any]) -> list[Any]:
    """The same sizes. A shape that changes with the numbers cannot be asked for."""

    def other(value: Any) -> Any:
        if not isinstance(value, np.ndarray) or not value.size:
            return value
        return abs(np.flip(value)) / 7 if value.dtype.kind == "f" else np.full_like(value, value.min())

    return [_mapped(other, each) for each in arguments]


def leaves(value: Any) -> Iterator[Any]:
    """Every number or word in it."""
    if isinstance(value, np.ndarray):
        yield from value.ravel().tolist()
    elif isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    else:
        yield value


def _mapped(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(change, each) for key, each in value.items()}
    return tuple(_mapped(change, each) for each in value) if isinstance(value, tuple) else change(value)


def _like(array: np.ndarray, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Ids stay ids, and probabilities and one-hot columns still sum to 1."""
    if array.dtype.kind != "f":
        return (rng.integers(0, rng.integers(2, 4), shape) + (array.size and array.min() > 0)).astype(
            array.dtype
        )
    if not array.size or array.min() < 0 or array.max() > 1:
        return rng.integers(-2, 4, shape).astype(float)
    for axis in (axis for axis in range(array.ndim) if np.allclose(array.sum(axis), 1)):
        shares = np.eye(shape[axis])[0] if array.max() == 1 else _SHARES[shape[axis]]
        return rng.permuted(np.apply_along_axis(np.multiply, axis, np.ones(shape), shares), axis=axis)
    return rng.choice([0.1, 0.5, 0.8], shape)
