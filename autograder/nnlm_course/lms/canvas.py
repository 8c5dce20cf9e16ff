"""Canvas: names in a download, the gradebook export, and names of feedback files."""

import re
import unicodedata
from dataclasses import replace
from pathlib import PurePosixPath

from nnlm_course.lms.grade_sheet import Found, GradeSheet, StudentRow, choose_column, one_person
from nnlm_course.lms.identity import Identity, Upload, ascii_only, id_key, numbered_identity, safe_id
from nnlm_course.lms.people import Person
from nnlm_course.lms.sheet import Row

_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?anon_(?P<id>[0-9A-Za-z]+)_(?:(?P<attachment>[0-9]+)_)?(?P<file>(?(attachment).+|(?:text|link)\.html))"
)
_IDS = re.compile(
    r"(?P<late>_LATE)?_(?P<id>[0-9]+)(?=_(?:(?P<attachment>[0-9]+)_(?P<file>.+)|(?P<page>(?:text|link)\.html)$))"
)
_QUIZ = re.compile(r"(?P<id>[1-9][0-9]*)_question_[0-9]+_(?P<attachment>[0-9]+)_(?P<file>.+)")
_DATE = re.compile(r"_20[0-9]{2}_[01][0-9]_[0-3][0-9](?![0-9])")
_UPLOADED_AGAIN = re.compile(r"-[0-9]+(?=\.py$)")  # With Canvas's -1, a module could not be imported.
FEEDBACK_TYPES = (".html", ".ipynb", ".zip")


def read_names(names: list[str]) -> dict[str, Upload]:
    readings = {name: found for name in names if (found := _readings(name))}
    # Canvas counts all uploads in one series. A page of typed text has no number.
    digits = {0} | {len(one.student.attachment) for one, *others in readings.values() if not others}
    uploads = {}
    for name, found in readings.items():
        upload, *others = [each for each in found if len(each.student.attachment) in digits] or found
        # Many people's names end in a short number, so it must not bring their files together.
        upload = others[0] if others and len(upload.student.lms_id) < 3 else upload
        student, kind = upload.student, PurePosixPath(upload.file).suffix.lower()
        other_ids = tuple(each.student.lms_id for each in found if each is not upload)
        doubt = f"may name Canvas's user {' or '.join((student.lms_id, *other_ids))}" if other_ids else ""
        student = replace(student, other_ids=student.other_ids + other_ids, attachment_type=kind)
        uploads[name] = replace(
            upload, student=student, file=_UPLOADED_AGAIN.sub("", upload.file), doubt=doubt
        )
    return uploads


def _readings(name: str) -> list[Upload]:
    """In ann_7_4711_90210_a.ipynb, the student's name ends in a number, or the file's starts with one."""
    if match := _ANONYMOUS.fullmatch(name):
        alias = f"anon_{match['id']}"
        student = Identity(safe_id(alias), alias, "canvas", alias, match["attachment"] or "")
        return [Upload(student, match["file"], late=bool(match["late"]))]
    dates = [range(*date.span()) for date in _DATE.finditer(name)]
    found = [m for m in _IDS.finditer(name) if not any(m.start() in date for date in dates)]
    if (quiz := _QUIZ.search(name)) and (not found or quiz.start() < found[0].start()):
        # A quiz joins the id to the name, which may end in digits of its own.
        student = numbered_identity("canvas", name[: quiz.start()], quiz["id"], quiz["attachment"])
        shorter = tuple(quiz["id"][start:] for start in range(1, len(quiz["id"])))
        return [Upload(replace(student, other_ids=shorter), quiz["file"])]
    # The number in front of 2_forward.ipynb is too short for an attachment's.
    second = [m for m in found[1:2] if m.start() == found[0].end() and len(m["attachment"] or "...") > 2]
    return [
        Upload(
            numbered_identity("canvas", name[: match.start()], match["id"], match["attachment"] or ""),
            match["file"] or match["page"],
            late=bool(match["late"]),
        )
        for match in found[:1] + [m for m in second if not found[0]["late"]]
    ]


def read_grades(header: Row, rows: list[Row], assignment: str, wanted: str | None) -> GradeSheet | None:
    ids = header.find("id")
    if ids is None or header.find("student", "lastname", "section") is None:
        return None
    # Totals have no id, and a title such as "Final Score (2026)" only looks as if it had.
    points = next((row for row in rows[:3] if row[0] and not row[ids]), Row(0, []))
    columns = header.matching(r"(?s)(?P<title>.*)\((?P<id>[0-9]+)\)")
    columns = {i: match for i, match in columns.items() if not points[i].startswith("(")}
    column = choose_column(header, columns, assignment, wanted)
    logins = header.matching("(?i)sis .*")
    names = header.matching("(?i)student") or range(ids)
    students = [
        StudentRow(row, row[ids], ", ".join(row.filled(names)), row.filled(logins), points[column])
        for row in rows
        if row[ids]
    ]
    return GradeSheet("canvas", header, column, students)


def find_rows(students: list[Identity], sheet: GradeSheet) -> list[Found]:
    """By the user id. Where a file's name holds several that could be it, the student's name decides."""
    by_id = sheet.by_id()
    possible = [
        [line for id in {*map(id_key, (s.lms_id, *s.other_ids))} for line in by_id[id]] for s in students
    ]
    named = [
        [line for line in lines if spells(s, line.name, line.lms_id)]
        for s, lines in zip(students, possible, strict=True)
    ]
    found = []
    for student, lines, same_name in zip(students, possible, named, strict=True):
        # If no name agrees, the sheet writes names in another way, and they tell nothing.
        if student.other_ids and lines and not same_name and any(named):
            found.append(Found(doubt="with an unclear id, and a name that its row does not have"))
        else:
            found.append(one_person(same_name or lines))
    return found


def spells(student: Identity, name: str, id: str) -> bool:
    """Whether the name of the student's file starts with this name and user id."""
    parts = [student.name, student.lms_id, student.attachment]
    starts = {ascii_only("".join(parts[:count])) for count in (1, 2, 3)}
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return any(ascii_only(each + id_key(id)) in starts for each in {name, plain, *Person((), name).name_keys})


def is_anonymous(student: Identity) -> bool:
    return student.lms == "canvas" and student.lms_id.startswith("anon_")


def feedback_name(student: Identity) -> str:
    """Canvas gives feedback the name of the student's attachment, so it opens only if it is of that type."""
    owner = student.lms_id if is_anonymous(student) else f"{student.name_as_word}_{student.lms_id}"
    opens = student.attachment and student.attachment_type in FEEDBACK_TYPES
    return f"{owner}_{student.attachment}_feedback{student.attachment_type}" if opens else ""
