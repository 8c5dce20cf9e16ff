"""The answers, for a learner who is stuck. They are a file in the learner's folder, never in this package."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

from nnlm_lab.assignment import QUIZ_PREFIX
from nnlm_lab.checker.observing import UNDER_TEST, Borrowed
from nnlm_lab.display import show
from nnlm_lab.errors import KitError
from nnlm_lab.files import SOLUTIONS_FILE, write_atomically

Function = Callable[..., Any]

_BORROWED_FILE = "borrowed.json"
_NONE = "There is no solution in this folder. Your instructor may release them after the deadline."


def solution(name: Function | str) -> None:
    """Show an exercise's solved function, or the model answer to a written question that you have tried."""
    name, stored = getattr(name, "__name__", str(name)), _solutions()
    if not stored:
        show(f"○ {_NONE}")
    elif name.startswith(QUIZ_PREFIX):
        show("The quiz has no solutions: the plot or table by a question holds its answer.")
    elif name in stored["written"]:
        _show_model_answer(name, stored["written"][name])
    else:
        code = _find(name, stored, "functions")
        show(f"A solution of {name}. Read it, then write your own from memory.")
        show(code, markdown="```python\n{}\n```")


def borrow(name: Function | str) -> Function:
    """The solved function, to go on with: `embed = borrow("embed")`. It never passes, and earns no points."""
    name, stored = getattr(name, "__name__", str(name)), _solutions()
    if not stored:
        raise KitError(_NONE)
    function = _define(name, stored)
    write_atomically(Path(_BORROWED_FILE), json.dumps(sorted({name, *_borrowed(Path())})))
    show(
        f"○ {name} is borrowed, and earns no points.\n"
        f'  To use it here, write `{name} = borrow("{name}")` below its check.\n'
        "  Later notebooks get it from their earlier_answers cell, until your own passes and is saved."
    )
    return function


def is_borrowed(function: Function) -> bool:
    return hasattr(function, "__home__")


def next_steps(name: str) -> str:
    """What is left after the last hint."""
    example = f'example("{name}") returns a small case and its right result.'
    with suppress(KitError):
        if name in _solutions().get("functions", {}):
            return f'{example}\nsolution("{name}") shows the answer, and borrow("{name}") lets you go on.'
    return example


def borrowed_sources(folder: Path) -> dict[str, str]:
    """For each function that was borrowed in this folder, source that defines it."""
    borrowed = _borrowed(folder)
    sources = _solutions(folder).get("sources", {}) if borrowed else {}
    return {name: sources[name] for name in borrowed if name in sources}


def borrowed_function(name: str, folder: Path) -> Function:
    return _define(name, _solutions(folder))


def _solutions(folder: Path = Path()) -> dict[str, Any]:
    # On Colab a release is unpacked apart from the notebooks, around this package.
    for path in (folder / SOLUTIONS_FILE, Path(__file__).parents[2] / SOLUTIONS_FILE):
        if path.is_file():
            try:
                stored = json.loads(path.read_bytes())
                return {key: dict(stored[key]) for key in ("functions", "written", "sources")}
            except (ValueError, LookupError, TypeError) as error:
                raise KitError(f"{path.resolve()} is damaged. Get it again, or delete it.") from error
    return {}


def _borrowed(folder: Path) -> list[str]:
    """No work depends on this note, so one that is damaged is simply empty."""
    with suppress(OSError, ValueError, TypeError):
        return [str(name) for name in json.loads((folder / _BORROWED_FILE).read_bytes())]
    return []


def _find(name: str, stored: dict[str, Any], kind: str) -> str:
    if name not in stored[kind]:
        known = ", ".join([*stored[kind], *stored["written"]])
        raise KitError(f"There is no solved function called {name!r}. This folder has answers to: {known}.")
    return stored[kind][name]


def _define(name: str, stored: dict[str, Any]) -> Function:
    namespace: dict[str, Any] = {"__name__": __name__}
    exec(_find(name, stored, "sources"), namespace)
    solved = namespace[name]
    if isinstance(solved, type):  # It must stay a class, so its constructor is wrapped.
        solved.__init__ = _never_passing(name, solved.__init__)  # type: ignore[misc]
    else:
        solved = _never_passing(name, solved)
    solved.__home__ = namespace
    return solved


def _never_passing(name: str, solved: Function) -> Function:
    @wraps(solved)
    def borrowed(*args: Any, **kwargs: Any) -> Any:
        if UNDER_TEST.get() == name:
            raise Borrowed
        return solved(*args, **kwargs)

    del borrowed.__wrapped__  # The checker must not take the solution for the learner's code.
    return borrowed


def _show_model_answer(name: str, text: str) -> None:
    from nnlm_lab.student.saved_work import SavedWork

    if SavedWork.read(Path.cwd()).answers.written.get(name):
        show(text, markdown="{}")
    else:
        show("○ Write your own answer first, and save the notebook (Ctrl+S). Then run this again.")
