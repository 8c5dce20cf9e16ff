"""Trying the kernel's own functions: which exercises some code needs, and which of those are not ready."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from nnlm_lab.checker.exam import exam_names, stored_exam
from nnlm_lab.checker.inspecting import home_of
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import N_, _
from nnlm_lab.run.guard import OutOfTime, time_limit
from nnlm_lab.run.limits import LIMITS, stopped
from nnlm_lab.run.names import names_used
from nnlm_lab.run.verdicts import blame, with_remark

_RELOAD = N_("After a change in an earlier notebook, save it, and run this notebook again from the top.")
_NOT_RUN = N_("{names} (not run yet: use Run > Run All Above Selected Cell)")
_STATES = {"failed": N_("{names} (not right yet)"), "unattempted": N_("{names} (not attempted yet)")}


class Pieces:
    """The exercises that are reached from some of a notebook's names, also through its own functions."""

    def __init__(self, used: Iterable[str], notebook: dict[str, Any]) -> None:
        self._notebook, self.functions = notebook, _reached(used, notebook)
        verdicts = [verdict_on(name, function) for name, function in self.functions.items()]
        self.borrowed = [each.name for each in verdicts if each.mistake == "borrowed"]
        self.missing = {e.name: e for e in verdicts if e.status != "passed" and e.name not in self.borrowed}

    def explain(self, headline: str) -> str:
        """The `headline`, with the pieces to work on as its {names}."""
        by_state = defaultdict(list)
        for verdict in self._causes:
            state = _STATES[verdict.status] if callable(self.functions[verdict.name]) else _NOT_RUN
            by_state[state].append(verdict.name)
        lists = [_(state, names=", ".join(names)) for state, names in by_state.items()]
        earlier = [verdict for verdict in self._causes if self._is_earlier(verdict.name)]
        details = [
            _("{name}, as saved in its notebook: {cause}", name=verdict.name, cause=verdict.cause)
            for verdict in earlier
            if verdict.status == "failed"
        ]
        details += [_(_RELOAD)] if earlier else []
        return "\n  ".join([_(headline, names=", ".join(lists)), *details])

    def blame(self, verdict: Verdict) -> Verdict:
        """The verdict on a failed answer that calls these pieces."""
        others = [each for each in self._causes if each.name != verdict.name]
        causes = [each for each in others if self.functions[each.name]][:1]
        is_earlier = any(self._is_earlier(each.name) for each in causes)
        return with_remark(blame(verdict, causes), _(_RELOAD) if is_earlier else "")

    @property
    def _causes(self) -> list[Verdict]:
        """Those that are missing, and that call no other which is."""
        calls = {
            name: _reached([name], {name: self.functions[name]}).keys() - {name} for name in self.missing
        }
        causes = [verdict for name, verdict in self.missing.items() if calls[name].isdisjoint(self.missing)]
        return causes or list(self.missing.values())

    def _is_earlier(self, name: str) -> bool:
        """Whether it was loaded from another notebook, and so does not follow changes made there."""
        home = home_of(self.functions[name]) or self._notebook
        return "earlier_answers" in self._notebook and home is not self._notebook


def try_function(name: str, function: Callable[..., Any]) -> tuple[Verdict, str]:
    """The verdict on a function that lives in this process, and what it printed on the first case."""
    exam = stored_exam(name)
    try:
        with time_limit(LIMITS.seconds):
            observation = observe(function, exam.inputs())
    except OutOfTime:
        return stopped(name, "time_limit", LIMITS), ""
    return judge(exam, observation), observation["printed"]


def verdict_on(name: str, function: Any) -> Verdict:
    return try_function(name, function)[0] if callable(function) else Verdict(name, "unattempted")


def _reached(used: Iterable[str], notebook: dict[str, Any]) -> dict[str, Any]:
    """A function of an earlier notebook looks its names up there."""
    found: dict[str, Any] = {}
    known, seen, waiting = exam_names(), set(), [(name, notebook) for name in sorted(used)]
    for name, home in waiting:  # It grows.
        if (name, id(home)) not in seen:
            seen.add((name, id(home)))
            if name in known and (name in home or home is notebook):
                found.setdefault(name, home.get(name))
            inner = home_of(home.get(name)) or home
            if inner.get("__name__") == "__main__":
                waiting += [(each, inner) for each in sorted(names_used(home.get(name), inner))]
    return found
