"""Moodle: names in a download, the offline grading worksheet, and names of feedback files."""

import re
from statistics import mode

from nnlm_course.lms.grade_sheet import NUMBER, Found, GradeSheet, StudentRow, choose_column, one_person
from nnlm_course.lms.identity import (
    Identity,
    Upload,
    composed,
    id_key,
    name_words,
    numbered_identity,
    share_a_word,
)
from nnlm_course.lms.sheet import Row
from nnlm_lab.errors import KitError

# The default group has no number.
_NAME = re.compile(r"(?P<name>.*?)(?:_(?P<id>[0-9]+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_PARTICIPANT = re.compile(r"[^\W\d][^0-9@]*([0-9]+)")
_STATES = {
    "Draft|Reopened|No submission": "Moodle has only a draft, or no submission",
    r"Submitted for grading.*\blate\b": "late in Moodle, to which the penalty is left",
    "No$": "locked in Moodle, which will not take the mark",
    "Submitted for grading|Yes$": "",
}


def read_name(name: str) -> Upload | None:
    match = _NAME.fullmatch(name)
    return match and Upload(
        numbered_identity("moodle", match["name"], match["id"] or ""), match["file"] or ""
    )


def read_grades(header: Row, rows: list[Row], assignment: str, wanted: str | None) -> GradeSheet | None:
    ids = header.find("identifier") or 0
    people = [(row, match[1]) for row in rows if (match := _PARTICIPANT.fullmatch(row[ids]))]
    is_header = len(header.values) >= 4 and all(header.values[:3]) and not _PARTICIPANT.fullmatch(header[ids])
    if not people or not is_header:
        return None
    maximum = header.find("maximum grade")
    if maximum is None and header.find("scale") is None:
        # In any language, the maximum is the last column with one number for all, and follows the grade.
        columns = {i: {row[i] for row, _ in people} for i in range(2, len(header.values) - 1)}
        same = [i for i, cells in columns.items() if len(cells) == 1 and NUMBER.fullmatch(min(cells))]
        maximum = max(same, default=None)
    if maximum is None and header.find("identifier") is None:
        return None
    if wanted:
        column = choose_column(header, header.matching("(?P<title>.+)(?P<id>)"), assignment, wanted)
    elif maximum is None:
        raise KitError("This Moodle worksheet has no maximum grade. In Moodle, set the grade type to Point.")
    else:
        column = header.find("grade") or maximum - 1
    name = header.find("full name") or ids + 1
    # Between the name and the status, Moodle puts the site's choice of e-mail, user name and id number.
    worded = (i for i in range(name + 1, column) if any(re.search("[^!-~]", row[i]) for row, _ in people))
    status = header.find("status") or next(worded, column)
    # The state of the marking workflow may come between the maximum and the lock.
    after = range(column + 2, column + 4)
    locks = header.matching("(?i)grade can be changed") or [
        i for i in after if header.find("identifier") is None and len({row[i] for row, _ in people}) == 2
    ]
    usual = {i: mode(row[i] for row, _ in people) for i in {status, *locks} - {column}}
    students = []
    for row, number in people:
        logins = [cell for cell in row.filled(range(name + 1, status)) if " " not in cell]
        remarks = tuple(
            (what, f"{header[i]}: {row[i]}") for i in usual if (what := _unusual(row[i], usual[i]))
        )
        students.append(StudentRow(row, number, row[name], logins, row[maximum] if maximum else "", remarks))
    return GradeSheet("moodle", header, column, students)


def _unusual(cell: str, usual: str) -> str:
    """In a language other than English, all that can be told is that a row differs from most."""
    for pattern, meaning in _STATES.items():
        if re.match(pattern, cell):
            return meaning
    return "" if cell == usual else "Moodle's row differs from most"


def find_rows(students: list[Identity], sheet: GradeSheet) -> list[Found]:
    """A group's number looks like a participant's. So a group is found by its name, and a person by both."""
    titled, by_id = sheet.header.find("group"), sheet.by_id()
    # In any language, only the marker's column can come between the group's and the grade's.
    columns = [titled] if titled else range(max(2, sheet.column - 2), sheet.column)
    groups = sheet.by(lambda line: [(column, _as_file_name(line.row[column])) for column in columns])

    def numbered(student: Identity) -> list[StudentRow]:
        return by_id[id_key(student.lms_id)]

    def is_person(student: Identity) -> bool:  # Before version 4.1, members were named "Group-Full Name".
        name = _as_file_name(student.name)
        return any(f"-{name}".endswith(f"-{_as_file_name(line.name)}") for line in numbered(student))

    teams = {
        student: (lines, {line.row[column] for line in lines})
        for student in students
        for column in columns
        if (lines := groups[column, _as_file_name(student.name)]) and (titled or not is_person(student))
    }
    found = []
    for student in students:
        lines = numbered(student)
        if student in teams:
            lines, spellings = teams[student]
            found.append(Found(lines) if len(spellings) == 1 else Found(doubt="matching several groups"))
        elif not lines or is_person(student) or (not (titled or teams) and _may_be(student, lines[0])):
            found.append(one_person(lines))
        else:
            found.append(Found(doubt="with a name that is neither a group's nor that participant's"))
    return found


def _may_be(student: Identity, line: StudentRow) -> bool:
    """A name may have changed in part. With anonymous marking, it is the word in front of the number."""
    label = re.sub("[0-9]", "", line.row[0])
    return share_a_word(student.name, line.name) or name_words(student.name) == name_words(label)


def _as_file_name(name: str) -> str:
    """Moodle drops these signs from the names in a download."""
    return " ".join(re.sub(r"""amp;|[&<>"`|':\\/]""", "", composed(name)).replace("_", " ").split())


def feedback_name(student: Identity) -> str:
    return f"{student.name_as_word}_{student.lms_id}_assignsubmission_file_feedback.html"
