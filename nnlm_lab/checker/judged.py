"""Explaining a result that an exercise's own judge rejects.

The stored result is only one of the right ones, so no difference from its values is ever reported.
"""

from dataclasses import replace
from typing import Any

from nnlm_lab.checker import patterns
from nnlm_lab.checker.custom import as_sentence, odd_values
from nnlm_lab.checker.errors import from_error
from nnlm_lab.checker.evidence import call_line, error_lines, symptom
from nnlm_lab.checker.explaining import known_mistake
from nnlm_lab.checker.trial import Diagnosis, Trial, should_return
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import _


def judged_verdict(trials: list[Trial], observation: dict[str, Any]) -> Verdict | None:
    """None if the judge accepts every result."""
    exam = trials[0].exam
    for trial in trials:
        if trial.error:
            return _verdict(
                known_mistake(trials) or from_error(trial.error, exam.others) or symptom(trial), trial
            )
    if observation["remembers"]:  # It might pass now, and fail in grading.
        cause = _("the same arguments gave two different results.")
        advice = _(
            "Draw random numbers only from a generator that it is given. Keep nothing from call to call."
        )
        return Diagnosis("keeps_state", cause, advice).verdict(exam.name, [])
    first = next((trial for trial in trials if not trial.right), None)
    if first is None:
        return None
    found = known_mistake(trials) or _from_judge(first, trials) or _unjudged(first, trials, observation)
    return _verdict(found, first)


def _verdict(found: Diagnosis, trial: Trial) -> Verdict:
    lines = [call_line(trial), *(error_lines(trial.error, trial.exam.name) if trial.error else [])]
    return found.verdict(trial.exam.name, lines, trial.index)


def _from_judge(first: Trial, trials: list[Trial]) -> Diagnosis | None:
    """The judge's cause. A declared mistake that it rejects in the same way is likely, but not certain."""
    if not first.objection:
        return None
    causes = [trial.objection for trial in trials]
    alike = [
        mistake
        for mistake in first.exam.mistakes
        if causes == [_cause(trial, mistake.outcomes[trial.index]) for trial in trials]
    ]
    advice = ""
    if len(alike) == 1 and alike[0].id != first.objection:
        advice = _("One mistake that has this effect: {cause}", cause=_(alike[0].cause))
    return Diagnosis(first.objection, as_sentence(_(first.objection)), advice)


def _cause(trial: Trial, outcome: dict[str, Any] | None) -> str | None:
    return replace(trial, outcome=outcome).objection if outcome and "value" in outcome else None


def _unjudged(first: Trial, trials: list[Trial], observation: dict[str, Any]) -> Diagnosis:
    """For a result that the judge could not be asked about, or could not read."""
    if found := patterns.from_type(trials, first, observation["returns"]):
        return found
    advice = should_return(first.exam)
    if "NaN" in odd_values(first.value):
        return Diagnosis(None, _("the result holds NaN."), advice)
    return Diagnosis(None, _("the check cannot read its result. Look at the type and the shape."), advice)
