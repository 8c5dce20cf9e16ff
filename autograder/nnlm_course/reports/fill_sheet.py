"""Putting the scores into the sheet that the instructor downloaded."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from nnlm_course.grading.results import ClassResults, StudentResult
from nnlm_course.grading.teams import is_named_after
from nnlm_course.lms.grade_sheet import NUMBER, Found, GradeSheet, StudentRow
from nnlm_course.lms.sheet import Sheet
from nnlm_course.lms.systems import find_rows
from nnlm_course.reports.wording import late_heading, lateness, points, still_to_mark, who, withheld
from nnlm_lab.errors import KitError

# What the systems write, in English, where there is no mark yet.
_NO_MARK = re.compile(r"-?|needs (grading|marking).*|in progress", re.IGNORECASE)
_NOT_TO_BE_MARKED = re.compile(r"ex|excused|exempt|n/a", re.IGNORECASE)
_DECIMAL = re.compile(r"[0-9]+([.,])[0-9]{1,2}|[0-9]+([.,])[0-9]{4,}")


@dataclass
class Outcome:
    filled: int = 0
    remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # Names by heading.


def fill(
    sheet: Sheet, grades: GradeSheet, results: ClassResults, out_of: float | None, replace_marks: bool
) -> Outcome:
    if not results.max_score:
        raise KitError(f"{results.assignment} carries no points, so there is nothing to scale.")
    outcome = Outcome()
    owners = _match(grades, results, outcome)
    removed = {e.row.number for rows in find_rows(list(results.removed), grades).values() for e in rows.lines}
    decimal_mark = _decimal_mark(sheet, grades)
    for line in grades.students:
        found = owners.get(line.row.number, [])
        present = line.row[grades.column]
        label = f"{line.name} ({line.lms_id})"
        if not found:
            heading = "removed from the class" if line.row.number in removed else "no submission"
        elif len(found) > 1:
            ids = ", ".join(result.student.id for result in found)
            heading, label = "several submissions", f"{label}: {ids}"
        elif reason := withheld(found[0]):
            heading, label = reason, label + still_to_mark(found[0])
            label += "" if _NO_MARK.fullmatch(present) else f": still {present}"
        elif _NOT_TO_BE_MARKED.fullmatch(present):
            heading = "excused or not assigned"
        else:
            possible = out_of or _points_possible(line, grades)
            mark = round((found[0].score or 0.0) * possible / results.max_score, 2)
            if replace_marks or _NO_MARK.fullmatch(present) or _number(present) == mark:
                if _number(present) != mark:
                    sheet.put(line.row, grades.column, points(mark).replace(".", decimal_mark))
                outcome.filled += 1
                _remark_on(found[0], label, outcome)
                for what, words in line.remarks:
                    outcome.remarks[f"Filled in, but {what}"].append(f"{label}: {words}")
                continue
            heading = "another mark is there (--replace-marks replaces it)"
            label = f"{label}: {present}, not {points(mark)}"
        outcome.remarks[f"Left as they were, {heading}"].append(label)
    return outcome


def _remark_on(result: StudentResult, label: str, outcome: Outcome) -> None:
    if result.missing:
        outcome.remarks["Filled in, but whole notebooks are missing"].append(
            f"{label}: {', '.join(result.missing)}"
        )
    if late := lateness(result):
        outcome.remarks[late_heading(result)].append(f"{label}: {late}")


def _match(grades: GradeSheet, results: ClassResults, outcome: Outcome) -> dict[int, list[StudentResult]]:
    """The submissions for each row, by its number."""
    found = find_rows([result.student for result in results.students.values()], grades)
    owners: dict[int, dict[object, StudentResult]] = defaultdict(dict)
    for result in results.students.values():
        rows = found[result.student]
        for line in rows.lines:
            # A group's submission and the roster may both lead to a member's row.
            owners[line.row.number][result.handed_in_by or result.student.id, result.reasons] = result
        if not rows.lines and not (result.team and is_named_after(result.student, result.team)):
            outcome.remarks[f"Not filled in, {rows.doubt}"].append(who(result.student))
    if all(rows == Found() for rows in found.values()):
        systems = sorted({result.student.lms.title() or "folders" for result in results.students.values()})
        raise KitError(
            f"No graded student is in this {grades.lms.title()} sheet. The work came from "
            f"{' and '.join(systems)}. Give the sheet of the same course and assignment, "
            "and name each folder by an id or login in it. If names have come out wrong, give --encoding."
        )
    return {number: list(own.values()) for number, own in owners.items()}


def _points_possible(line: StudentRow, grades: GradeSheet) -> float:
    possible = _number(line.points_possible)
    if not possible:
        found = f"gives {line.points_possible!r} as" if line.points_possible else "does not give"
        raise KitError(
            f"The sheet {found} the points possible for {grades.header[grades.column]!r}, which is no clear "
            "number above 0. State them with --out-of."
        )
    return possible


def _number(text: str) -> float | None:
    """None for 1,000 and 1.000, which are a thousand in one country and one in the next."""
    if not NUMBER.fullmatch(text) or re.fullmatch(r"[1-9][0-9]{0,2}([.,][0-9]{3})+", text):
        return None
    *whole, fraction = re.split("[.,]", text)
    return float(f"{''.join(whole)}.{fraction}" if whole else fraction)


def _decimal_mark(sheet: Sheet, grades: GradeSheet) -> str:
    """That of the nearest number with one. Sheets use semicolons where the comma is taken."""
    nearest = [cell for line in grades.students for cell in (line.row[grades.column], line.points_possible)]
    for cells in (nearest, (cell for line in grades.students for cell in line.row.values[grades.column :])):
        for cell in cells:
            if match := _DECIMAL.fullmatch(cell):
                return match[1] or match[2]
    return "," if sheet.delimiter == ";" else "."
