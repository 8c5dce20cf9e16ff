"""Partial credit by cause: the table [credit] of course.toml."""

from collections.abc import Mapping
from pathlib import Path

from nnlm_course.course.settings import bad_setting, nearest, read_settings
from nnlm_lab.assignment import Assignment, assignments_in
from nnlm_lab.checker.exam import exam_names, stored_exam
from nnlm_lab.checker.judging import mistake_ids
from nnlm_lab.checker.verdict import Verdict


def read_credit(masters: Path, assignment: Assignment) -> dict[str, float]:
    """The shares for this assignment's exercises, by "exercise.mistake"."""
    credit, known = read_settings(masters.parents[1]).credit, exam_names(assignment.exercises)
    for id, share in credit.items():
        exercise = id.partition(".")[0]
        if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
            cause = f'the share of "{id}" is {share!r}, but must be a number from 0 to 1, such as 0.75'
        elif exercise in known or not any(
            exercise in each.names("exercise") for each in assignments_in(masters.parent)
        ):
            cause = "" if id in _valid_ids(exercise, assignment) else f'"{id}" is no single mistake'
        else:
            continue  # It is checked with its own assignment.
        if cause:
            valid = nearest(id, _valid_ids(exercise, assignment))
            raise bad_setting(f"under [credit], {cause}. The nearest valid ids are {valid}.")
    return {id: float(credit[id]) for id in sorted(credit) if id.partition(".")[0] in assignment.homes}


def credit_for(verdict: Verdict | None, credit: Mapping[str, float]) -> float:
    """The share of its points that a failed answer keeps. Two mistakes at once keep none."""
    return credit.get(f"{verdict.name}.{verdict.mistake}", 0.0) if verdict and verdict.single else 0.0


def _valid_ids(exercise: str, assignment: Assignment) -> list[str]:
    """Those of this exercise or, if it is misspelt, of all."""
    known = exam_names(assignment.exercises)
    exams = (stored_exam(name, assignment.exercises) for name in ([exercise] if exercise in known else known))
    return [f"{exam.name}.{id}" for exam in exams for id in mistake_ids(exam)]
