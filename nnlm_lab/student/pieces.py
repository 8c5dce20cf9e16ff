"""Which exercises a piece of a notebook's code needs, and which of those are not ready."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import Any

from nnlm_lab.checker.exam import stored_exam, syllabus
from nnlm_lab.checker.inspecting import bodies, home_of
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe
from nnlm_lab.checker.verdict import Verdict

_RELOAD = "After a change in {}, save it, and run this notebook again from the top."


class Pieces:
    """The exercises that are reached from some of a notebook's names, also through its own functions."""

    def __init__(self, used: Iterable[str], notebook: dict[str, Any]) -> None:
        self._notebook = notebook
        self.functions = _reached(used, notebook)
        verdicts = (_verdict(name, self.functions[name]) for name in syllabus() if name in self.functions)
        usable = (verdict for verdict in verdicts if verdict.mistake != "borrowed")
        self.missing = {verdict.name: verdict for verdict in usable if verdict.status != "passed"}

    def explain(self, headline: str) -> str:
        """The `headline`, with the pieces to work on in place of its {}."""
        causes = [verdict for name, verdict in self.missing.items() if not self._calls_missing(name)]
        causes = causes or list(self.missing.values())
        by_state = defaultdict(list)
        for verdict in causes:
            by_state[self._state(verdict)].append(verdict.name)
        lists = [f"{', '.join(names)} ({state})" for state, names in by_state.items()]
        earlier = [verdict for verdict in causes if self._is_earlier(verdict.name)]
        details = [
            f"{verdict.name}, as saved in {syllabus()[verdict.name].notebook}: {verdict.cause}"
            for verdict in earlier
            if verdict.status == "failed"
        ]
        if homes := dict.fromkeys(syllabus()[verdict.name].notebook for verdict in earlier):
            details.append(_RELOAD.format(" or ".join(homes)))
        return "\n  ".join([headline.format(" and ".join(lists)), *details])

    def _state(self, verdict: Verdict) -> str:
        if self.functions[verdict.name] is None:
            return "not run yet: use Run > Run All Above Selected Cell"
        return "not right yet" if verdict.status == "failed" else "not attempted yet"

    def _calls_missing(self, name: str) -> bool:
        called = _reached(*_body(self.functions[name]))
        return any(other != name and other in self.missing for other in called)

    def _is_earlier(self, name: str) -> bool:
        """Whether it was loaded from another notebook, and so does not follow changes made there."""
        home = home_of(self.functions[name]) or self._notebook
        return "earlier_answers" in self._notebook and home is not self._notebook


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from names_in(inner)


def _verdict(name: str, function: Any) -> Verdict:
    if not callable(function):
        return Verdict(name, "unattempted")
    exam = stored_exam(name)
    return judge(exam, observe(function, exam.inputs()))


def _reached(used: Iterable[str], notebook: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    seen, waiting = set(), [(name, notebook) for name in used]
    for name, home in waiting:  # It grows.
        if (name, id(home)) not in seen:
            seen.add((name, id(home)))
            if name in syllabus() and (name in home or home is notebook):
                found.setdefault(name, home.get(name))
            inner, inner_home = _body(home.get(name))
            waiting += [(each, inner_home) for each in inner]
    return found


def _body(value: Any) -> tuple[list[str], dict[str, Any]]:
    """The names that a function of the learner's uses, and where it looks them up."""
    functions = filter(inspect.isfunction, bodies(getattr(value, "func", value)))  # What a `partial` calls.
    own = [each for each in functions if each.__globals__.get("__name__") == "__main__"]
    return [name for each in own for name in names_in(each.__code__)], own[0].__globals__ if own else {}
