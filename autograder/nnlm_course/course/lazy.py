"""Putting off slow work until its result is read."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from typing import TypeVar, cast

Value = TypeVar("Value")


def lazy(make: Callable[[], dict[str, Value]], keys: Collection[str] = ()) -> dict[str, Value]:
    """What `make` returns, for reading only. It is not called for the `keys`, if these are given."""
    return cast(dict[str, Value], _Lazy(make, keys))


class _Lazy(Mapping[str, Value]):
    def __init__(self, make: Callable[[], dict[str, Value]], keys: Collection[str]) -> None:
        self._made, self._keys = cache(make), keys

    def __getitem__(self, key: str) -> Value:
        return self._made()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys or self._made())

    def __len__(self) -> int:
        return len(self._keys or self._made())

    def __or__(self, other: dict[str, Value]) -> dict[str, Value]:
        return self._made() | other
