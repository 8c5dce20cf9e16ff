"""How results are put into words, alike on pages, in sheets and on Gradescope."""

import builtins
import math
import re
from collections import Counter
from dataclasses import replace

from nnlm_course.grading.results import Change, ClassResults, ItemResult, StudentResult
from nnlm_course.lms.identity import Identity
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import _

LEFT_OUT = "Not in feedback.zip, as Canvas would send a file that does not open (attach their page by hand)"
_LIBRARY_ERRORS = {"AxisError", "LinAlgError", "UFuncTypeError"}


def points(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def score_text(score: float | None) -> str:
    return "no score" if score is None else f"{score:g}"


def who(student: Identity) -> str:
    return student.id if student.name == student.id else f"{student.name} ({student.lms_id or student.id})"


def withheld(result: StudentResult) -> str | None:
    """Why a student's score is not final."""
    return "needs review" if result.reasons else "hand marking is due" if result.marking_due else None


def still_to_mark(result: StudentResult) -> str:
    """The items that wait for a mark, to follow a student's name."""
    due = [f"{name} ({held})" if (held := result.items[name].held) else name for name in result.to_mark]
    return f": {', '.join(due)}" if due else ""


def late_heading(result: StudentResult) -> str:
    if result.penalty:
        return "Filled in with the late penalty, which the LMS must not take off again"
    return "Filled in with no penalty, but late"


def lateness(result: StudentResult) -> str:
    """Such as "2.5 hours late, penalty of 3 already taken off". Empty if there is nothing to say."""
    hours = _hours_late(result)
    late = f"{hours} {'hour' if hours == '1' else 'hours'} late" if result.hours_late else "late"
    if result.penalty and not result.reasons:
        return f"{late if result.late else 'in time'}, penalty of {points(result.penalty)} already taken off"
    return late if result.late else ""


def handing_in(result: StudentResult) -> list[str]:
    """What the student reads about the time and any penalty."""
    said = (
        [
            _(
                "Handed in on {date} at {time}.",
                date=f"{result.time:%Y-%m-%d}",
                time=f"{result.time:%H:%M %Z}".strip(),
            )
        ]
        if result.time
        else []
    )
    if result.late and (hours := _hours_late(result)) != "0":
        said.append(_("It is 1 hour late.") if hours == "1" else _("It is {hours} hours late.", hours=hours))
    elif result.late:
        said.append(_("It is late."))
    if result.penalty and not result.reasons:
        said.append(_("A penalty of {points} is already taken off.", points=points(result.penalty)))
    elif result.late and not result.reasons:
        said.append(_("These points are before any penalty."))
    return said


def _hours_late(result: StudentResult) -> str:
    return points(math.ceil(round(10 * result.hours_late, 6)) / 10)


def deadline_remarks(results: ClassResults) -> list[str]:
    counts = Counter[str](result.undecided for result in results.students.values())
    causes = {
        "no_time": "Work that may be late, but has no time in the download: {count}. "
        "Any penalty is left to the LMS.",
        "no_zone": "Work whose time names no zone: {count}. It is not decided whether it is late. "
        "Give `at` and `time_zone` under [due.{assignment}] in course.toml.",
    }
    found = [
        text.format(count=counts[code], assignment=results.assignment)
        for code, text in causes.items()
        if counts[code]
    ]
    return [*found, *results.deadline_remarks]


def change_text(change: Change) -> str:
    items = f" ({', '.join(change.items)})" if change.items else ""
    return f"{change.student}: {score_text(change.before)} -> {score_text(change.after)}{items}"


def diagnosis(result: ItemResult) -> tuple[str, str]:
    """The cause and advice that the student may read, or empty strings unless the answer failed."""
    verdict = result.verdict
    if not verdict or verdict.status != "failed":
        return "", ""
    return sentence(_(_safe_cause(verdict, result.answer)) or _("It is not right.")), _(verdict.advice)


def message(result: ItemResult) -> str:
    """The verdict as `check` would print it, with nothing of a hidden case."""
    verdict = result.verdict
    assert verdict
    return replace(verdict, cause=_safe_cause(verdict, result.answer), evidence=()).message


def _safe_cause(verdict: Verdict, answer: str) -> str:
    """Running code can spell a hidden input as the name of an error or of a variable.

    So a name is shown only if it is Python's, NumPy's, or written in the answer.
    """
    safe = {*re.findall(r"\w+", answer), *_LIBRARY_ERRORS, *dir(builtins)} if verdict.quoted else set()
    return verdict.cause if safe.issuperset(verdict.quoted) else verdict.general


def sentence(cause: str) -> str:
    """A cause with a capital letter, unless it starts with a name from the code."""
    return re.sub(r"^[a-z]+(?= )", lambda word: word[0].capitalize(), cause)
