"""Writing marking sheets, and reading them back. Each function returns what to tell the instructor."""

import itertools
import random
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nnlm_course.course.folder import Course
from nnlm_course.formgrader.current_scores import load_results
from nnlm_course.formgrader.gradebook import Gradebook, connect
from nnlm_course.grading.records import Records
from nnlm_course.grading.results import ClassResults
from nnlm_course.lms.workbook import SUFFIXES
from nnlm_course.marking.decide import decide
from nnlm_course.marking.ledger import GIVEN, ROWS, GivenMark, SheetRow
from nnlm_course.marking.sheets import read_entries, sheet_bytes, wording
from nnlm_course.marking.showing import cells_of, fits_a_cell, page_of, shortened
from nnlm_course.marking.tasks import Row, current_tasks, rows_of, share_out
from nnlm_course.reports.pages import results_folder
from nnlm_course.reports.wording import who
from nnlm_course.term.export import graded_results, listed
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically


@dataclass(frozen=True)
class Sharing:
    """How to share the marking. `by` is "question" or "student", and `kind` is "xlsx" or "csv"."""

    markers: Sequence[str]
    by: str
    anonymous: bool
    marked_too: bool
    kind: str
    out: Path | None


def write_sheets(course: Course, assignment: str, sharing: Sharing) -> list[str]:
    results, records = graded_results(course, assignment, teams=False), Records(course, assignment)
    paths = _new_paths(sharing, results_folder(course, assignment))
    rows = rows_of(current_tasks(results, only_due=not sharing.marked_too), results)
    remarks = {
        "Left out, as the work needs review": [who(s.student) for s in results.students.values() if s.reasons]
    }
    if sharing.anonymous:
        named = [row for row in rows if _names_a_file(row, results)]
        remarks["Left out, to be marked in Formgrader, as the student's files may give the name away"] = [
            f"{who(results.students[row[0].students[0]].student)}, {', '.join(task.item for task in row)}"
            for row in named
        ]
        rows = [row for row in rows if row not in named]
    if not rows:
        return [f"No written answer of {assignment} is left for a sheet.", *listed(remarks)]
    given_out, labels = records.read_entries(ROWS, SheetRow), _labels(results, sharing.anonymous)
    asked, order = course.assignment(assignment), {item.name: n for n, item in enumerate(results.items)}
    files, lines, step = {}, [], 1 if sharing.by == "question" else -1  # Rows are sorted by that first.
    for marker, share in share_out(rows, sharing.markers, sharing.by).items():
        table, too_large, page = [], [], paths[marker].with_suffix(".html")
        for row in sorted(share, key=lambda row: (order[row[0].item], labels[row[0].students[0]])[::step]):
            cells, key = cells_of(row, results, asked, labels), f"k{secrets.token_hex(6)}"
            if not fits_a_cell(answer := cells["Answer"]):
                too_large.append((key, answer, results.students[row[0].students[0]].all_files))
                cells["Answer"] = shortened(answer, page.name, key)
            given_out += [SheetRow(key, marker, task, wording(cells["Answer"])) for task in row]
            table.append(cells | {"Marker": marker, "Key": key})
        if table:
            files[paths[marker]] = sheet_bytes(table, sharing.kind)
            lines.append(f"Wrote {paths[marker]}. Answers to mark: {len(table)}.")
        else:
            lines.append(f"{marker} gets no sheet, as there are fewer {sharing.by}s to mark than markers.")
        if too_large:
            files[page] = page_of(too_large)
            lines.append(
                f"  Send {page.name} with it. It shows the answers with pictures, and very long ones."
            )
    records.save_list(ROWS, given_out)
    for path, content in files.items():
        write_atomically(path, content)
    return [*lines, f"When they come back, run: nnlm marks {assignment} --read SHEET...", *listed(remarks)]


def read_sheets(
    course: Course, assignment: str, paths: Sequence[Path], reason: str, encoding: str | None
) -> tuple[list[str], bool]:
    """Also returns whether every mark was taken. `reason` is for each change that has none of its own."""
    entries = [entry for path in _sheets_in(paths) for entry in read_entries(path, encoding)]
    entries = [replace(entry, reason=entry.reason or reason) for entry in entries]
    records = Records(course, assignment)
    rows, history = records.read_entries(ROWS, SheetRow), records.read_entries(GIVEN, GivenMark)
    with connect(course) as db:
        book = Gradebook(db, assignment)
        graded_results(course, assignment)  # It writes to the gradebook, so it comes before the hold.
        book.hold()
        results = load_results(course, assignment, teams=False)
        decision = decide(entries, rows, current_tasks(results), results, history)
        if decision.given:
            book.give(decision.marks)
            records.save_list(GIVEN, history + decision.given)
            db.commit()
    remarks = {f"Not entered. {cause}": places for cause, places in decision.doubts.items()}
    remarks["Changed"] = [_described(each, results) for each in decision.given if each.changes]
    remarks["Read before and changed since, so left as they are"] = decision.overruled
    due = sum(len(each.to_mark) for each in load_results(course, assignment, teams=False).students.values())
    summary = f"Marks entered: {len(decision.marks)}. There already: {decision.unchanged}. Still due: {due}."
    last = ["", f"Run `nnlm export {assignment}` for the new scores and feedback."] if decision.marks else []
    return [summary, *listed(remarks), *last], not decision.doubts


def marks_history(course: Course, assignment: str) -> list[str]:
    """Formgrader notes neither who nor when, so a mark is its own if no sheet gave it."""
    results = graded_results(course, assignment, teams=False)
    given = Records(course, assignment).read_entries(GIVEN, GivenMark)
    last, others = {(each.student, each.item): each.mark for each in given}, []
    for id, result in results.students.items():
        for name, mark in ((name, each.mark) for name, each in result.items.items()):
            label, before = f"{who(result.student)}, {name}", last.get((id, name))
            if mark.score != before:
                score = "no mark" if mark.score is None else f"{mark.score:g}"
                others.append(f"{label}: {score}" + ("" if before is None else f", in place of {before:g}"))
            if mark.extra_credit:
                others.append(f"{label}: {mark.extra_credit:g} extra credit")
    sheets = [f"{each.time}  {_described(each, results)}  [{each.place}]" for each in given]
    return listed({"Marks from sheets": sheets, "Marks from Formgrader": others})[1:] or [
        "No mark was given."
    ]


def _names_a_file(row: Row, results: ClassResults) -> bool:
    result = results.students[row[0].students[0]]
    return any(name in result.items[row[0].item].answer for name in result.documents)


def _new_paths(sharing: Sharing, results: Path) -> dict[str, Path]:
    """A sheet may have been filled in where it was written, so none is ever replaced."""
    for marker in sharing.markers:
        if not re.fullmatch(r"\w[\w .'-]{0,60}", marker):
            raise KitError(
                f"{marker!r} cannot be the name of a marker's file. Use letters, digits and spaces."
            )
    if len({marker.casefold() for marker in sharing.markers}) < len(sharing.markers):
        raise KitError("A marker is named twice.")
    numbered = (results / f"marking-{number}" for number in itertools.count(1))
    folder = sharing.out or next(folder for folder in numbered if not folder.exists())
    paths = {marker: folder / f"{marker}.{sharing.kind}" for marker in sharing.markers}
    if taken := [path for p in paths.values() for path in (p, p.with_suffix(".html")) if path.exists()]:
        raise KitError(f"{taken[0]} exists, and may hold marks. Name another folder with --out.")
    return paths


def _sheets_in(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for its sheets, without the lock files that Excel and LibreOffice leave."""
    found = []
    for path in paths:
        inside = [each for each in sorted(path.glob("[!.~]*")) if each.suffix.lower() in SUFFIXES]
        if path.is_dir() and not inside:
            raise KitError(f"{path} holds no sheet ({', '.join(SUFFIXES)}).")
        found += inside or [path]
    return list(dict.fromkeys(found))


def _labels(results: ClassResults, anonymous: bool) -> dict[str, str]:
    """What a sheet calls each student. Numbers are drawn anew each time, and the order follows them."""
    if not anonymous:
        return {id: who(result.student) for id, result in results.students.items()}
    ids = random.sample(list(results.students), len(results.students))
    return {id: f"student {number:0{len(str(len(ids)))}}" for number, id in enumerate(ids, 1)}


def _described(given: GivenMark, results: ClassResults) -> str:
    result = results.students.get(given.student)
    student = who(result.student) if result else given.student
    text = f"{student}, {given.item}: {given.mark:g} from {given.marker}"
    if given.before not in (None, given.mark):
        text += f", in place of {given.before:g}"
    if given.replaced_comment:
        text += f', in place of the comment "{given.replaced_comment}"'
    return text + (f". Reason: {given.reason}" if given.changes and given.reason else "")
