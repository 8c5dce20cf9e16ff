"""The one function that gives a score. All that shows a score asks it, each time."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType

from nnlm_course.grading.attempts import Attempt, File, Log, Work
from nnlm_course.grading.credit import credit_for
from nnlm_course.grading.deadlines import Deadline
from nnlm_course.grading.engine import Scheme
from nnlm_course.grading.records import digest
from nnlm_course.grading.results import ItemResult, Mark, StudentResult
from nnlm_course.grading.store import Judgement

_NO_MARK = Mark()
_NOT_GRADED = "This work is not graded yet. Run `nnlm grade {assignment}`."
_OTHER_RULES = "This work was graded by rules that have changed since. Run `nnlm grade {assignment}`."
_NO_ZONE = (
    "It may be late, but its time, {time:%Y-%m-%d %H:%M}, names no zone. "
    "Give `at` and `time_zone` under [due.{assignment}] in course.toml."
)
_TO_PICK = (
    "Attempt {early} was on time and has {early_score:g} points so far. Attempt {late} has other answers "
    "and is late: {late_score:g} after its penalty. "
    "Pick one: nnlm grade {assignment} --student {id} --attempt N"
)


@dataclass(frozen=True)
class Subject:
    """What a marker looks at: the points, and digests of the answer, its file and the kit that read it."""

    answer: str = ""
    file: str = ""
    kit: str = ""
    points: float = 0.0

    def has_answer_of(self, other: "Subject") -> bool:
        """Another version of the kit may make other text of the same file."""
        return self.answer == other.answer or (self.kit != other.kit and self.file == other.file)


@dataclass(frozen=True)
class HandMark:
    score: float | None = None
    extra_credit: float = 0.0
    comment: str = ""
    given_for: Subject = Subject()
    comment_on: Subject = Subject()


@dataclass(frozen=True)
class Facts:
    """All that one student's score follows from, but for the hand marks and the `Scheme`."""

    log: Log
    judgements: Mapping[str, Judgement]  # By the key of their work.
    deadline: Deadline = field(default_factory=Deadline)
    arriving: str = ""  # Why there may be work that is not in the log yet.
    folder: Path = Path()  # Where the files are.

    @property
    def works(self) -> list[Work]:
        """The work that counts and, if it is late, one to compare: the last on time, or else the first."""
        work = self.log.work
        if not self.deadline.is_late(work.last):
            return [work]
        on_time = [each for each in work.attempts if not self.deadline.is_late(each)]
        earlier = on_time[-1] if on_time else work.attempts[0]
        return [work] if earlier is work.last else [work, work.up_to(earlier)]

    def judgement(self, work: Work, scheme: Scheme) -> Judgement | None:
        """Only one that was made under today's rules."""
        found = self.judgements.get(work.key)
        return found if found and found.rules == scheme.digest else None


def score(
    facts: Facts, scheme: Scheme, marks: Mapping[str, HandMark] = MappingProxyType({})
) -> StudentResult:
    """The score, or the reasons why there is none."""
    log, deadline, name, works = facts.log, facts.deadline, scheme.assignment.name, facts.works
    judgements = [found for work in works if (found := facts.judgement(work, scheme))]
    if facts.arriving or len(judgements) < len(works):
        known = facts.judgements.get(log.work.key)
        reason = facts.arriving or (_OTHER_RULES if known else _NOT_GRADED).format(assignment=name)
        stale = _timed(_marked(facts, Judgement(""), marks, scheme), log.work.last, deadline)
        return replace(stale, reasons=(reason,), waits_for="grading")

    (result, *earlier), attempt = (_marked(facts, each, marks, scheme) for each in judgements), works[0].last
    is_same = bool(earlier) and _answers(earlier[0]) == _answers(result)
    result = _timed(result, works[1].last if is_same else attempt, deadline)
    if result.reasons or not deadline.rule:
        return result
    if result.undecided == "no_zone":
        return _waiting(result, _NO_ZONE.format(time=attempt.time, assignment=name))
    if result.penalty and earlier and not (is_same or deadline.is_late(works[1].last) or log.pick):
        scores = {"early_score": earlier[0].raw_score or 0, "late_score": result.score}
        numbers = {"early": works[1].last.number, "late": attempt.number}
        return _waiting(result, _TO_PICK.format(assignment=name, id=log.student.id, **scores, **numbers))
    return result


def subjects(judgement: Judgement, scheme: Scheme) -> dict[str, Subject]:
    """By item."""
    return {item.name: subject(judgement, item.name, item.points) for item in scheme.items}


def subject(judgement: Judgement, name: str, points: float) -> Subject:
    if not (found := judgement.items.get(name)):
        return Subject(points=points)
    file = file_digest(judgement.files, found.item.notebook)
    return Subject(digest(found.answer)[:16], file, judgement.kit[:16], points)


def file_digest(files: Mapping[str, File], stem: str) -> str:
    """That of the notebook or, if its answers are elsewhere, of all the files."""
    notebook = files.get(f"{stem}.ipynb")
    return (notebook.sha256 if notebook else digest(sorted(each.sha256 for each in files.values())))[:16]


def _marked(
    facts: Facts, judgement: Judgement, marks: Mapping[str, HandMark], scheme: Scheme
) -> StudentResult:
    """The verdicts, with today's points and partial credit, and the hand marks."""
    items = {}
    for item in scheme.items:
        found, mark, held = judgement.items.get(item.name) or ItemResult(item), _NO_MARK, ""
        if given := marks.get(item.name):
            mark = _mark(given, subject(judgement, item.name, item.points))
            held = _held(given, item.points, scheme.max_score)
        credit = credit_for(found.verdict, scheme.credit)
        items[item.name] = replace(found, item=item, mark=mark, credit=credit, held=held)
    return StudentResult(
        facts.log.student,
        items,
        reasons=judgement.reasons,
        repairs=judgement.repairs,
        notes=judgement.notes,
        missing=judgement.missing,
        language=judgement.language,
        sentences=judgement.sentences,
        ticked_but_failed=judgement.ticked_but_failed,
        files={name: facts.folder / file.path for name, file in judgement.files.items()},
        documents=judgement.documents,
        own_text=judgement.own_text,
        all_files=tuple(facts.folder / file.path for each in facts.log.attempts for file in each.files),
    )


def _mark(given: HandMark, now: Subject) -> Mark:
    is_current = given.given_for.has_answer_of(now) and given.given_for.points == now.points
    earlier_comment = bool(given.comment) and not given.comment_on.has_answer_of(now)
    outdated = given.score is not None and not is_current
    return Mark(given.score, given.extra_credit, given.comment, outdated, earlier_comment)


def _held(given: HandMark, points: float, total: float) -> str:
    """A mark out of more points than there are now is only outdated."""
    if given.score is not None and not 0 <= given.score <= max(points, given.given_for.points):
        return f"the mark {given.score:g} is not from 0 to {points:g}"
    if not 0 <= given.extra_credit <= total:
        return f"the extra credit {given.extra_credit:g} is not from 0 to {total:g}"
    return ""


def _timed(result: StudentResult, attempt: Attempt, deadline: Deadline) -> StudentResult:
    seconds, penalty = deadline.seconds_late(attempt), 0.0 if deadline.rule else deadline.recorded
    if deadline.rule and seconds:
        scores: dict[str, float] = defaultdict(float)
        for each in result.items.values():
            scores[each.item.notebook] += each.score or 0.0
        penalty = round(deadline.rule(result.student.id, scores, seconds), 6)
    no_time = attempt.time is None and (attempt.late or deadline.rule)
    return replace(
        result,
        time=deadline.time_of(attempt),
        late=deadline.is_late(attempt),
        hours_late=seconds / 3600,
        penalty=penalty,
        undecided="no_zone" if deadline.lacks_zone(attempt) else "no_time" if no_time else "",
    )


def _answers(result: StudentResult) -> object:
    return result.reasons, [(each.answer, each.automatic_score) for each in result.items.values()]


def _waiting(result: StudentResult, reason: str) -> StudentResult:
    return replace(result, reasons=(reason,), waits_for="instructor")
