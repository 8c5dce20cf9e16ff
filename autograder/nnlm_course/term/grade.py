"""Grading, for `nnlm grade` and nbgrader's Autograde alike: add the attempts, judge them, show the scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from nnlm_course.confinement import confinement, unconfined
from nnlm_course.course.folder import Course
from nnlm_course.course.lock import locked
from nnlm_course.formgrader.current_scores import ClassFacts, class_results, read_facts, read_scheme
from nnlm_course.formgrader.gradebook import connect
from nnlm_course.formgrader.save_grades import publish
from nnlm_course.grading.attempts import Attempt
from nnlm_course.grading.engine import Scheme
from nnlm_course.grading.results import ClassResults
from nnlm_course.grading.teams import save_roster
from nnlm_course.lms.roster import Member
from nnlm_course.reports.pages import Reports, results_folder, write_pages
from nnlm_course.term.adding import Logs
from nnlm_course.term.batch import judge, pending
from nnlm_lab.errors import KitError
from nnlm_lab.files import DATA_FILE, sha256

NOT_CONFINED = (
    "Students' code is NOT confined. It runs under limits and cannot import the reference, but code "
    "written to do so can use the network and read or change your files, among them the solutions, "
    "the secret seed, the gradebook and other students' work."
)


@dataclass(frozen=True)
class Request:
    """What to grade: by default, all the work that has no current verdict."""

    source: Path | None = None  # A download or, with `student`, that student's replacement.
    student: str | None = None  # An id, a name or an LMS id.
    accept: bool = False  # Do without the student's unreadable files.
    add: bool = False  # The student is new, or was removed.
    remove: bool = False
    attempt: int | None = None  # The one that is to count.
    only: Sequence[str] = ()  # The ids in submitted/ to look at.
    force: bool = False
    jobs: int = 0
    encoding: str | None = None  # Of the names and receipts in a download.
    roster: list[Member] | None = None  # The teams from now on. None keeps those that there are.
    unconfined: bool = False


@dataclass(frozen=True)
class Outcome:
    results: ClassResults
    reports: Reports
    confined: bool
    graded: list[str]
    unchanged: list[str]
    removed: list[str]  # Of those whom the request named.
    passed_over: dict[str, list[str]]  # By student, the files of the download that newer ones stand in for.


def grade(course: Course, assignment: str, request: Request, warn: Callable[[str], object]) -> Outcome:
    """`warn` is called before students' code runs."""
    _require_sense(request, course)
    with locked(course):
        with connect(course):  # A lost gradebook is refused, and old records are migrated.
            scheme = read_scheme(course, assignment)
        hidden = [*scheme.hidden, *filter(None, [request.source])]
        confined = unconfined(hidden) if request.unconfined or request.remove else confinement(hidden)
        for caution in [] if request.remove else _cautions(course, scheme, request):
            warn(caution)

        named, downloaded = _add(Logs(course, assignment), request)
        facts = read_facts(course, scheme)
        if not (facts.students or facts.removed):
            raise KitError(
                f"No work on {assignment} has been collected yet. Name the zip or folder of SUBMISSIONS."
            )
        chosen = named or request.only or list(facts.students)
        works = pending(facts, chosen if request.force or (named and not request.attempt) else ())
        works = {id: own for id, own in works.items() if id in chosen}
        facts = judge(facts, works, confined, request.jobs)

        results = class_results(facts, *publish(facts, log=True))
        seen = list(downloaded) or named or request.only or [*facts.students]
        return Outcome(
            results,
            write_pages(results, results_folder(course, assignment)),
            bool(confined.name),
            graded=sorted(works),
            unchanged=sorted(id for id in seen if id in facts.students and id not in works),
            removed=sorted(id for id in seen if id in facts.removed),
            passed_over=_passed_over(facts, downloaded),
        )


def _add(logs: Logs, request: Request) -> tuple[list[str], dict[str, Attempt]]:
    """Returns the student whom the request names, if any, and each student's last attempt in its download."""
    source, wanted = request.source, request.student
    logs.add_collected()
    if request.roster is not None:
        save_roster(logs.records, request.roster)
    if wanted is None:
        is_download = source and source.resolve() != logs.course.root / "submitted"
        return [], logs.add_download(source, request.encoding) if source and is_download else {}
    if request.add:
        return [logs.add_student(wanted, source)], {}
    advice = "" if request.remove else " To add a student who is not in the class, give --add too."
    id = logs.find(wanted, advice, removed_too=request.remove)
    if request.remove:
        logs.remove(id)
    elif request.accept:
        logs.accept(id)
    elif request.attempt:
        logs.pick(id, request.attempt)
    elif source:
        logs.replace(id, source)
    return [id], {}


def _passed_over(facts: ClassFacts, downloaded: dict[str, Attempt]) -> dict[str, list[str]]:
    found = {}
    for id in downloaded.keys() & facts.students.keys():
        own, attempt = facts.students[id], downloaded[id]
        judgement = own.judgement(own.log.work, facts.scheme)
        is_left_out = attempt.number not in [each.number for each in own.log.work.attempts]
        hashes = {file.sha256 for file in judgement.passed_over} if judgement else set()
        if labels := [file.label for file in attempt.files if is_left_out or file.sha256 in hashes]:
            found[id] = labels
    return dict(sorted(found.items()))


def _require_sense(request: Request, course: Course) -> None:
    source = request.source
    for flag in ("accept", "remove", "attempt"):
        if getattr(request, flag) and (source or request.student is None):
            raise KitError(f"--{flag} goes with --student, and without SUBMISSIONS.")
    if request.add and request.student is None:
        raise KitError("--add goes with --student.")
    if source and not source.exists():
        raise KitError(f"There is no {source}.")
    if source and source.resolve() == course.root:
        raise KitError("That is the course folder. Name the zip or the folder that holds the submissions.")


def _cautions(course: Course, scheme: Scheme, request: Request) -> list[str]:
    found = [NOT_CONFINED] if request.unconfined else []
    released = course.released(scheme.assignment.name) / "data" / DATA_FILE
    has_quiz = any(item.kind == "quiz" for item in scheme.items)
    if has_quiz and released.is_file() and sha256(released) != sha256(course.data / DATA_FILE):
        found.append("The quiz is marked against the course's data, which is not the data that was released.")
    return found
