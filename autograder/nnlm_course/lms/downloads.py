"""Sorting the files of a source by student and attempt."""

import io
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from nnlm_course.lms import canvas
from nnlm_course.lms.archives import Entry
from nnlm_course.lms.comments import INDEX_FILE, read_comments
from nnlm_course.lms.identity import Identity, Upload, composed, plain_identity
from nnlm_course.lms.stable_ids import stable_ids
from nnlm_course.lms.systems import lms_owner, read_names
from nnlm_lab.files import LEARNERS_FOLDER

TIMESTAMP_FILE = "timestamp.txt"
_CLASS_FOLDERS = {"submissions", "submitted", "inbound", "students"}
_LONGEST_ID = 200  # Files are named after it, and a name may have 255 bytes.
_WORK_FOLDERS = {LEARNERS_FOLDER, "data", ".ipynb_checkpoints"}
_WORK_SUFFIXES = {".ipynb", ".zip", ".py"}


@dataclass(frozen=True)
class CourseNames:
    """The assignment that is collected, and the names of folders and files that are never a student's id."""

    assignment: str
    assignments: set[str]
    notebooks: set[str]


@dataclass
class Attempt:
    student: Identity  # As this attempt names the student: each has its own Canvas attachments.
    time: datetime | None = None  # It has a zone only if the download names one.
    late: bool = False  # Canvas gives this flag, and no time.
    files: list[Entry] = field(default_factory=list)  # Text that was typed in the LMS is one of them.

    @property
    def attachments(self) -> frozenset[int]:
        return frozenset(file.upload for file in self.files if file.upload)


def sort_by_student(
    entries: list[Entry], source: Path, course: CourseNames, known: Iterable[Identity], encoding: str | None
) -> tuple[dict[Identity, list[Attempt]], list[str]]:
    """Each student's attempts in the order of time, and a sentence on each file that is in doubt."""
    outside = [composed(entry.path) for entry in entries if ".." in entry.parts]
    strays = [f"{path} points outside the zip and was not read." for path in outside]
    inside = [entry for entry in entries if ".." not in entry.parts]
    entries, wrapper = _unwrap(inside, source, course, strays)
    tops = _by_top(entries)
    uploads = _read_names(tops, source, wrapper, course, encoding)
    found = []
    index = tops.get(INDEX_FILE, [])[:1]
    on_brightspace = [upload for upload in uploads.values() if upload.student.lms == "brightspace"]
    if index and index[0].open and on_brightspace:
        comments, remarks = read_comments(tops.pop(INDEX_FILE)[0], on_brightspace)
        found, strays = [(INDEX_FILE, comment) for comment in comments], strays + remarks
    for top, members in tops.items():
        if (upload := uploads.get(top)) is None:
            strays.append(f"{composed(top)} names no student and was not read.")
        elif upload.assignment not in ("", course.assignment) or _is_other_assignment(members, course):
            strays.append(f"{composed(top)} was handed in for another assignment.")
        else:
            found.append((top, upload))
    attempts: dict[tuple[str, str], dict[object, Attempt]] = defaultdict(dict)
    doubts = {}
    for top, upload in found:
        key, when = (upload.student.lms, upload.student.id), (upload.time, upload.late)
        attempt = attempts[key].setdefault(when, Attempt(upload.student, *when))
        attempt.student = max(attempt.student, upload.student, key=_for_feedback)
        attempt.files += _as_uploaded(tops.get(top, []), upload)
        if upload.doubt:
            doubts[key] = f"{composed(top)} {upload.doubt}."
    ordered = [sorted(own.values(), key=_order) for own in attempts.values()]
    students = stable_ids([_with_attachments(own) for own in ordered], known)
    for key, student in zip(attempts, students, strict=True):
        strays += [f"{doubts[key]} It is graded as {student.id}."] if key in doubts else []
    return dict(zip(students, ordered, strict=True)), strays


def _order(attempt: Attempt) -> tuple[datetime, bool]:
    time = attempt.time or datetime.min
    return time.replace(tzinfo=time.tzinfo or UTC), attempt.late


def _for_feedback(student: Identity) -> tuple[bool, int]:
    return student.attachment_type in canvas.FEEDBACK_TYPES, _attachment(student)


def _with_attachments(attempts: list[Attempt]) -> Identity:
    numbers = sorted(number for attempt in attempts for number in attempt.attachments)
    return replace(attempts[-1].student, attachments=tuple(map(str, numbers)))


def _unwrap(
    entries: list[Entry], source: Path, course: CourseNames, strays: list[str]
) -> tuple[list[Entry], str]:
    """Step into folders that hold the class and not one student. Returns the last one's name too."""
    wrapper = source.stem
    while True:
        tops = _by_top(entries)
        folders = [top for top, members in tops.items() if _is_folder(members) and not top.startswith(".")]
        if "inbound" in folders and set(folders) <= {"inbound", "outbound", "feedback"}:
            folders = ["inbound"]
            tops = {top: tops[top] for top in tops if top not in ("outbound", "feedback")}
        beside = [top for top in tops if top not in folders]
        if len(folders) != 1 or any(map(_is_work, beside)):
            return entries, wrapper
        inner = [entry.below() for entry in tops[folders[0]] if len(entry.parts) > 1]
        if not _holds_class(folders[0], _by_top(inner), source, course):
            return entries, wrapper
        strays += [f"{composed(top)} is beside the submissions and was not read." for top in beside]
        entries, wrapper = inner, folders[0]


def _holds_class(name: str, tops: dict[str, list[Entry]], source: Path, course: CourseNames) -> bool:
    if lms_owner(name) or course.notebooks & tops.keys():
        return False
    if name.casefold() in _CLASS_FOLDERS or "inbound" in tops or any(map(lms_owner, tops)):
        return True
    folders = {top for top in tops if _is_folder(tops[top])} - _WORK_FOLDERS - course.assignments
    if name == source.stem:
        return bool(folders) or sum(map(_is_work, tops)) > 1
    if len(folders) == 1:  # A wrapper around a wrapper.
        (only,) = folders
        inner = _by_top([entry.below() for entry in tops[only] if len(entry.parts) > 1])
        return not any(map(_is_work, tops)) and _holds_class(only, inner, source, course)
    return len(folders) > max(1, sum(_is_work(top) for top in tops if top not in folders))


def _read_names(
    tops: dict[str, list[Entry]], source: Path, wrapper: str, course: CourseNames, encoding: str | None
) -> dict[str, Upload]:
    files = [members[0] for members in tops.values() if not _is_folder(members)]
    uploads = read_names(files, [top for top, members in tops.items() if _is_folder(members)], encoding)
    rest = [top for top in tops if top not in uploads and not top.startswith(".")]
    folders = {top for top in rest if _is_folder(tops[top])}
    if not uploads and folders <= _WORK_FOLDERS and course.notebooks.intersection(rest):
        return dict.fromkeys(tops, Upload(plain_identity(wrapper)))  # One student's own files.
    one_file_each = not uploads and not folders and any(map(_is_work, rest))
    for top in rest:
        if top in folders or tops[top][0].is_refused:
            student = plain_identity(top)
            # What is a folder's name already is safe as one here.
            exact = source.is_dir() and top.isprintable() and len(top.encode()) <= _LONGEST_ID
            uploads[top] = Upload(replace(student, id=top) if exact else student)
        elif one_file_each or (_is_work(top) and not top.endswith(".py") and top not in course.notebooks):
            stem = top[: top.lower().index(".ipynb")] if ".ipynb" in top.lower() else PurePosixPath(top).stem
            # Beside a folder of its name, the file joins that student's work.
            uploads[top] = Upload(plain_identity(stem), top)
    return uploads


def _as_uploaded(entries: list[Entry], upload: Upload) -> list[Entry]:
    """The files without what the system put in front of the student's own names for them."""
    if upload.typed is not None:
        text = upload.typed.encode()
        return [Entry((upload.file,), lambda: io.BytesIO(text), len(text))] if text else []
    own, number = (upload.file,) if upload.file else (), _attachment(upload.student)
    files = (entry for entry in entries if entry.open)
    return [replace(file, parts=(*own, *file.parts[1:]) or file.parts, upload=number) for file in files]


def _attachment(student: Identity) -> int:
    return int(student.attachment[:30] or 0)


def _is_other_assignment(members: list[Entry], course: CourseNames) -> bool:
    """nbgrader's submitted/ has a folder for whoever handed in any assignment."""
    collected = {entry.parts[1] for entry in members if entry.parts[2:] == (TIMESTAMP_FILE,)}
    folders = {entry.parts[1] for entry in members if len(entry.parts) > 1}
    return bool(collected) and collected == folders and course.assignment not in collected


def _by_top(entries: list[Entry]) -> dict[str, list[Entry]]:
    tops = defaultdict(list)
    for entry in entries:
        tops[entry.parts[0]].append(entry)
    return dict(sorted(tops.items()))


def _is_folder(members: list[Entry]) -> bool:
    return any(len(entry.parts) > 1 or not entry.open for entry in members)


def _is_work(name: str) -> bool:
    return not _WORK_SUFFIXES.isdisjoint(PurePosixPath(name.lower()).suffixes)
