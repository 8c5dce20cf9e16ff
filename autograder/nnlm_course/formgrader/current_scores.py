"""Reading the facts of a class from the course folder, and asking `score` for each student."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from nnlm_course.course.folder import Course
from nnlm_course.course.settings import read_settings
from nnlm_course.formgrader.gradebook import Gradebook, connect
from nnlm_course.formgrader.late_plugin import late_rule
from nnlm_course.grading.attempts import Attempt, Log
from nnlm_course.grading.deadlines import Deadline, extended, share_per_day
from nnlm_course.grading.engine import Scheme
from nnlm_course.grading.records import ARRIVING, STRAYS, Records
from nnlm_course.grading.results import Change, ClassResults, StudentResult
from nnlm_course.grading.score import Facts, score
from nnlm_course.grading.store import Store
from nnlm_course.grading.submitted import folder_digests, is_known
from nnlm_course.grading.teams import load_roster, owners, with_teams
from nnlm_course.lms.identity import Identity


@dataclass(frozen=True)
class ClassFacts:
    course: Course
    scheme: Scheme
    students: dict[str, Facts]  # Without those who are `removed`.
    removed: dict[str, Log]
    submitted: dict[str, str]  # The digest of each folder there.
    names: dict[str, str]  # As they stand in Formgrader.
    deadline_remarks: list[str]

    @property
    def assignment(self) -> str:
        return self.scheme.assignment.name


def load_results(course: Course, assignment: str, *, teams: bool = True) -> ClassResults:
    """Where everyone stands. No student's code is run, so what is out of date is withheld.

    With `teams`, their team-mates too, who have no files and are not in the gradebook.
    """
    facts = read_facts(course, read_scheme(course, assignment))
    with connect(course) as db:
        book = Gradebook(db, assignment)
        scores = {id: score(own, facts.scheme, book.marks(id)) for id, own in facts.students.items()}
    return class_results(facts, scores, teams=teams)


def read_scheme(course: Course, assignment: str) -> Scheme:
    return Scheme.read(course.masters(assignment), course.seed, course.data, [course.root])


def read_facts(course: Course, scheme: Scheme) -> ClassFacts:
    assignment = scheme.assignment.name
    records, store = Records(course, assignment), Store(course.records(assignment))
    with connect(course) as db:
        book, logs = Gradebook(db, assignment), store.logs()
        submitted = folder_digests(course, assignment)
        arriving = {}
        for id in (id for id, found in submitted.items() if not is_known(found, logs.get(id, Log()))):
            arriving[Identity(id, id)] = (
                f"Work was collected that is not graded yet. Run `nnlm grade {assignment}`."
            )
        for student in records.read_entries(ARRIVING, Identity):
            arriving[student] = (
                "Grading was stopped before it reached this work. Run the same `nnlm grade` again."
            )
        reasons = {student.id: reason for student, reason in arriving.items()}
        logs = {student.id: Log((Attempt(student),)) for student in arriving} | logs
        removed = {id: log for id, log in logs.items() if log.is_removed and id not in reasons}
        logs = {id: logs[id] for id in sorted(logs) if id not in removed}
        deadlines, remarks = _deadlines(course, book, logs)
        students = {
            id: Facts(
                log,
                store.judgements(id),
                deadlines[id],
                reasons.get(id, ""),
                store.folder / id,
            )
            for id, log in logs.items()
        }
        names = {id: each.name for id, each in book.submissions().items()}
    return ClassFacts(course, scheme, students, removed, submitted, names, remarks)


def class_results(
    facts: ClassFacts, scores: dict[str, StudentResult], changes: Iterable[Change] = (), *, teams: bool = True
) -> ClassResults:
    records, scheme = Records(facts.course, facts.assignment), facts.scheme
    results = ClassResults(
        facts.assignment,
        scheme.items,
        scores,
        tuple(records.read_list(STRAYS)),
        asked=scheme.assignment,
        deadline_remarks=tuple(facts.deadline_remarks),
        changes=tuple(changes),
        removed=tuple(log.student for log in facts.removed.values()),
    )
    results = with_teams(results, load_roster(records)) if teams else results
    return replace(results, students={id: _named(each, facts) for id, each in results.students.items()})


def _named(result: StudentResult, facts: ClassFacts) -> StudentResult:
    """With the name that a person has entered in Formgrader. The kit enters the download's."""
    student, name = result.student, facts.names.get(result.student.id)
    attempts = facts.students[student.id].log.attempts if student.id in facts.students else ()
    if not name or name in (student.id, *(each.student.name for each in attempts)):
        return result
    return replace(result, student=replace(student, name=name), lms_name=student.name)


def _deadlines(
    course: Course, book: Gradebook, logs: dict[str, Log]
) -> tuple[dict[str, Deadline], list[str]]:
    """course.toml's table if there is one, and else nbgrader's due date, extensions and plugin."""
    entered = book.submissions()
    recorded = defaultdict(float, {id: each.penalty for id, each in entered.items()})
    if due := read_settings(course.root).due.get(book.assignment):
        roster = load_roster(Records(course, book.assignment))
        dates, remarks = extended(due, owners([log.student for log in logs.values()], roster))
        rule = share_per_day(due.penalty_per_day) if due.penalty_per_day else None
        if book.due and book.due != due.at or any(each.due != book.due for each in entered.values()):
            remarks.append(
                "course.toml sets the deadline, so the due date and extensions in nbgrader do not count."
            )
        return {id: Deadline(dates.get(id, due.at), due.zone, rule, recorded[id]) for id in logs}, remarks
    at = book.due
    rule = late_rule(course, book.assignment) if at else None
    return {
        id: Deadline(entered[id].due if id in entered else at, None, rule, recorded[id]) for id in logs
    }, []
