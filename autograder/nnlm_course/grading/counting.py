"""Which of a student's files count: of each notebook, the copies in the newest attempt that has it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from nnlm_course.grading.attempts import Attempt, File, Work, new_files
from nnlm_course.lms.systems import lms_owner
from nnlm_lab.answers.combining import Answers, read_files
from nnlm_lab.answers.finding import WorkFile
from nnlm_lab.assignment import Assignment
from nnlm_lab.language import N_, _
from nnlm_lab.notebooks.notices import Notice

MAX_VERSIONS = 5
_NAMES_SHOWN = 5
_SEVERAL = N_("There are {count} different versions of one notebook: this may be several students' work.")


@dataclass
class Counted:
    """`reasons` are why the work needs review. They, the repairs and the notes are for the student too."""

    answers: Answers
    files: dict[WorkFile, File] = field(default_factory=dict)
    documents: dict[str, bytes] = field(default_factory=dict)  # All that is not read as work, by its label.
    passed_over: list[File] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def count(work: Work, read: Callable[[File], bytes], asked: Assignment) -> Counted:
    """Go back from the newest attempt, and take from each what the later ones lack."""
    counted, covered, names = Counted(read_files([], asked)), set[str](), set[str]()
    for place, attempt in reversed(list(enumerate(work.attempts))):
        new = new_files(attempt, work.attempts[:place])
        files = {_work_file(f, read(f), place): f for f in attempt.files if f.kind != "document"}
        answers = read_files(files, asked)
        has = {stem for stem, copies in answers.copies.items() if any(files[c.file] in new for c in copies)}
        taken = [copy.file for stem in sorted(has - covered) for copy in answers.copies[stem]]
        own = [e.file for e in answers.loose if files[e.file] in new and files[e.file].name not in names]
        if own:  # The student's own files may hold the answers of a whole notebook.
            has |= set(asked.graded_notebooks).difference(answers.copies, answers.missing)
        counted.files |= {file: files[file] for file in taken + own}
        used = {file.sha256 for file in counted.files.values()}
        read_here = [files[each.file] for each in answers.all_files]
        counted.passed_over += [file for file in read_here if file.sha256 not in used]
        for file in attempt.files:
            is_mended = file.kind != "document" and file.name in names
            if file in read_here or is_mended or WorkFile(file.label).is_backup:
                continue
            # An LMS gives each attempt's typed text the same name, and any of them may hold an answer.
            if counted.documents.setdefault(file.label, content := read(file)) != content:
                counted.documents[f"{attempt.number}/{file.label}"] = content
        names |= {file.name for file in new}

        trouble = [attempt.problem] if attempt.problem else []
        trouble += _several_students(answers) or answers.unreadable
        if covered:  # Later attempts may have mended it.
            lacking = set(asked.graded_notebooks) - covered - has
            trouble = [cause for cause in trouble if lacking and not any(stem in cause for stem in covered)]
        if attempt.rank < work.accepted:
            counted.repairs += [*trouble, _("The instructor had the rest graded.")] if trouble else []
        else:
            counted.reasons += trouble
        if taken or own or not covered:
            counted.repairs += attempt.repairs
            skipped = [file.error for file in answers.errors] + _foreign(answers)
            counted.notes += [each for each in _few(skipped) if each not in trouble]
        if len(work.attempts) > 1:
            counted.notes += _origin(attempt, sorted(has - covered))
        covered |= has
    counted.answers = answers if len(work.attempts) == 1 else read_files(counted.files, asked)
    if not (counted.reasons or work.last.rank < work.accepted):
        counted.reasons = _no_work(counted.answers, _foreign(answers), work)
    counted.reasons = list(dict.fromkeys(counted.reasons))
    counted.notes = [note for note in dict.fromkeys(counted.notes) if note not in counted.reasons]
    return counted


def repairs_in(answers: Answers) -> list[Notice]:
    """What was forgiven in the names and kinds of the files."""
    if answers.attempted and not any(each.notebook for each in answers.kept.values()):
        return [Notice("no_notebook", ", ".join(_few(list(answers.modules))))]
    return [
        Notice("backup" if best.file.is_backup else "renamed", best.label, stem)
        for stem, (best, *others) in answers.copies.items()
        if PurePosixPath(best.label).name != f"{stem}.ipynb" or best.file.is_backup
    ]


def _work_file(file: File, content: bytes, place: int) -> WorkFile:
    return WorkFile(file.label, content, (place, *file.time), file.kind == "script", file.error)


def _origin(attempt: Attempt, stems: list[str]) -> list[str]:
    notebooks = ", ".join(f"{stem}.ipynb" for stem in stems)
    if attempt.replacement and stems:
        return [_("The instructor put {file} in place of what was handed in.", file=attempt.replacement)]
    if attempt.time and stems:
        time = f"{attempt.time:%Y-%m-%d %H:%M %Z}".strip()
        return [_("From the attempt of {time}: {notebooks}.", time=time, notebooks=notebooks)]
    return (
        [_("From attempt {number}: {notebooks}.", number=attempt.number, notebooks=notebooks)]
        if stems
        else []
    )


def _several_students(answers: Answers) -> list[str]:
    worked = (
        {copy.file.content for copy in copies if copy.attempts and not copy.file.is_backup}
        for copies in answers.copies.values()
    )
    versions = max(map(len, worked), default=0)
    people = {lms_owner(part) for each in answers.all_files for part in each.label.split("/")} - {None}
    if versions > MAX_VERSIONS or (versions > 1 and len(people) > 1):
        return [_(_SEVERAL, count=versions)]
    return []


def _foreign(answers: Answers) -> list[str]:
    unknown = [e for e in answers.loose if e.notebook and not e.attempts and e not in answers.kept.values()]
    notices = [*answers.passed_over, *(Notice("unknown", e.label, answers.assignment) for e in unknown)]
    return list(map(str, notices))


def _no_work(answers: Answers, foreign: list[str], work: Work) -> list[str]:
    """Why nothing at all could be graded, if so."""
    if answers.attempted:
        return []
    if foreign or len(answers.missing) < len(answers.asked.graded_notebooks):
        return _few(foreign)
    if names := _few([file.label for file in work.last.files]):
        return [_("No graded notebook was handed in, only {files}.", files=", ".join(names))]
    return [_("No file was handed in.")]


def _few(texts: list[str]) -> list[str]:
    rest = len(texts) - _NAMES_SHOWN
    return texts[:_NAMES_SHOWN] + ([_("(and {count:,} more)", count=rest)] if rest > 0 else [])
