"""An exercise's own `run` and `judge`. They are the instructor's code, and come as source in the exam."""

import ast
import builtins
import io
import symtable
import unicodedata
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from functools import cache, partial
from types import CodeType
from typing import Any

import numpy as np

from nnlm_lab.checker.codec import MAX_ITEMS, MAX_VALUES, Unusable
from nnlm_lab.checker.inspecting import home_of
from nnlm_lab.checker.step_limit import StepLimit, Stop

FILENAME = "<the check>"
_JUDGE_LINES = 5_000_000  # No other limit reaches a judge, and a wrong result may keep its loop from ending.


def defined(name: str, source: str, home: Mapping[str, Any]) -> Callable[..., Any]:
    """The function in this source. Names that the source does not define are taken from `home`."""
    names = {each: home[each] for each in names_needed(source) if each in home}
    names["__name__"] = __name__  # So that it is never taken for a student's code.
    exec(_compiled(source), names)
    return names[name]


@cache
def _compiled(source: str) -> CodeType:
    return compile(source, FILENAME, "exec")


@cache
def names_needed(source: str) -> frozenset[str]:
    """The names that some source reads and does not define, such as an earlier exercise in `run`."""
    tables = [symtable.symtable(source, FILENAME, "exec")]
    for table in tables:  # It grows.
        tables += table.get_children()
    read = {
        s.get_name() for table in tables for s in table.get_symbols() if s.is_global() and s.is_referenced()
    }
    return frozenset(read - names_bound(source) - vars(builtins).keys())


def names_bound(source: str) -> set[str]:
    symbols = symtable.symtable(source, FILENAME, "exec").get_symbols()
    return {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}


def through(run: str, answer: Callable[..., Any]) -> Callable[..., Any]:
    """What is called on a case: the answer itself, or `run` with the answer."""
    return partial(defined("run", run, home_of(answer)), answer) if run else answer


def objection(judge: str, result: Any, model: Any, arguments: list[Any]) -> str | None:
    """None if the judge accepts a result. Otherwise its cause, or "" if it cannot give one.

    As in a comparison, a list may stand for an array where the `model`, a right result, has one.
    """
    if result is None or any(odd_values(result)):
        return ""
    try:
        if isinstance(model, np.ndarray) and isinstance(result, list | tuple):
            result = np.array(result)
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            limit = StepLimit(_JUDGE_LINES, lambda module, file: file == FILENAME)
            cause = limit.call(defined("judge", judge, {}), result, *arguments)
    except (Exception, Stop):  # A judge is written for results of the right form.
        return ""
    return cause if cause is None or isinstance(cause, str) else ""


def causes_in(judge: str) -> set[str]:
    """The fixed sentences that a judge returns."""
    returns = (node for node in ast.walk(ast.parse(judge)) if isinstance(node, ast.Return))
    constants = (node.value.value for node in returns if isinstance(node.value, ast.Constant))
    return {each for each in constants if isinstance(each, str)}


def as_sentence(cause: str) -> str:
    stop = "。" if any(unicodedata.east_asian_width(letter) == "W" for letter in cause) else "."
    return cause.strip() if cause.strip().endswith(tuple(".!?。！？")) else cause.strip() + stop


def odd_values(value: Any) -> Iterator[str]:
    """What the checker could not pass on or compare, in words for an instructor."""
    if isinstance(value, Unusable):
        yield f"a value of type {value.kind}"
    elif isinstance(value, np.ndarray) and value.size > MAX_VALUES:
        yield f"an array of over {MAX_VALUES:,} numbers"
    elif isinstance(value, np.ndarray | float):
        if np.isnan(value).any():
            yield "NaN"
    elif isinstance(value, list | tuple | dict):
        if len(value) > MAX_ITEMS:
            yield f"over {MAX_ITEMS} items in one list"
        for item in value.values() if isinstance(value, dict) else value:
            yield from odd_values(item)
