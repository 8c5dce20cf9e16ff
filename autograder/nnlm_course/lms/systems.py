"""Finding out which LMS made a name or a sheet, and leaving the rest to that system's module."""

from nnlm_course.lms import blackboard, brightspace, canvas, exchange, moodle
from nnlm_course.lms.archives import Entry
from nnlm_course.lms.grade_sheet import Found, GradeSheet, one_person
from nnlm_course.lms.identity import Identity, Upload, id_key
from nnlm_course.lms.people import Person, find_people
from nnlm_course.lms.sheet import Sheet
from nnlm_lab.errors import KitError

_SYSTEMS = {"brightspace": brightspace, "blackboard": blackboard, "canvas": canvas, "moodle": moodle}


def read_names(files: list[Entry], folders: list[str], encoding: str | None) -> dict[str, Upload]:
    """What the names at the top of a download say, for those that some system gave."""
    names = [file.parts[0] for file in files]
    by_canvas, by_blackboard = canvas.read_names(names), blackboard.read_names(files, encoding)
    if 2 * len(by_blackboard) <= len(by_canvas):  # A student on Canvas has put a time in a file's name.
        by_blackboard = {n: each for n, each in by_blackboard.items() if n not in by_canvas}
    uploads = (
        by_canvas | by_blackboard | {name: each for name in folders if (each := exchange.read_name(name))}
    )
    return uploads | {name: each for name in names + folders if (each := _marked_name(name))}


def lms_owner(name: str) -> str | None:
    """Whose file this is, if some system has named it."""
    upload = _marked_name(name) or exchange.read_name(name)
    if not upload and (match := blackboard.NAME.fullmatch(name)):
        return match["prefix"]
    upload = upload or (canvas.read_names([name]).get(name) if "." in name else None)
    return upload.student.id if upload else None


def _marked_name(name: str) -> Upload | None:
    """These two systems mark their names so clearly that a student's own file name cannot mislead."""
    return brightspace.read_name(name) or moodle.read_name(name)


def read_grades(sheet: Sheet, assignment: str, column: str | None) -> GradeSheet:
    for header, rows in sheet.headers():
        for system in _SYSTEMS.values():
            if grades := system.read_grades(header, rows, assignment, column):
                return grades
    raise KitError(
        f"{sheet.name} is not a grade sheet that the kit knows. Give Canvas's gradebook export (with a "
        "column ID), Moodle's grading worksheet (with cells such as 'Participant 123'), Blackboard's "
        "Grade Center download (with a header such as 'Title [Total Pts: 10] |664617') or Brightspace's "
        "grade export (with a header such as 'Title Points Grade <Numeric MaxPoints:10>'). "
        f"It was read as {sheet.encoding}; --encoding names another."
    )


def find_rows(students: list[Identity], sheet: GradeSheet) -> dict[Identity, Found]:
    """Each student's row. Work from another system, or from a folder, must be named by an id or a login."""
    logins = sheet.by(lambda line: line.person.id_keys)
    found = {student: one_person(logins[id_key(student.id)]) for student in students}
    if own := [student for student in students if student.lms == sheet.lms and not student.from_roster]:
        found.update(zip(own, _SYSTEMS[sheet.lms].find_rows(own, sheet), strict=True))
    members = [student for student in students if student.from_roster]
    people = [Person(each.other_ids, each.name) for each in members]
    for member, places in zip(
        members, find_people(people, [line.person for line in sheet.students]), strict=True
    ):
        found[member] = one_person([sheet.students[place] for place in places])
    return found


def feedback_name(student: Identity) -> str:
    """The name under which the student's LMS takes feedback back. Empty if it can take none that opens."""
    has_upload = student.lms not in ("", "blackboard")
    return _SYSTEMS[student.lms].feedback_name(student) if has_upload else f"{student.id}.html"
