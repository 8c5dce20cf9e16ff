"""A case to step through by hand."""

import json
from collections.abc import Callable
from typing import Any

from nnlm_lab.checker.codec import decode
from nnlm_lab.checker.exam import Exam, stored_exam
from nnlm_lab.checker.inspecting import callers_names
from nnlm_lab.checker.observing import observe
from nnlm_lab.checker.trial import Trial
from nnlm_lab.display import show
from nnlm_lab.errors import KitError
from nnlm_lab.language import _


def example(name: Callable[..., Any] | str) -> tuple[tuple[Any, ...], Any]:
    """A small case and its right result: `args, expected = example("embed")`, then try `embed(*args)`.

    It is the smallest case that your function fails or, if there is none, the one that shows most mistakes.
    """
    exam = stored_exam(getattr(name, "__name__", str(name)))
    if exam.key:
        raise KitError(_('{name} is a question, so it has no example. Try hint("{name}").', name=exam.name))
    if exam.run:
        show(_("The check calls `run({name}, *args)`, with this function:", name=exam.name))
        show(exam.run, markdown="```python\n{}\n```")
    if exam.judge:
        show(_("This result is one of many that are right. Yours may differ."))
    answer = name if callable(name) else callers_names().get(exam.name)
    sizes = [(case.edge, len(json.dumps(case.arguments))) for case in exam.cases]
    by_size = sorted(range(len(sizes)), key=sizes.__getitem__)
    failing = _failing(exam, answer) if callable(answer) else set()
    if failing:
        index = next(index for index in by_size if index in failing)
    else:
        ordinary = [index for index in by_size if not exam.cases[index].edge]
        index = max(ordinary, key=lambda index: sum(bool(each.outcomes[index]) for each in exam.mistakes))
    return tuple(decode(exam.cases[index].arguments)), decode(exam.cases[index].result)


def _failing(exam: Exam, answer: Callable[..., Any]) -> set[int]:
    """An answer that is still blank, or borrowed, counts as failing none."""
    outcomes = observe(answer, exam.inputs())["outcomes"]
    if outcomes[0].get("error", {}).get("type") in ("NotImplementedError", "Borrowed"):
        return set()
    trials = (Trial(exam, index, outcome) for index, outcome in enumerate(outcomes))
    return {trial.index for trial in trials if not trial.right or trial.changed}
