"""Brightspace: names in a download, the grade export, and names of feedback files."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache

from babel.dates import get_month_names

from nnlm_course.lms.grade_sheet import NUMBER, Found, GradeSheet, StudentRow, choose_column, one_person
from nnlm_course.lms.identity import Identity, Upload, composed, id_key, name_words, numbered_identity
from nnlm_course.lms.sheet import Row
from nnlm_lab.errors import KitError

_NAME = re.compile(
    r"(?P<id>[0-9]+)-(?P<folder>[0-9]+) - (?:(?P<org>[^\s0-9]*[0-9]\S*) - )?(?P<name>.+?) ?- "
    r"(?P<time>(?:(?!- ).)*?20[0-9]{2}.+?)(?: ?- (?P<file>.+))?"
)
_TIME = re.compile(
    r"(?P<date>.+)\s(?P<hour>[0-9]{1,2})[h:._ ]*(?P<minute>[0-9]{2})\s*(?:(?P<half>[ap])\W*m\W*)?"
)
_COLUMN = (
    r"(?P<title>.+?)(?P<id>)(?: Points Grade)? *"
    rf"(?:<\w+ [^:<>]+: ?(?P<points>{NUMBER.pattern}).*>|(?<=Points Grade))"
)
_LANGUAGES = ["en", "cy", "da", "de", "es", "fr", "it", "nb", "nl", "pt", "sv", "tr"]


def read_name(name: str) -> Upload | None:
    if not (match := _NAME.fullmatch(name)):
        return None
    student = numbered_identity("brightspace", match["name"], match["id"], match["folder"])
    student = replace(student, other_ids=(match["org"],) if match["org"] else ())
    time = read_time(match["time"])
    doubt = "" if time else "has a time that cannot be read, so it was not told apart from other attempts"
    return Upload(student, match["file"] or "", time, doubt=doubt)


def read_time(text: str) -> datetime | None:
    """Such as `Mar 29, 2026 1205 PM`, `29 mars 2026 905` or `2026年3月29日 1205`."""
    if not (match := _TIME.fullmatch(composed(text).lower())):
        return None
    hour = int(match["hour"]) % 12 + 12 * (match["half"] == "p") if match["half"] else int(match["hour"])
    numbers = [int(number) for number in re.findall("[0-9]{1,4}", match["date"])]
    months = [_months()[word] for word in re.findall(r"[^\W\d]+", match["date"]) if word in _months()]
    with suppress(ValueError):
        year, month, day = (max(numbers), months[-1], min(numbers)) if months else numbers
        return datetime(year, month, day, hour, int(match["minute"]))
    return None


@cache
def _months() -> dict[str, int]:
    return {
        spelling: number
        for language in reversed(_LANGUAGES)
        for names in (
            get_month_names("wide", locale=language),
            get_month_names("abbreviated", locale=language),
        )
        for number, name in names.items()
        for spelling in (name.lower().rstrip("."), name.lower()[:3])
    }


def read_grades(header: Row, rows: list[Row], assignment: str, wanted: str | None) -> GradeSheet | None:
    columns = header.matching(_COLUMN)
    if not columns and header.find("end of line indicator") is None:
        return None
    column = choose_column(header, columns, assignment, wanted)
    people = [row for row in rows if row[0] or row[1]]
    # In any language, ids start with # and the last and first names follow them.
    leading = range(min(columns))
    plain = [i for i in leading if not any(row[i].startswith("#") or "@" in row[i] for row in people)]
    titled = [header.find("last name"), header.find("first name")]
    is_english = header.find("username", "orgdefinedid", "org defined id") is not None
    names = [i for i in titled if i is not None] or ([] if is_english else plain[:2])
    logins = [*header.matching("(?i)username|org ?defined ?id"), *(i for i in leading if i not in plain)]
    students = []
    for row in people:
        if ids := [id for cell in row.filled(logins) if (id := cell.removeprefix("#"))]:
            name, points = ", ".join(row[i] for i in names), columns[column]["points"] or ""
            students.append(StudentRow(row, ids[0], name, ids[1:], points))
    return GradeSheet("brightspace", header, column, students)


def find_rows(students: list[Identity], sheet: GradeSheet) -> list[Found]:
    """By the id in front of the name, if the sheet has those. Or else by a name that nobody shares."""
    logins = sheet.by(lambda line: line.person.id_keys)
    org_ids = [(*student.other_ids, *student.name.split(" - ")[:-1], "")[0] for student in students]
    by_id = [logins[id_key(id)] for id in org_ids]
    if not any(by_id) and not any(line.name for line in sheet.students):
        raise KitError("This Brightspace sheet has no names. Export it with Last Name and First Name.")
    names = [name_words(student.name) for student in students]
    orders = [
        sheet.by(lambda line: [name_words(" ".join(line.name.split(", ", 1)[::-1]))]),
        sheet.by(lambda line: [name_words(line.name)]),
    ]
    rows = max(orders, key=lambda rows: sum(name in rows for name in names))
    found = []
    for name, org_id, lines in zip(names, org_ids, by_id, strict=True):
        if org_id and any(by_id):
            found.append(one_person(lines))
        elif names.count(name) == 1:
            found.append(one_person(rows[name]))
        else:
            found.append(Found(doubt="sharing a name with another student"))
    return found


def feedback_name(student: Identity) -> str:
    if not student.attachment:
        return f"{student.id}.html"
    return f"{student.lms_id}-{student.attachment} - {student.name_as_word} - feedback.html"
