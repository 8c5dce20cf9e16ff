"""Which of the markers' entries may go into the gradebook. What is in doubt is listed, and left out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from nnlm_course.grading.results import ClassResults, Mark, StudentResult
from nnlm_course.marking.ledger import GivenMark, SheetRow
from nnlm_course.marking.sheets import Entry
from nnlm_course.marking.tasks import Task
from nnlm_course.reports.wording import who

_WAS_DUE = "The answer or its points had changed."
_NO_WORK = "The work needs review or was removed"
_HAS_MARK = "There is another mark (to change it, fill in Reason for change, or give --replace REASON)"
_FORMULA_ERRORS = ("#NAME?", "#VALUE!", "#REF!", "Err:5")


@dataclass
class Decision:
    """`marks` holds the new mark by student and item, and `given` what to record of it.

    `unchanged` counts the marks that are in the gradebook already. `overruled` are those that were read
    before and have been changed since. `doubts` lists, by cause, what was left out.
    """

    marks: dict[tuple[str, str], Mark] = field(default_factory=dict)
    given: list[GivenMark] = field(default_factory=list)
    unchanged: int = 0
    overruled: list[str] = field(default_factory=list)
    doubts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def decide(
    entries: Iterable[Entry],
    rows: Sequence[SheetRow],
    tasks: Sequence[Task],
    results: ClassResults,
    history: Sequence[GivenMark],
) -> Decision:
    """`rows` are those that were given out, and `tasks` the answers as they are now."""
    decision, offers, past = Decision(), defaultdict(list), defaultdict(list)
    for each in history:
        past[each.student, each.item, each.answer].append(each)
    by_key, now = defaultdict(list), {(task.item, task.answer): task.students for task in tasks}
    for row in rows:
        by_key[row.key].append(row)
    wordings, points = {row.wording for row in rows}, {item.name: item.points for item in results.items}
    for entry in entries:
        own = by_key[entry.key]
        scores = entry.scores([row.task.points for row in own])
        if fault := _fault(entry, scores, own, wordings, points):
            decision.doubts[fault].append(f"{entry.place}: {entry.mark or entry.comment}"[:200])
            continue
        for row, score in zip(own, scores, strict=True):
            item, still = row.task.item, now.get((row.task.item, row.task.answer), ())
            for id in (id for id in row.task.students if id not in still):
                result = results.students.get(id)
                cause = "The answer has changed since" if result and not result.reasons else _NO_WORK
                decision.doubts[cause].append(
                    f"{entry.place}: {who(result.student) if result else id}, {item}"
                )
            for id in still:  # The same answer may have come in from others after the sheet was written.
                if id in row.task.students or results.students[id].items[item].marking_due:
                    offer = replace(entry, score=score, marker=entry.marker or row.marker)
                    offers[id, item, row.task.answer].append(offer)
    for (id, item, answer), offered in offers.items():
        _settle(decision, results.students[id], item, answer, offered, past[id, item, answer])
    return decision


def _fault(
    entry: Entry, scores: list[float], own: list[SheetRow], wordings: set[str], points: dict[str, float]
) -> str:
    if not own:
        return "The key is missing, or is not of this assignment's sheets"
    if entry.answer not in ("", own[0].wording) and entry.answer in wordings:
        return "The key belongs to another answer (were only some columns sorted?)"
    if any(points.get(row.task.item) != row.task.points for row in own):
        return "The question was dropped or its points have changed (write new sheets)"
    if "%" in entry.mark:
        return "The mark is a percentage (give points, in a cell that is formatted as text or a number)"
    if not scores:
        return "The mark is not a number" if entry.mark else "There is a comment but no mark"
    if len(scores) != len(own):
        return "The row needs 0, or one mark for each of its questions, with a ; between them"
    for row, score in zip(own, scores, strict=True):
        if not 0 <= score <= row.task.points:
            return f"The mark is out of range (0 to {row.task.points:g})"
    if entry.comment.startswith(_FORMULA_ERRORS):
        return "The spreadsheet took the comment for a formula (type it again after a ')"
    return ""


def _settle(
    decision: Decision,
    student: StudentResult,
    item: str,
    answer: str,
    offered: list[Entry],
    past: list[GivenMark],
) -> None:
    """Decide on all that the sheets say of one student's answer. `past` is what was entered for it before."""
    result, label = student.items[item], f"{who(student.student)}, {item}"
    old, fresh, standing = result.mark, [], []
    for entry in offered:
        if result.marking_due or not _was_read(entry, old, past):
            fresh.append(entry)
        elif entry.score == old.score:
            standing.append(entry)
        else:
            decision.overruled.append(f"{entry.place}: {label} now has {old.score:g}")
    if not fresh:
        decision.unchanged += bool(standing)
        return
    # A mark that stands gives way to a change with a reason, unless it comes with a reason too.
    rivals = fresh + [entry for entry in standing if entry.reason]
    said = "; ".join(f"{entry.score:g} from {entry.marker} ({entry.place})" for entry in rivals)
    if len({entry.score for entry in rivals}) > 1:
        decision.doubts["The markers disagree (read only the sheet that is right)"].append(f"{label}: {said}")
        return
    score, reason = fresh[0].score, next((entry.reason for entry in fresh if entry.reason), "")
    reason = reason or (_WAS_DUE if result.marking_due and old.score is not None else "")
    if old.score not in (None, score) and not reason:
        giver = past[-1].marker if past and past[-1].mark == old.score else "Formgrader"
        decision.doubts[_HAS_MARK].append(f"{label} has {old.score:g} from {giver}, not {said}")
        return
    # A comment is replaced for a reason, or by its own writer. Otherwise the new one is added to it.
    is_own = bool(past) and (past[-1].marker, past[-1].comment) == (fresh[0].marker, old.comment)
    comments = [entry.comment for entry in fresh if entry.comment]
    is_stale = old.outdated or old.earlier_comment  # It explains the mark for something else.
    kept = "" if is_stale or (comments and (reason or is_own)) else old.comment
    comment = "\n\n".join(dict.fromkeys(filter(None, [kept, *(c for c in comments if c not in kept)])))
    decision.marks[student.student.id, item] = Mark(score, comment=comment)
    whose = (f"{datetime.now():%Y-%m-%d %H:%M}", student.student.id, item, answer)
    replaced = (old.score, "" if old.comment in comment else old.comment)
    for entry in {(entry.marker, entry.comment, entry.reason): entry for entry in fresh}.values():
        why = entry.reason or reason
        decision.given.append(
            GivenMark(*whose, entry.marker, score, entry.comment, *replaced, why, entry.place)
        )


def _was_read(entry: Entry, now: Mark, past: list[GivenMark]) -> bool:
    """Whether it was entered before. A new reason makes it new, where it would change something."""
    is_idle = entry.score == now.score and entry.comment in now.comment
    return any(
        (each.marker, each.mark, each.comment) == (entry.marker, entry.score, entry.comment)
        and (is_idle or entry.reason in ("", each.reason))
        for each in past
    )
