"""Answering a regrade request: the code that was graded, and the hidden case that it failed."""

import difflib
import inspect
import textwrap
from collections.abc import Collection, Iterator
from pprint import pformat

import numpy as np

from nnlm_course.course.catalogue import read_catalogue
from nnlm_course.course.folder import Course
from nnlm_course.grading.results import ItemResult, StudentResult
from nnlm_course.grading.store import Store
from nnlm_course.lms.identity import Identity, composed
from nnlm_course.reports.wording import lateness, score_text
from nnlm_lab.errors import KitError


def matching_students(wanted: str, students: Collection[Identity]) -> list[str]:
    """The id of the student with this id, or else of all with this name or LMS id."""
    if any(student.id == wanted for student in students):
        return [wanted]
    key = composed(wanted).strip().casefold()
    return [
        each.id
        for each in students
        if key and key in (each.id.casefold(), each.name.casefold(), each.lms_id.casefold())
    ]


def find_student(wanted: str, students: Collection[Identity], or_else: str = "") -> str:
    """The one student who matches. `or_else` ends the message if there is none."""
    ids, key = [student.id for student in students], wanted.strip().casefold()
    if len(found := matching_students(wanted, students)) == 1:
        return found[0]
    if found:
        raise KitError(f"{wanted!r} may be any of {', '.join(found)}. Give one of these ids.")
    close = [id for id in ids if key in id.casefold()][:5] or difflib.get_close_matches(wanted, ids)
    advice = f"Did you mean {' or '.join(close)}?" if close else "The class report lists everyone's id."
    raise KitError(f"No work of {wanted!r} has been graded. {advice}{or_else}")


def describe(course: Course, assignment: str, result: StudentResult, names: list[str]) -> str:
    """The named items in full, or else all that lost points."""
    if unknown := [name for name in names if name not in result.items]:
        raise KitError(f"{assignment} has no {unknown[0]!r}. It has: {', '.join(result.items)}.")
    student = result.student
    who = student.id if student.name == student.id else f"{student.name} ({student.id})"
    total = "" if result.score is None else f" of {result.max_score:g}"
    lines = [
        ", ".join(
            filter(None, [f"{who}: {score_text(result.score)}{total}", result.status, lateness(result)])
        )
    ]
    lines += [
        *_attempts(Store(course.records(assignment)), result.handed_in_by or student.id),
        *result.reasons,
        *result.repairs,
        *result.notes,
    ]
    lines += [f"{stem}.ipynb was not handed in." for stem in result.missing]
    lines += [f"Not final: marks are due for {', '.join(result.to_mark)}."] if result.to_mark else []
    short = [
        name for name, one in result.items.items() if one.answer and one.score not in (None, one.item.points)
    ]
    if blank := [name for name, one in result.items.items() if not one.answer and not result.reasons]:
        lines.append(f"No answer: {', '.join(blank)}")
    return "\n\n".join(
        ["\n".join(lines), *(_item(course, assignment, result.items[name]) for name in names or short)]
    )


def _attempts(store: Store, id: str) -> Iterator[str]:
    log = store.log(id)
    for each in log.in_order:
        facts = [
            f"Attempt {each.number}",
            f"{each.time:%Y-%m-%d %H:%M %Z}".strip() if each.time else "",
            "late in the LMS" if each.late else "",
            "given by the instructor" if each.replacement else "",
            "" if each in log.work.attempts else "left out",
        ]
        yield f"{', '.join(filter(None, facts))}: {store.folder / id / str(each.number)}"


def _item(course: Course, assignment: str, result: ItemResult) -> str:
    item, verdict, by_hand = result.item, result.verdict, result.mark.score is not None
    how = f", held as {result.held}" if result.held else ", marked by hand" if by_hand else ""
    how += ", and due again" if result.mark.outdated else ""
    parts = [f"== {item.name}: {score_text(result.score)} of {item.points:g}{how}"]
    parts.append(textwrap.indent(result.answer or "(no answer)", "    "))
    if verdict:
        parts += filter(None, [verdict.message, result.credit_note])
    if verdict and verdict.case is not None:
        exam = read_catalogue(course.masters(assignment)).hidden_exam(item.name, course.seed)
        values = {**exam.arguments(verdict.case), "expected": exam.cases[verdict.case].expected}
        with np.printoptions(precision=4, linewidth=110, threshold=400, suppress=True):
            case = "\n".join(f"{name} = {_shown(value)}" for name, value in values.items())
        parts.append(f"The case that failed (not for students):\n{textwrap.indent(case, '    ')}")
    if result.mark.comment:
        parts.append(f"Comment: {result.mark.comment}")
    return "\n\n".join(parts)


def _shown(value: object) -> str:
    text = (
        f"the function {value.__name__}"
        if inspect.isfunction(value)
        else pformat(value, width=110, compact=True, sort_dicts=False)
    )
    return f"\\\n{textwrap.indent(text, '    ')}" if "\n" in text else text
