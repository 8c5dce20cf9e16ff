"""Finding each student's attempts in an LMS download, nbgrader's exchange or a folder per student."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

from nnlm_course.grading.unpack import Arrival, unpack
from nnlm_course.lms import downloads
from nnlm_course.lms.archives import Entry, list_path, list_zip, open_zip
from nnlm_course.lms.downloads import TIMESTAMP_FILE, CourseNames, sort_by_student
from nnlm_course.lms.exchange import SECRET_FILE, nbgrader_time
from nnlm_course.lms.identity import Identity
from nnlm_lab.assignment import Assignment, kit_assignments
from nnlm_lab.errors import KitError

Download = dict[Identity, list[downloads.Attempt]]


@contextmanager
def collect(
    source: Path, assignment: Assignment, *, known: Iterable[Identity] = (), encoding: str | None = None
) -> Iterator[tuple[Download, list[str]]]:
    """The students in a zip or a folder, and remarks on it. Each attempt is to be read with `arrival`.

    Students among `known` keep their ids even if the LMS now spells their names otherwise.
    """
    archive, entries, warnings = _open(source, encoding)
    with archive or nullcontext():
        stems = {f"{stem}.ipynb" for each in (assignment, *kit_assignments()) for stem in each.notebooks}
        names, known = CourseNames(assignment.name, {assignment.name, *assignment.others}, stems), list(known)
        students, strays = sort_by_student(entries, source.resolve(), names, known, encoding)
        if not students:
            raise KitError(" ".join([f"{source} holds no submission.", *strays[:3]]))
        _require_a_name(source, list(students), names)
        name = source.stem
        if known and [each.id for each in students] == [name] and all(each.id != name for each in known):
            warnings.append(
                f"{source.name} holds one student's files, so a student named {name} was added. If the work "
                f"is someone else's, use --student {name} --remove, and grade it with --student ID."
            )
        yield students, warnings + strays


def arrival(student: Identity, attempt: downloads.Attempt, assignment: str) -> Arrival:
    """The attempt, unpacked. `student` has the id that the class knows."""
    top = {file.parts[-1]: file for file in attempt.files if file.parts[:-1] in ((), (assignment,))}
    of_exchange = [top[name] for name in (TIMESTAMP_FILE, SECRET_FILE) if name in top]
    texts = {}
    for file in of_exchange:
        with suppress(KitError):
            texts[file.parts[-1]] = file.read(1000).decode(errors="replace")
    # Only nbgrader writes that file. In an LMS's download it would be the student's own word.
    stamp = None if attempt.student.lms else nbgrader_time(texts.get(TIMESTAMP_FILE, ""))
    sender = replace(attempt.student, id=student.id) if attempt.student.lms else student
    found = unpack(sender, [file for file in attempt.files if file not in of_exchange])
    return found.having(time=attempt.time or stamp, late=attempt.late, secret=texts.get(SECRET_FILE, ""))


def arrival_from(source: Path, student: Identity, assignment: str) -> Arrival:
    """A notebook, a .py file, a zip or a folder, as one attempt."""
    files = [entry for entry in list_path(source) if entry.open]
    return arrival(student, downloads.Attempt(Identity(student.id, student.name), files=files), assignment)


def _open(source: Path, encoding: str | None) -> tuple[ZipFile | None, list[Entry], list[str]]:
    if source.is_dir() or source.suffix.lower() in (".ipynb", ".py"):
        return None, list_path(source), []
    try:
        archive = open_zip(source)
        entries, used = list_zip(archive, encoding)
    except KitError as error:
        raise KitError(
            f"{source} {str(error).rstrip('.')}. Give the zip as it was downloaded, or a folder."
        ) from error
    guessed = f"For the names in {source.name}, {used} was guessed. If they look wrong, give --encoding."
    return archive, entries, [] if encoding or used in ("ascii", "utf-8") else [guessed]


def _require_a_name(source: Path, students: list[Identity], names: CourseNames) -> None:
    """A lone file would give its name to its student."""
    titles = [*names.assignments, *(notebook.removesuffix(".ipynb") for notebook in names.notebooks)]
    ours = re.compile(rf"(copy of )?({'|'.join(map(re.escape, titles))})(?![a-z])", re.IGNORECASE)
    if len(students) == 1 and not students[0].lms and ours.match(source.name) and ours.match(students[0].id):
        raise KitError(
            f"{source} does not say whose work it is. Name the student with --student ID, "
            "and give --add too if the student is not in the class yet."
        )
