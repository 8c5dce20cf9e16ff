"""The names of its notebook that a function uses."""

import dis
import inspect
from collections.abc import Iterator
from functools import lru_cache, partial
from types import CodeType
from typing import Any


def names_used(value: Any, notebook: dict[str, Any]) -> set[str]:
    """The globals that a function or class reads, itself or through the notebook's other functions."""
    used: set[str] = set()
    seen, waiting = set(), [value]
    for each in waiting:  # It grows.
        if id(each) in seen:
            continue
        seen.add(id(each))
        if inspect.isclass(each) and each.__module__ == notebook.get("__name__"):
            waiting += [*vars(each).values(), *each.__bases__]
        elif inspect.isfunction(each) and each.__globals__ is notebook:
            used |= (names := globals_read(each.__code__))
            waiting += [*(notebook[name] for name in names if name in notebook), *_enclosed(each)]
        elif callable(each):  # A decorator or a `partial` may hold the function.
            waiting += [each.func] if isinstance(each, partial) else [getattr(each, "__wrapped__", None)]
    return used


@lru_cache(maxsize=256)
def globals_read(code: CodeType) -> frozenset[str]:
    own = (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    return frozenset(own).union(
        *(globals_read(each) for each in code.co_consts if isinstance(each, CodeType))
    )


def _enclosed(function: Any) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # It has no value yet.
            continue
