"""Putting off slow work until its result is read."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from typing import TypeVar

Value = TypeVar("Value")


class Lazy(Mapping[str, Value]):
    """What `make` returns. It is not called for the `keys`, if these are given."""

    def __init__(self, make: Callable[[], Mapping[str, Value]], keys: Collection[str] = ()) -> None:
        self._made, self._keys = cache(make), keys

    def __getitem__(self, key: str) -> Value:
        return self._made()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys or self._made())

    def __len__(self) -> int:
        return len(self._keys or self._made())
