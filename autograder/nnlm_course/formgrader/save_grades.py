"""Showing the scores in Formgrader, and noting which of them have changed."""

import csv
import shutil
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from nnlm_course.formgrader.autograded import write_autograded
from nnlm_course.formgrader.current_scores import ClassFacts
from nnlm_course.formgrader.gradebook import Gradebook, connect
from nnlm_course.formgrader.notes import Notes
from nnlm_course.formgrader.sync_masters import follow_masters
from nnlm_course.grading import submitted
from nnlm_course.grading.records import ENTERED, Records, digest
from nnlm_course.grading.results import Change, StudentResult
from nnlm_course.grading.score import HandMark, Subject, score, subjects
from nnlm_course.lms.sheet import as_text

Listed = dict[str, tuple[float | None, float]]  # Each item's automatic score and points. Empty for no score.


def publish(facts: ClassFacts, *, log: bool = False) -> tuple[dict[str, StudentResult], list[Change]]:
    """Work out each score, and bring the gradebook, submitted/ and autograded/ into line with it.

    The changes are those since the last call with `log`, so that `nnlm grade` lists every one.
    """
    course, assignment, scores, changes = facts.course, facts.assignment, {}, []
    records, text = Records(course, assignment), digest(facts.scheme.masters)
    for id, gone in facts.removed.items():  # Formgrader lists only those who have these folders.
        submitted.show(course, assignment, gone, facts.submitted.get(id, ""), {})
        for folder in (course.autograded(assignment, id), course.root / "feedback" / id / assignment):
            shutil.rmtree(folder, ignore_errors=True)
    with connect(course) as db:
        follow_masters(book := Gradebook(db, assignment), course)
        book.hold()
        if new := facts.students.keys() - book.grades.keys():
            for id in new:
                book.complete(id)
            book.hold()  # To read their rows.
        for id, own in facts.students.items():
            scores[id] = result = score(own, facts.scheme, marks := book.marks(id))
            book.enter(result)
            notes = replace(book.notes[id], marks=marks)
            if result.waits_for != "grading":
                notes = _show(facts, book, notes, result, text)
                changes += _change(id, notes.listed, _listed(result), marks)
                notes = replace(notes, listed=_listed(result)) if log else notes
            book.note(id, notes)
        db.commit()
    _log(records, changes if log else [])
    if records.read_list(ENTERED) != list(facts.students):
        records.save_list(ENTERED, list(facts.students))
    return scores, changes


def _show(facts: ClassFacts, book: Gradebook, notes: Notes, result: StudentResult, text: str) -> Notes:
    """Returns the notes on what Formgrader shows afterwards."""
    course, assignment, own = facts.course, facts.assignment, facts.students[id := result.student.id]
    judgement, time = own.judgements[own.log.work.key], own.log.in_order[-1].time
    if judgement.items:
        submitted.show(course, assignment, own.log, facts.submitted.get(id, ""), judgement.files)
    penalty = result.penalty if own.deadline.rule and result.penalty else None
    if penalty != notes.penalty and (own.deadline.rule or not own.deadline.recorded):
        book.set_penalty(id, penalty)
    pages = digest(text, own.log.work.key, judgement.rules, _listed(result), result.reasons, time)
    if pages == notes.pages and course.autograded(assignment, id).is_dir():
        return replace(notes, penalty=penalty)
    # Before the notes say so: a mark for a new answer may be doubted, but not the other way round.
    write_autograded(course, assignment, facts.scheme.masters, result)
    book.describe(result, time, unflag=notes.flagged)
    # A mark that still stands is noted anew, as the next version of the kit may read its file otherwise.
    shown = subjects(judgement, facts.scheme)
    marks = {name: _renewed(mark, shown.get(name)) for name, mark in notes.marks.items()}
    return Notes(shown, marks, notes.listed, penalty, pages, bool(result.reasons or result.missing))


def _listed(result: StudentResult) -> Listed:
    items = {} if result.reasons else result.items
    return {name: (each.automatic_score, each.item.points) for name, each in items.items()}


def _renewed(mark: HandMark, now: Subject | None) -> HandMark:
    if now and mark.given_for.has_answer_of(now):
        mark = replace(mark, given_for=replace(now, points=mark.given_for.points))
    return replace(mark, comment_on=now) if now and mark.comment_on.has_answer_of(now) else mark


def _change(id: str, before: Listed | None, now: Listed, marks: Mapping[str, HandMark]) -> list[Change]:
    """What grading has changed, with today's hand marks on both sides and before any penalty."""
    if before is None or before == now:
        return []
    old, new = (
        {name: _earned(*each, marks.get(name)) for name, each in side.items()} for side in (before, now)
    )
    was, total = (round(sum(side.values()), 6) if side else None for side in (old, new))
    items = [name for name in old | new if old and new and old.get(name) != new.get(name)]
    return [Change(id, was, total, tuple(items))] if was != total else []


def _earned(automatic: float | None, points: float, mark: HandMark | None) -> float:
    mark = mark or HandMark()
    return ((automatic or 0.0) if mark.score is None else min(mark.score, points)) + mark.extra_credit


def _log(records: Records, changes: list[Change]) -> None:
    for change in changes:
        with (records.folder / "changed_scores.csv").open("a", encoding="utf-8-sig", newline="") as log:
            rows = [] if log.tell() else [["time", "student", "before", "after", "items"]]
            row = [f"{datetime.now():%Y-%m-%d %H:%M}", as_text(change.student), change.before, change.after]
            csv.writer(log).writerows([*rows, [*row, as_text(" ".join(change.items))]])
