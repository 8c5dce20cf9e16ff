"""Making the exam of an instructor's own exercise, and refusing one that could not be graded fairly."""

import logging
import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nnlm_course.exercises.declaration import Function
from nnlm_course.exercises.exams import cases_of_seed, hidden_exam, visible_exam
from nnlm_course.exercises.inputs import hidden_draw, visible_draw
from nnlm_course.exercises.own import OwnExercise
from nnlm_lab.checker.answer_key import AnswerKey, as_numbers
from nnlm_lab.checker.codec import decode, encode
from nnlm_lab.checker.custom import odd_values, through
from nnlm_lab.checker.exam import Case, Exam
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe
from nnlm_lab.checker.verdict import Verdict

JUDGE_SEEDS, MISTAKE_SEEDS = 200, 100
_PLAIN = "Use numbers, text and small arrays, or tuples, lists and dicts of them."
_SLIPS = ("undefined_name", "global_read", "wrong_signature")


def proven_exam(name: str, declared: Mapping[str, OwnExercise], seed: int | None) -> Exam:
    """The visible exam of one of the `declared` exercises or, with a seed, the hidden one."""
    own, among = declared[name], {each: other.exercise for each, other in declared.items()}
    with own.test.running():
        if own.is_question:
            return replace(_question_exam(own), given=own.given_statements)
        _prove_cases(own)
        exam = visible_exam(name, among) if seed is None else hidden_exam(name, seed, among)
        others = [each for each in dict.fromkeys([*exam.others, *own.test.assignment.homes]) if each != name]
        exam = _prove_solution(own, replace(exam, given=own.given_statements, others=others))
    if seed is None:  # The hidden exam holds the visible cases too.
        _prove_mistakes(own, exam)
    return exam


def prove_judge(own: OwnExercise) -> None:
    """A judge must accept the solution whatever the seed. This takes time, so only a release asks."""
    for seed in range(JUDGE_SEEDS if own.exercise.judge else 0):
        with own.test.running():
            solution = through(own.exercise.run, own.exercise.reference)
            for call in own.exercise.cases(hidden_draw(np.random.default_rng(seed))):
                arguments = [_as_sent(argument) for argument in call.arguments]
                result = _as_sent(solution(*deepcopy(arguments)))
                _prove_result(own, result, arguments, f"seed {seed}, one of the {JUDGE_SEEDS} that are tried")


def _as_sent(value: Any) -> Any:
    """As it comes out of JSON, but without the time that writing out arrays would take."""
    return decode(encode(value, keep_arrays=True))


def _prove_cases(own: OwnExercise) -> None:
    draws = (visible_draw(np.random.default_rng(seed)) for seed in (0, *range(6)))
    first, again, *others = (
        [[encode(argument) for argument in call.arguments] for call in own.exercise.cases(draw)]
        for draw in draws
    )
    if odd := next((odd for case in first for odd in odd_values(decode(case))), None):
        raise own.test.fault(f"a case holds {odd}. {_PLAIN} Have `run` make anything else from these.")
    if own.exercise.run:  # As it is in the master, so that an error in it is reported with its line.
        for case in first:
            own.declared["run"](own.exercise.reference, *decode(case))
    if first != again:
        raise own.test.fault(
            "`cases` gives other cases each time, with the same `rng`. Draw from `rng` alone, "
            "and not from np.random, the clock or a variable that changes."
        )
    if all(first == other for other in others):
        raise own.test.fault(
            "`cases` gives the same cases whatever `rng` is, so the hidden ones would be the visible ones. "
            "Draw the values from `rng`."
        )


def _prove_solution(own: OwnExercise, exam: Exam) -> Exam:
    for case in exam.cases:
        _prove_result(own, case.expected, decode(case.arguments), "one of its cases")
    observation = observe(partial(own.exercise.reference), exam.inputs())
    if observation["remembers"]:
        raise own.answer.fault(
            "the solution does not pass its own check, as the same arguments gave two results. For a random "
            "exercise, put a seed in each case, have `run` make a generator from it, and write a `judge`."
        )
    if exam.run:  # A class may well work in place on what `run` gives it.
        changed = {index for outcome in observation["outcomes"] for index in outcome.get("changed", [])}
        exam = replace(exam, in_place=sorted(changed))
    if (verdict := judge(exam, observation)).status != "passed":
        raise own.answer.fault(f"the solution does not pass its own check: {verdict.cause}")
    return exam


def _prove_result(own: OwnExercise, result: Any, arguments: list[Any], where: str) -> None:
    if odd := next(odd_values(result), "None" if result is None else None):
        cell, source = (own.test, "`run`") if own.exercise.run else (own.answer, "the solution")
        raise cell.fault(f"{source} returns {odd} on {where}. {_PLAIN}")
    cause = own.declared["judge"](deepcopy(result), *arguments) if own.exercise.judge else None
    if isinstance(cause, str):
        raise own.test.fault(
            f'`judge` rejects the solution on {where}: "{cause}". A right answer must never fail by chance, '
            "so judge less strictly, or use larger cases."
        )
    if cause is not None:
        raise own.test.fault(f"`judge` returns {cause!r}. Return None if right, or else the cause, as text.")


def _prove_mistakes(own: OwnExercise, exam: Exam) -> None:
    for mistake, form in ((each, form) for each in own.exercise.mistakes for form in each.forms):
        verdict, about = _verdict(own, form, exam), f'the mistake "{mistake.id}"'
        if verdict.status == "passed":
            failed = sum(_verdict(own, form, seed).status != "passed" for seed in range(MISTAKE_SEEDS))
            raise own.test.fault(
                f"{about} passes all the visible cases, and fails the hidden ones for {failed} of "
                f"{MISTAKE_SEEDS} seeds. Make it wrong, or have `cases` always give an input that shows it."
            )
        if verdict.status == "unattempted" or verdict.mistake in _SLIPS:
            raise own.test.fault(f"{about} cannot be run: {verdict.cause or 'it is not written yet.'}")
        if verdict.mistake != mistake.id:
            told = f"{own.test.place}: students who make {about} will be told instead that {verdict.cause}"
            logging.getLogger(__name__).warning(told)


def _verdict(own: OwnExercise, form: Function, exam_or_seed: Exam | int) -> Verdict:
    """Each try has the whole time limit, so that many quick ones are not taken for a loop."""
    with own.test.running():
        exam = cases_of_seed(own.exercise, exam_or_seed) if isinstance(exam_or_seed, int) else exam_or_seed
        # Through `partial`, only its results are judged, as students write it in other ways.
        return judge(exam, observe(partial(form), exam.inputs()))


def _question_exam(own: OwnExercise) -> Exam:
    """One call with no arguments. The answer is in the key, and not in the case."""
    mistakes, tolerance = own.declared.get("mistakes", {}), own.declared.get("tolerance")
    if tolerance is not None and not (isinstance(tolerance, int | float) and 0 <= tolerance < math.inf):
        raise own.test.fault("`tolerance` must be a number, 0 or more: how far off an answer may be.")
    right = own.exercise.reference()
    wrong = {message: value() if callable(value) else value for message, value in mistakes.items()}
    for cell, value in [(own.answer, right), *((own.test, value) for value in wrong.values())]:
        numbers = as_numbers(value)
        if not isinstance(value, str) and (numbers is None or np.isnan(numbers).any()):
            raise cell.fault(f"an answer to a question is a number, several numbers or text, not {value!r}.")
    key = AnswerKey.unscramble(AnswerKey(right, wrong, tolerance).scrambled())
    if key.diagnose(own.exercise.reference()):
        raise own.answer.fault("the solution gives another answer each time.")
    for message, value in wrong.items():
        if not (found := key.diagnose(value)):
            raise own.test.fault(f'the mistake "{message}" passes. Make it wrong, or lower `tolerance`.')
        if found.id != message:
            raise own.test.fault(f'the mistakes "{found.id}" and "{message}" are the same answer.')
    call = Case([], None, {}, [], False, None)
    return Exam(own.exercise.name, [], "", [], list(own.exercise.hints), [call], [], key=key.scrambled())
