"""From an observation to a verdict. No student's code runs here."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnlm_lab.checker import patterns
from nnlm_lab.checker.answer_key import AnswerKey
from nnlm_lab.checker.custom import causes_in
from nnlm_lab.checker.errors import CARET, ERROR_IDS, from_error
from nnlm_lab.checker.evidence import call_line, error_lines, evidence, symptom
from nnlm_lab.checker.exam import Exam
from nnlm_lab.checker.explaining import combination, known_mistake, members_swapped
from nnlm_lab.checker.judged import judged_verdict
from nnlm_lab.checker.quantities import quantities
from nnlm_lab.checker.relations import relation_ids
from nnlm_lab.checker.trial import Diagnosis, Trial
from nnlm_lab.checker.validating import is_observation
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import _


def judge(exam: Exam, observation: Any) -> Verdict:
    """A malformed observation fails the answer. An exception from here is a bug in the checker."""
    if not is_observation(observation, exam):
        return Verdict(exam.name, "failed", _("its results could not be read."))
    with np.errstate(all="ignore"):
        return _judge(exam, observation)


def mistake_ids(exam: Exam) -> set[str]:
    """Every id that `judge` can give to a single mistake in this exercise."""
    if exam.key:
        return set(AnswerKey.unscramble(exam.key).wrong)
    own = {mistake.id for mistake in exam.mistakes} | causes_in(exam.judge)
    ordinary = [index for index, case in enumerate(exam.cases) if not case.edge]
    general = {"changed_argument", "keeps_state", "members_swapped", *patterns.IDS, *ERROR_IDS}
    return own | general | relation_ids(quantities(exam, ordinary))


def _judge(exam: Exam, observation: dict[str, Any]) -> Verdict:
    if error := observation.get("undefined"):
        if error["type"] == "NotImplementedError" and error.get("raised_in") == exam.name:
            return Verdict(exam.name, "unattempted")  # A class whose whole body is the blank.
        found = from_error(error, exam.others) or Diagnosis(None, _("the code that defines it fails."))
        return found.verdict(exam.name, error_lines(error, exam.name))
    trials = [Trial(exam, index, outcome) for index, outcome in enumerate(observation["outcomes"])]
    verdict = _on_visible(exam, [trial for trial in trials if not trial.case.hidden] or trials, observation)
    if verdict.status == "passed" and (failing := _failing([trial for trial in trials if trial.case.hidden])):
        cause = _("it passes the visible cases, but not the hidden ones.")
        advice = _("They are of the same kind, with other numbers. Work out the result from the arguments.")
        lines = [call_line(failing[0])] if exam.judge else evidence(failing[0], with_map=False)
        return Diagnosis("visible_only", cause, advice, single=False).verdict(
            exam.name, lines, failing[0].index
        )
    return verdict


def _failing(trials: list[Trial]) -> list[Trial]:
    differing = [trial for trial in trials if trial.outcome.get("value") != trial.case.result]
    return [trial for trial in differing if not trial.right] or [trial for trial in trials if trial.changed]


def _on_visible(exam: Exam, trials: list[Trial], observation: dict[str, Any]) -> Verdict:
    """Only these are explained, so grading says what `check` said."""
    if blank := _blank(exam, trials, observation):
        return blank
    if exam.key:
        return _on_question(exam, trials[0])
    if exam.judge and (verdict := judged_verdict(trials, observation)):
        return verdict
    if not (failing := _failing(trials)):
        return Verdict(exam.name, "passed")
    first = failing[0]
    found = _diagnose(trials, first, observation)
    lines = evidence(first, with_map=found.id is None)
    if found.evidence:
        lines.append(found.evidence)
    return found.verdict(exam.name, lines, first.index)


def _on_question(exam: Exam, trial: Trial) -> Verdict:
    key = AnswerKey.unscramble(exam.key)
    if trial.error:
        raised = from_error(trial.error, exam.others) or symptom(trial)
        if raised.id == "undefined_name" and isinstance(key.right, str):
            raised = replace(raised, advice=_("Return your choice as text, in quotes."))
        return raised.verdict(exam.name, error_lines(trial.error, exam.name))
    found = key.diagnose(trial.value)
    if not found:
        return Verdict(exam.name, "passed")
    return found.verdict(exam.name, [] if found.advice else [_('hint("{name}") says more.', name=exam.name)])


def _blank(exam: Exam, trials: list[Trial], observation: dict[str, Any]) -> Verdict | None:
    if any(trial.error and trial.error["type"] == "Borrowed" for trial in trials):
        advice = _("Write your own in its answer cell, and run that cell again.")
        cause = _("it is borrowed, so it earns no points.")
        return Verdict(exam.name, "unattempted", cause, advice=advice, mistake="borrowed")
    error, attempted = trials[0].error, observation["statements"] > exam.given
    if error and error["type"] == "NotImplementedError":
        place = error.get("raised_in", "").partition(".")[0]
        if error.get("depth") == 1 or place == exam.name:
            advice = _("Put your code in place of `raise NotImplementedError()`, and run that cell again.")
            return None if attempted else Verdict(exam.name, "unattempted", advice=advice)
    does_nothing = (
        not error and trials[0].value is None and len(observation["unused"]) == len(exam.parameters)
    )
    return Verdict(exam.name, "unattempted") if does_nothing and not attempted else None


def _diagnose(trials: list[Trial], first: Trial, observation: dict[str, Any]) -> Diagnosis:
    if first.right:
        return Diagnosis(
            "changed_argument",
            _("the result is right, but it changes its argument `{name}`.", name=first.changed[0]),
            _("The caller needs it again. -=, *= and assigning to an index all work in place."),
            general=_("the result is right, but it changes an argument."),
        )
    if observation["remembers"] and not first.error:
        return Diagnosis(
            "keeps_state",
            _("its result does not depend on its arguments alone."),
            _("Look for an array that is kept from call to call, one from np.empty, or random numbers."),
        )
    if observation.get("caret"):
        return CARET.translated()
    raised = from_error(first.error, first.exam.others) if first.error else None
    found = (
        patterns.from_ignored_argument(observation, first)
        or (raised if raised and raised.id else None)
        or known_mistake(trials)
        or patterns.from_type(trials, first, observation["returns"])
        or patterns.all_zeros(trials)
        or patterns.from_hidden_argument(observation, trials)
        or patterns.from_list(trials, first)
        or members_swapped(trials)
        or combination(trials)
        or patterns.nearly_right(trials)
        or patterns.from_fixed_size(observation, first)
        or patterns.from_outside_data(observation, first)
        or patterns.from_traits(trials)
        or patterns.from_axes(trials)
        or patterns.from_form(first)
        or patterns.from_unused(observation)
        or raised
        or symptom(first)
    )
    if changed := [name for trial in trials for name in trial.changed]:
        also = _("Also, it changes its argument `{name}`.", name=changed[0])
        return replace(found, advice=f"{found.advice}\n{also}".strip(), single=False)
    return found
