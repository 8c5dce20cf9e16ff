"""The one set of rules: from a submission to its verdicts. It needs neither nbgrader nor a gradebook."""

import importlib.metadata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from nnlm_course.course.catalogue import read_catalogue, with_exercises
from nnlm_course.course.folder import read_masters
from nnlm_course.course.masters import read_assignment
from nnlm_course.grading.credit import credit_for, read_credit
from nnlm_course.grading.reading import MAX_CHARACTERS, to_read
from nnlm_course.grading.records import digest, files_of
from nnlm_course.grading.results import ItemResult, StudentResult
from nnlm_course.grading.submission import Submission
from nnlm_course.runner import check_answers
from nnlm_course.runner.limits import STOPS
from nnlm_course.runner.newer_python import NEWER_PYTHON
from nnlm_lab.answers.combining import Answer, read_files
from nnlm_lab.answers.document import Block, Placed
from nnlm_lab.answers.finding import WorkFile
from nnlm_lab.answers.parsing import PARSING, statements_of
from nnlm_lab.assignment import Assignment, Item
from nnlm_lab.checker.exam import Exam
from nnlm_lab.errors import KitError
from nnlm_lab.quiz import QUESTIONS, judge_answer
from nnlm_lab.quiz.experiment_log import load_record


@dataclass(frozen=True)
class Scheme:
    """All that a whole class is graded by. `digest` changes whenever a score might."""

    assignment: Assignment
    items: tuple[Item, ...]
    masters: dict[str, dict[str, Any]]
    exams: dict[str, Exam]
    data: Path
    hidden: tuple[Path, ...]
    digest: str
    sources: dict[str, str]  # Of the instructor's own exercises.
    credit: dict[str, float]

    @classmethod
    def read(cls, masters: Path, seed: int, data: Path, hidden: Iterable[Path] = ()) -> Self:
        """`masters` is solutions/<assignment>. Students' code sees neither it, nor `data`, nor `hidden`."""
        catalogue, items = read_catalogue(masters), gradable_items(masters)
        quiz_key = load_record(data) if any(item.kind == "quiz" for item in items) else None
        exams = {i.name: catalogue.hidden_exam(i.name, seed) for i in items if i.kind == "exercise"}
        assignment, sources = with_exercises(masters), catalogue.sources
        credit = read_credit(masters, assignment)
        rules = digest(items, seed, quiz_key, sources, credit, importlib.metadata.version("nnlm-course-kit"))
        return cls(
            assignment,
            items,
            read_masters(masters),
            exams,
            data,
            (masters.parent, data, *hidden),
            rules,
            sources,
            credit,
        )


def gradable_items(masters: Path) -> tuple[Item, ...]:
    items = read_assignment(masters).items
    if not items:
        raise KitError(f"No cell of the masters in {masters} carries points.")
    for item in items:
        if item.kind == "quiz" and item.name not in QUESTIONS:
            raise KitError(
                f"The master {item.notebook}.ipynb has a test cell {item.name!r}, which is no question of "
                'the quiz. Give the cell its id back, or make it a "Manually graded answer".'
            )
    return items


def grade_submission(submission: Submission, scheme: Scheme, *, confine: bool) -> StudentResult:
    """What is readable is graded even if the submission needs review, for the reviewer to see."""
    files = [
        WorkFile(name, text, is_script=name.endswith(".py")) for name, text in files_of(submission).items()
    ]
    with PARSING:
        answers = read_files(files, scheme.assignment)
        accidents, written = answers.accidents, to_read(answers, dict.fromkeys(submission.documents, b""))
    verdicts = check_answers(
        answers,
        scheme.exams,
        pieces=True,
        confine=confine,
        hidden=scheme.hidden,
        sources=scheme.sources,
        data=scheme.data,
    )
    items = {}
    for item in scheme.items:
        if item.kind == "exercise":
            answer = answers.functions.get(item.name)
            verdict, code = verdicts[item.name], _graded_code(answer) if answer else ""
            items[item.name] = ItemResult(item, verdict, code, credit=credit_for(verdict, scheme.credit))
        elif item.kind == "quiz":
            value = answers.quiz.get(item.name)
            shown = "" if value is None else f"def {item.name}():\n    return {value!r:.1000}"
            items[item.name] = ItemResult(item, judge_answer(item.name, value, scheme.data), shown)
        else:
            items[item.name] = ItemResult(
                item, answer=written[item.name].text, blank=written[item.name].blank
            )
    contained = [
        f"{name} was kept from spoiling the other exercises: {verdict.cause}"
        for name, verdict in verdicts.items()
        if verdict.mistake in (*STOPS, "exit_called")
    ]
    repairs = tuple(dict.fromkeys((*submission.repairs, *map(str, accidents), *contained)))
    too_new = [
        f"{name} was not graded: {verdict.cause} Grade again with a newer Python and --force."
        for name, verdict in verdicts.items()
        if verdict.mistake == NEWER_PYTHON
    ]
    return replace(not_graded(submission, (), *answers.unreadable, *too_new), items=items, repairs=repairs)


def not_graded(submission: Submission, items: Iterable[Item], *reasons: str) -> StudentResult:
    return StudentResult(
        submission.student,
        {item.name: ItemResult(item) for item in items},
        submission.time,
        submission.late,
        tuple(filter(None, (submission.problem, *reasons))),
        submission.repairs,
        submission.notes,
        submission.missing,
    )


def _graded_code(answer: Answer) -> str:
    """The function, with the imports, helpers and constants that ran for it."""
    program = answer.program
    with PARSING:
        blocks = {place: Block(place, source) for place, source in program.sources.items()}
        steps = [Placed(statements_of(blocks[at].python)[n], blocks[at], n, 0) for at, n in program.steps]
    parts = (step.block.python if step.statement.error else step.source for step in steps)
    return "\n\n".join(dict.fromkeys(parts))[:MAX_CHARACTERS]
