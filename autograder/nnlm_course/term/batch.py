"""Judging all work that has no current verdict, many students at once."""

import sys
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import partial

from joblib import cpu_count
from tqdm import tqdm

from nnlm_course.confinement import Confinement, NotConfined, confinement
from nnlm_course.course.folder import Course
from nnlm_course.course.lock import locked
from nnlm_course.course.masters import remember_text
from nnlm_course.formgrader.current_scores import ClassFacts, class_results, read_facts, read_scheme
from nnlm_course.formgrader.save_grades import publish
from nnlm_course.grading.attempts import Work
from nnlm_course.grading.engine import Scheme, judge_work
from nnlm_course.grading.results import ClassResults
from nnlm_course.grading.store import Judgement, Store
from nnlm_lab.language import _

Pending = dict[str, list[Work]]  # By student.


def pending(facts: ClassFacts, force: Collection[str] = ()) -> Pending:
    """The work that has no current verdict, and all that of the students in `force`."""
    found = {}
    for id, own in facts.students.items():
        verdicts = ((work, own.judgement(work, facts.scheme)) for work in own.works)
        works = [work for work, known in verdicts if id in force or not known or known.retry]
        if works and not own.arriving:
            found[id] = works
    return found


def judge(facts: ClassFacts, works: Pending, confined: Confinement, jobs: int = 0) -> ClassFacts:
    """The facts afterwards. Threads are enough, as students' code runs in processes of its own."""
    if not works:
        return facts
    store, scheme = Store(facts.course.records(facts.assignment)), facts.scheme
    remember_text(facts.course.masters(facts.assignment))
    pool = ThreadPoolExecutor(jobs or cpu_count())
    try:
        running = {pool.submit(_judge, store, id, own, scheme, confined): id for id, own in works.items()}
        redraw = 0.2 if sys.stderr.isatty() else 10  # A log keeps every drawing.
        for done in tqdm(as_completed(running), "Grading", len(works), unit=" students", mininterval=redraw):
            # Only this thread saves, so what Ctrl-C did to a student's process is never stored.
            for work, judgement in done.result():
                store.save_judgement(running[done], work, judgement)
    finally:
        pool.shutdown(cancel_futures=True)
    return read_facts(facts.course, scheme)


def renewed_results(course: Course, assignment: str, *, teams: bool = True) -> ClassResults:
    """The scores, with the verdicts that are out of date made again. New work is left to `nnlm grade`."""
    with locked(course):
        facts = read_facts(course, read_scheme(course, assignment))
        known = {id for id, own in facts.students.items() if own.log.work.key in own.judgements}
        if stale := {id: works for id, works in pending(facts).items() if id in known}:
            with suppress(NotConfined):  # They are then withheld, and `nnlm grade` says what to do.
                facts = judge(facts, stale, confinement(facts.scheme.hidden))
        return class_results(facts, *publish(facts), teams=teams)


def _judge(
    store: Store, id: str, works: list[Work], scheme: Scheme, confined: Confinement
) -> list[tuple[Work, Judgement]]:
    found = []
    for work in works:
        try:
            judgement = judge_work(work, partial(store.read, id), scheme, confined)
        except Exception as error:  # Whatever it is, it must not stop the class, nor leave the old score.
            reason = _(
                "The grader failed, through no fault of this work. The next run will try again ({error}).",
                error=f"{type(error).__name__}: {error}",
            )
            judgement = Judgement(scheme.digest, reasons=(reason,), retry=True)
        found.append((work, judgement))
    return found
