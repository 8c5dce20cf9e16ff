"""The three exports. Each writes its file and returns what to tell the instructor."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from nnlm_course.course.folder import Course
from nnlm_course.grading.results import ClassResults
from nnlm_course.lms.sheet import read_sheet
from nnlm_course.lms.systems import read_grades
from nnlm_course.reports.fill_sheet import fill
from nnlm_course.reports.grades_csv import grades_csv
from nnlm_course.reports.pages import results_folder, write_pages
from nnlm_course.reports.save_export import save_export
from nnlm_course.reports.wording import (
    LEFT_OUT,
    change_text,
    deadline_remarks,
    late_heading,
    lateness,
    points,
    still_to_mark,
    who,
    withheld,
)
from nnlm_course.term.batch import renewed_results
from nnlm_lab.errors import KitError


@dataclass(frozen=True)
class Target:
    course: Course
    assignment: str
    out: Path | None
    force: bool

    def save(self, default_name: str, content: bytes) -> Path:
        path = self.out or results_folder(self.course, self.assignment) / default_name
        save_export(path, content, self.course.root / "results" / "exported.json", force=self.force)
        return path


def export_table(target: Target) -> list[str]:
    results = graded_results(target.course, target.assignment)
    path = target.save("grades.csv", grades_csv(results).encode(errors="replace"))
    remarks = defaultdict(list)
    for result in results.students.values():
        if reason := withheld(result):
            remarks[f"No final score, {reason}"].append(
                who(result.student) + (still_to_mark(result) or f": {' '.join(result.reasons)}")
            )
        elif late := lateness(result):
            remarks[late_heading(result)].append(f"{who(result.student)}: {late}")
    final = sum(not withheld(result) for result in results.students.values())
    summary = f"Wrote {path}, with final scores for {final} of {len(results.students)} students."
    return [summary, *listed(remarks), *_refresh_pages(target, results)]


def export_sheet(
    target: Target,
    source: Path,
    column: str | None,
    out_of: float | None,
    replace_marks: bool,
    encoding: str | None,
) -> list[str]:
    sheet = read_sheet(source, encoding)
    book = read_grades(sheet, target.assignment, column)
    results = graded_results(target.course, target.assignment)
    outcome = fill(sheet, book, _as_the_lms_names_them(results), out_of, replace_marks)
    path = target.save(f"{source.stem}-filled{source.suffix}", sheet.to_bytes())
    lines = [
        f"Wrote {path} for {book.lms.title()}, with {outcome.filled} of {len(book.students)} rows filled in "
        f"under {book.header[book.column]!r}."
    ]
    if not encoding and not sheet.encoding.startswith(("utf", "ascii")):
        lines.append(f"It was read as {sheet.encoding}. If the names below look wrong, give --encoding.")
    if book.lms == "moodle":
        lines.append("Upload it before the feedback files, or Moodle will skip its rows as out of date.")
    if book.header.number > 1:
        lines.append(
            f"Before you upload it, delete the rows above its header, which is row {book.header.number}."
        )
    return [*lines, *listed(outcome.remarks), *_refresh_pages(target, results)]


def export_autograder(target: Target) -> list[str]:
    from nnlm_course.reports.gradescope_zip import autograder_zip  # The other exports need no engine.

    items = target.course.items(target.assignment)
    path = target.save("gradescope.zip", autograder_zip(target.course, target.assignment))
    automatic = sum(item.points for item in items if item.kind != "written")
    by_hand = sum(item.points for item in items if item.kind == "written")
    return [
        f"Wrote {path}. It holds the solutions and the secret seed: upload it to Gradescope only.",
        f"Set the autograder's points to {points(automatic)}."
        + (f" Enable manual grading for the written questions, worth {points(by_hand)}." if by_hand else ""),
    ]


def graded_results(course: Course, assignment: str, *, teams: bool = True) -> ClassResults:
    results = renewed_results(course, assignment, teams=teams)
    if not results.students:
        raise KitError(f"Nobody has been graded yet. Run `nnlm grade {assignment} SUBMISSIONS` first.")
    return results


def listed(remarks: dict[str, list[str]]) -> list[str]:
    lines = []
    for heading, names in sorted(pair for pair in remarks.items() if pair[1]):
        # A student's name must not send control codes to the terminal.
        shown = ("".join(char if char.isprintable() else " " for char in name) for name in names)
        lines += ["", f"{heading}: {len(names)}", *(f"  {name}" for name in shown)]
    return lines


def _as_the_lms_names_them(results: ClassResults) -> ClassResults:
    """A row may be found by the name in the download, which one entered in Formgrader must not hide."""
    renamed = {
        id: replace(each, student=replace(each.student, name=each.lms_name))
        for id, each in results.students.items()
        if each.lms_name and each.student.lms
    }
    return replace(results, students=results.students | renamed)


def _refresh_pages(target: Target, results: ClassResults) -> list[str]:
    reports = write_pages(results, results_folder(target.course, target.assignment))
    remarks = {
        "Changed since the last `nnlm grade`": [*map(change_text, results.changes)],
        "About the deadline": deadline_remarks(results),
        LEFT_OUT: [*map(who, reports.left_out)],
    }
    lines = ["", f"Class report: {reports.report}", f"Feedback for the LMS: {reports.feedback_zip}"]
    return [*listed(remarks), *lines]
