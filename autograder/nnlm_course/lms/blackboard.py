"""Blackboard Original: names and receipts in a download, and the Grade Center's sheet."""

import re
from contextlib import suppress
from datetime import datetime
from os.path import commonprefix

from nnlm_course.decoding import decode
from nnlm_course.lms.archives import Entry
from nnlm_course.lms.grade_sheet import NUMBER, Found, GradeSheet, StudentRow, choose_column, one_person
from nnlm_course.lms.identity import Identity, Upload, composed, id_key, safe_id
from nnlm_course.lms.sheet import Row
from nnlm_lab.errors import KitError

# The word before the time is "attempt", in the language of whoever made the download.
NAME = re.compile(
    r"(?P<prefix>.+?)_[^_0-9]+_(?P<time>[0-9]{4}(?:-[0-9]{2}){5})(?:_(?P<file>.+)|(?P<receipt>\.txt))"
)
TYPED_FILE = "Submission Field.txt"
_RECEIPT_NAME = re.compile(r"[^:：]*[:：](?P<name>.*)[(（](?P<user>[^()（）]+)[)）]\s*")
_RECEIPT_BYTES = 1_000_000
_HEADER = re.compile(r"(?:(?!Submission Field|Comments)[^:：\n]*[:：] *\S.*(?:\n|$)){0,4}")
# All other text counts as typed, so a receipt in another language is read by a marker.
_NOT_TYPED = re.compile(
    r"(Submission Field|Comments|Files):|(Original filename|Filename): .*|No files were attached[^.]*\.?"
    r"|There (is no student submission text data|are no student comments)( for this assignment)?\.?|"
)


def read_names(files: list[Entry], encoding: str | None) -> dict[str, Upload]:
    """Titles and user names may both hold underscores, so the receipts say where one ends."""
    matches = [(file, match) for file in files if (match := NAME.fullmatch(file.parts[0]))]
    receipts = {file.path: _read_receipt(file, encoding) for file, match in matches if match["receipt"]}
    people = {}
    for file, match in matches:
        person = _RECEIPT_NAME.fullmatch((receipts.get(file.path) or "").partition("\n")[0][:500])
        if person and match["prefix"].endswith(f"_{person['user']}"):
            people[match["prefix"]] = person["name"].strip(), person["user"]
    titles = [prefix.removesuffix(user) for prefix, (_, user) in people.items()]
    prefixes = {match["prefix"] for _, match in matches}
    title = "".join(commonprefix(titles or list(prefixes)).rpartition("_")[:2])
    uploads = {}
    for file, match in matches:
        name, user = people.get(match["prefix"], ("", match["prefix"].removeprefix(title)))
        # With no receipt, what all the names start with may include a part of the user names.
        longer = [] if titles else [composed(title[at.end() :] + user) for at in re.finditer("_(?=.)", title)]
        user, filed_as = composed(user), composed(match["prefix"].split("_", 1)[-1])
        label = filed_as if longer and len(prefixes) == 1 else user
        student = Identity(
            safe_id(label), composed(name or label), "blackboard", user, "", tuple(longer), filed_as=filed_as
        )
        doubt = f"has no receipt, so the user name may be {' or '.join([*longer, user])}" if longer else ""
        with suppress(ValueError):
            time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
            typed = _typed(receipts.get(file.path))
            uploads[file.parts[0]] = Upload(
                student, match["file"] or TYPED_FILE, time, typed=typed, doubt=doubt
            )
    return uploads


def _read_receipt(receipt: Entry, encoding: str | None) -> str | None:
    """Its first line is such as `Name: Student One (student_1)`."""
    with suppress(KitError):  # It then goes on as a file that the student added.
        return "\n".join(decode(receipt.read(_RECEIPT_BYTES), receipt.path, encoding)[0].splitlines())
    return None


def _typed(receipt: str | None) -> str | None:
    """The text of the submission field and of the comment box."""
    if receipt is None:
        return None
    lines = _HEADER.sub("", receipt, count=1).split("\n")
    return "\n".join(line for line in lines if not _NOT_TYPED.fullmatch(line.strip()))


def read_grades(header: Row, rows: list[Row], assignment: str, wanted: str | None) -> GradeSheet | None:
    columns = header.matching(r"(?P<title>[^|]*?)(?:\[(?P<points>[^\[\]]*)\] *)?\| *(?P<id>[0-9]+)")
    if not columns:
        return None
    user = header.find("username", "user name")
    if user is None:
        if min(columns) < 3:
            raise KitError("This Blackboard sheet has no column Username.")
        user = 2  # In every language it follows the last and first names.
    column = choose_column(header, columns, assignment, wanted)
    points = columns[column]["points"] or ""
    number = NUMBER.search(points)
    possible = "100" if "percent" in points.lower() else number[0] if number else ""
    logins = header.matching("(?i)student.id")
    students = [
        StudentRow(row, row[user], ", ".join(row.values[:user]), row.filled(logins), possible)
        for row in rows
        if row[user]
    ]
    return GradeSheet("blackboard", header, column, students)


def find_rows(students: list[Identity], sheet: GradeSheet) -> list[Found]:
    """With no receipts, the title ends at the underscore after which most user names are in the sheet."""
    by_id = sheet.by_id()

    def rows(student: Identity, cut: int) -> list[StudentRow]:
        return by_id[id_key(student.other_ids[cut] if cut < len(student.other_ids) else student.lms_id)]

    cuts = range(1 + max(len(student.other_ids) for student in students))
    counts = [sum(bool(rows(student, cut)) for student in students) for cut in cuts]
    best = [cut for cut in cuts if counts[cut] == max(counts)]
    found = [{line.row.number: line for cut in best for line in rows(student, cut)} for student in students]
    return [one_person(list(lines.values())) for lines in found]
