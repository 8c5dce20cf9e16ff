"""Turning an exercise into an exam, by running its reference and its mistakes."""

import inspect
import json
import warnings
import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_course.exercises.declaration import Exercise, Function, Mistake
from nnlm_course.exercises.inputs import Call, Draw, hidden_draw, visible_draw
from nnlm_lab.checker.codec import decode, encode
from nnlm_lab.checker.custom import through
from nnlm_lab.checker.exam import Case, Exam, KnownMistake, stored_exam
from nnlm_lab.checker.observing import run_case
from nnlm_lab.checker.trial import Trial, signature

HIDDEN_SLACK = 10


def visible_exam(name: str, among: Mapping[str, Exercise] = EXERCISES) -> Exam:
    """The exam that `nnlm build` stores for students."""
    exam = _cases_only(among[name], visible_draw, [])
    others = [other for other in {**EXERCISES, **among} if other != name]
    return replace(exam, mistakes=_known_mistakes(among[name], exam), others=others)


def hidden_exam(name: str, seed: int, among: Mapping[str, Exercise] = EXERCISES) -> Exam:
    """The visible cases, and then the same with other numbers, which only defeat a replay of outputs.

    Those have a wider tolerance, so that a near miss does not pass or fail by the luck of the seed.
    """
    visible = stored_exam(name) if name in EXERCISES else visible_exam(name, among)
    return replace(visible, cases=[*visible.cases, *cases_of_seed(among[name], seed).cases])


def cases_of_seed(exercise: Exercise, seed: int) -> Exam:
    """The hidden cases alone, with no known mistakes."""
    exam = _cases_only(exercise, hidden_draw, [seed])
    return replace(exam, cases=[replace(case, slack=HIDDEN_SLACK) for case in exam.cases])


def _cases_only(exercise: Exercise, draw: Callable[[np.random.Generator], Draw], seeds: list[int]) -> Exam:
    name = exercise.name
    calls = exercise.cases(draw(np.random.default_rng([zlib.crc32(name.encode()), *seeds])))
    reference = through(exercise.run, exercise.reference)
    parameters = list(inspect.signature(reference).parameters)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        cases = [_case(reference, call) for call in calls]
    exam = Exam(name, parameters, exercise.returns, list(exercise.parts), list(exercise.hints), cases, [])
    return replace(exam, words=dict(exercise.words), run=exercise.run, judge=exercise.judge)


def _known_mistakes(exercise: Exercise, exam: Exam) -> list[KnownMistake]:
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return [_known(exam, mistake, form) for mistake in exercise.mistakes for form in mistake.forms]


def _case(reference: Function, call: Call) -> Case:
    # Through text, as a student gets them: a word and its entry in vocab are then equal but not identical.
    arguments = json.loads(json.dumps([encode(argument) for argument in call.arguments]))
    result = encode(reference(*decode(arguments)))
    accepted = list(call.accepted) if call.accepted else None
    return Case(arguments, result, call.sizes, list(call.traits), call.edge, accepted)


def _known(exam: Exam, mistake: Mistake, form: Function) -> KnownMistake:
    call = through(exam.run, form)
    outcomes = [{"value": c.result} if c.long else run_case(call, c.arguments)[0] for c in exam.cases]
    trials = [Trial(exam, index, outcome) for index, outcome in enumerate(outcomes)]
    failing = [trial for trial in trials if not trial.right]
    fields = mistake.fields(*decode(failing[0].case.arguments)) if mistake.fields and failing else {}
    texts = mistake.id, mistake.cause, mistake.advice, mistake.evidence
    shown = {name: str(value) for name, value in fields.items()}
    return KnownMistake(*texts, [_outcome(trial) for trial in trials], shown, mistake.piece)


def _outcome(trial: Trial) -> dict[str, Any] | None:
    if trial.right:
        return None
    return {"error": signature(trial.error)} if trial.error else {"value": trial.outcome["value"]}
