"""From a student's work to the verdicts on it. It needs neither nbgrader nor a gradebook."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from nnlm_course.confinement import Confinement
from nnlm_course.course.catalogue import read_catalogue, with_exercises
from nnlm_course.course.editions import titles
from nnlm_course.course.folder import read_masters
from nnlm_course.course.masters import read_assignment
from nnlm_course.grading.attempts import File, Work
from nnlm_course.grading.counting import count, repairs_in
from nnlm_course.grading.credit import read_credit
from nnlm_course.grading.kit_digest import kit_digest
from nnlm_course.grading.reading import MAX_CHARACTERS, to_read
from nnlm_course.grading.records import digest
from nnlm_course.grading.results import ItemResult, OwnText
from nnlm_course.grading.store import Judgement
from nnlm_course.runner import NEEDS_REVIEW, Grader
from nnlm_lab.answers.combining import Answers
from nnlm_lab.assignment import GIVEN_PREFIX, Assignment, Item
from nnlm_lab.checker.exam import Exam
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.errors import KitError
from nnlm_lab.language import ENGLISH, N_, _, speaking
from nnlm_lab.quiz import QUESTIONS, judge_answer
from nnlm_lab.quiz.experiment_log import load_record
from nnlm_lab.run.limits import STOPS

_WAS_GIVEN = N_("your notebook is from a release that gave you this code. Your instructor sets its points.")
_MOST_PASSAGES = 200
_TICK = re.compile(r"^✓ (\w+):", re.MULTILINE)


@dataclass(frozen=True)
class Scheme:
    """All that a whole class is graded by."""

    assignment: Assignment
    items: tuple[Item, ...]
    masters: dict[str, dict[str, Any]]
    exams: dict[str, Exam]
    data: Path
    hidden: tuple[Path, ...]
    digest: str  # It changes whenever a verdict might. Points, text and partial credit change none.
    sources: dict[str, str]  # Of the instructor's own exercises.
    credit: dict[str, float]
    titles: dict[str, dict[str, str]]  # Of the items, in each other language.

    @classmethod
    def read(cls, masters: Path, seed: int, data: Path, hidden: Iterable[Path] = ()) -> Self:
        """`masters` is solutions/<assignment>. Students' code sees neither it, nor `data`, nor `hidden`."""
        catalogue, items = read_catalogue(masters), gradable_items(masters)
        quiz_key = load_record(data) if any(item.kind == "quiz" for item in items) else None
        exams = {i.name: catalogue.hidden_exam(i.name, seed) for i in items if i.kind == "exercise"}
        assignment, sources = with_exercises(masters), catalogue.sources
        asked = [(item.name, item.notebook, item.kind, item.points > 0) for item in items]
        code = [c.source for each in assignment.notebooks.values() for c in each.cells if c.kind == "code"]
        inputs = [exam.inputs() for exam in exams.values()]
        rules = digest(kit_digest(), seed, asked, code, inputs, quiz_key, sources, assignment.sentences)
        hidden, credit = (masters.parent, data, *hidden), read_credit(masters, assignment)
        named = {code: titles(assignment, code, masters.parents[1]) for code in assignment.editions}
        return cls(
            assignment, items, read_masters(masters), exams, data, hidden, rules, sources, credit, named
        )

    @cached_property
    def max_score(self) -> float:
        return round(sum(item.points for item in self.items), 6)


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


def judge_work(work: Work, read: Callable[[File], bytes], scheme: Scheme, confined: Confinement) -> Judgement:
    """In English, for the instructor. It is then put into the student's language, with no code run again."""
    grader = Grader(confined, scheme.sources, scheme.data)
    with speaking(ENGLISH):
        english = _judged(work, read, scheme, grader)
    if english.language == ENGLISH:
        return english
    with speaking(english.language, scheme.assignment.sentences[english.language]):
        translated = _judged(work, read, scheme, grader.replaying())
    sentences = dict(_pairs(english, translated))
    return replace(english, sentences=sentences | scheme.titles[english.language])


def _pairs(english: Judgement, translated: Judgement) -> Iterator[tuple[str, str]]:
    for kind in ("reasons", "repairs", "notes"):
        if len(getattr(english, kind)) == len(getattr(translated, kind)):
            yield from zip(getattr(english, kind), getattr(translated, kind), strict=True)
    for name, result in english.items.items():
        if (one := result.verdict) and (other := translated.items[name].verdict):
            yield from [(one.cause, other.cause), (one.general, other.general), (one.advice, other.advice)]


def _judged(work: Work, read: Callable[[File], bytes], scheme: Scheme, grader: Grader) -> Judgement:
    """What is readable is judged even if the work needs review, for the reviewer to see."""
    counted = count(work, read, scheme.assignment)
    answers = grader.best_copies(counted.answers)
    verdicts, written = grader.verdicts(answers, scheme.exams), to_read(answers, counted.documents)
    items = {}
    for item in scheme.items:
        if item.kind == "exercise":
            items[item.name] = _exercise(item, verdicts[item.name], answers)
        elif item.kind == "quiz":
            value = answers.quiz.get(item.name)
            shown = "" if value is None else f"def {item.name}():\n    return {value!r:.1000}"
            items[item.name] = ItemResult(item, judge_answer(item.name, value, scheme.data), shown)
        else:
            items[item.name] = ItemResult(item, None, written[item.name].text, blank=written[item.name].blank)
    contained = [
        _("{name} was kept from spoiling the other exercises: {cause}", name=name, cause=verdict.cause)
        for name, verdict in verdicts.items()
        if verdict.mistake in (*STOPS, "exit_called")
    ]
    not_judged = [
        _("{name} was not graded: {cause}", name=name, cause=verdict.cause)
        for name, verdict in verdicts.items()
        if verdict.mistake in NEEDS_REVIEW
    ]
    repairs = (*counted.repairs, *map(str, (*repairs_in(answers), *answers.accidents)), *contained)
    failed = [name for name, each in items.items() if each.verdict and each.verdict.status != "passed"]
    ticked = set(_saved_ticks(answers)) if failed else set()
    return Judgement(
        scheme.digest,
        kit_digest(),
        items,
        files={name: counted.files[each.file] for name, each in answers.kept.items()},
        documents=tuple(counted.documents),
        passed_over=tuple(counted.passed_over),
        reasons=(*counted.reasons, *not_judged),
        repairs=tuple(dict.fromkeys(repairs)),
        notes=(*counted.notes, *map(str, answers.copy_notices)),
        missing=tuple(answers.missing),
        ticked_but_failed=tuple(name for name in failed if name in ticked),
        language=answers.language,
        own_text=tuple(_own_text(answers)),
        retry=bool(not_judged),
    )


def _exercise(item: Item, verdict: Verdict, answers: Answers) -> ItemResult:
    answer = answers.functions.get(item.name)
    code = answer.code[:MAX_CHARACTERS] if answer else ""
    notebook = answer and answer.file.notebook
    for cell in notebook.cells if notebook else ():
        is_given = GIVEN_PREFIX + item.name in (cell.grade_id, cell.stored.get("id"))
        if is_given and answer and answer.source in cell.source:
            return ItemResult(item, Verdict(item.name, "unattempted", _(_WAS_GIVEN)), code, was_given=True)
    return ItemResult(item, verdict, code)


def _own_text(answers: Answers) -> Iterator[OwnText]:
    code = {line for each in answers.functions.values() for line in each.code.split("\n")}
    for each in answers.passages[:_MOST_PASSAGES]:
        if text := "\n".join(line for line in each.text.split("\n") if line not in code).strip():
            yield OwnText(each.question, text[:MAX_CHARACTERS], each.cell.kind == "code")


def _saved_ticks(answers: Answers) -> Iterator[str]:
    """Outputs can be edited, so a tick is only shown to the instructor. It changes no score."""
    notebooks = (copies[0].notebook for copies in answers.copies.values())
    for cell in (cell for notebook in notebooks if notebook for cell in notebook.cells):
        outputs = cell.stored.get("outputs")
        for output in outputs if isinstance(outputs, list) else ():
            match output:
                case {"text": text} | {"data": {"text/plain": text}}:
                    yield from _TICK.findall("".join(map(str, text)) if isinstance(text, list) else str(text))
