"""From a student's answers to verdicts. Grading and the notebook's calls all ask here, so they agree."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

from nnlm_lab.answers.code import two_returns
from nnlm_lab.answers.combining import Answers
from nnlm_lab.checker.exam import Exam, stored_exam
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.validating import is_observation, valid_spots
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import _, spoken
from nnlm_lab.run.failures import with_failures
from nnlm_lab.run.guard import SECRET_PACKAGES
from nnlm_lab.run.limits import STOPS, stopped
from nnlm_lab.run.notebook import Work, answer_tried
from nnlm_lab.run.process import FOR_THE_DATA, Report, Worker
from nnlm_lab.syntax import modules_imported

NOT_REACHED = "not_reached"
MAX_DATA_BYTES = 200_000_000

_FIRST_SHARE = 0.1  # Of an answer's time, in the run that all share. Tried alone, it gets the whole.
_PATIENT_STOPS = 3  # After so many slow statements, the others get only that share.
_MOST_STOPS = 20
_NOT_LIBRARIES = {*sys.stdlib_module_names, *SECRET_PACKAGES, "nnlm_lab", "google"}


@dataclass(frozen=True)
class Trial:
    """One try of an answer, which `uses` other exercises. Its `observation` is well formed, or empty."""

    verdict: Verdict
    work: Work
    uses: frozenset[str]
    observation: dict[str, Any]

    @property
    def error(self) -> dict[str, Any]:
        """The first that it raised."""
        raised = (outcome["error"] for outcome in self.observation.get("outcomes", []) if "error" in outcome)
        return self.observation.get("undefined") or next(raised, {})


@dataclass
class Runner:
    """`solutions` are sources of correct functions. Those that are `lendable` may stand in for the exercises
    before an answer in `order`. `slow` are the steps that were stopped, and why: they are not run again.
    """

    answers: Answers
    worker: Worker
    data: Path
    order: Sequence[str]
    solutions: Mapping[str, str] = field(default_factory=dict)
    lendable: Collection[str] = ()
    slow: dict[str, str] = field(default_factory=dict)
    trials: dict[str, Trial] = field(default_factory=dict)

    def verdicts(self, exams: Mapping[str, Exam]) -> dict[str, Verdict]:
        """One run tries them all. An answer that fails there is tried again alone.

        One wrong piece costs once: alone, an answer gets correct functions for the earlier exercises. Those
        that the student has right are replaced only last, as an answer may rely on more that they do.
        """
        names = sorted(exams, key=lambda name: len(self._before(name)))
        if not names:
            return {}
        # The one run has only the solutions that come before all the exams, so that no answer finds its own.
        unasked = [each for each in self._lendable(names[0]) if each not in self.answers.asked.homes]
        first = self._run(
            {name: exams[name] for name in names}, self.work(unasked), {**self.slow}, _FIRST_SHARE
        )
        for name in names:
            trial, earlier = first[name], self._lendable(name)
            known = {each: tried.verdict for each, tried in self.trials.items()}
            right = {each for each in earlier if each in known and known[each].status == "passed"}
            if trial.verdict.status == "failed" and trial.verdict.mistake != NOT_REACHED:
                trial = self._alone(exams[name], [each for each in earlier if each not in right])
            if trial.verdict.status == "failed" and trial.uses & right:
                trial = self._alone(exams[name], earlier)
            verdict = blame(trial.verdict, (known[e] for e in trial.uses if e in known and e not in earlier))
            if answer := self.answers.functions.get(name):
                verdict = with_remark(verdict, two_returns(answer.source))
            self.trials[name] = replace(trial, verdict=verdict)
        return {name: self.trials[name].verdict for name in exams}

    def with_spot(self, verdict: Verdict, visible: Exam) -> Verdict:
        """The search is a job of its own. It sees no hidden case, and cannot change a score."""
        work, seconds = self.trials[verdict.name].work, self.worker.limits.seconds
        job = self._job(work, {verdict.name: None})
        job["find_spots"] = asdict(visible)
        job["imports"].append("nnlm_lab.checker.spot")
        found = self.worker.run(job, self.files, (2 * seconds, 2 * seconds)).answers.get(verdict.name, {})
        code = "\n".join(self._code(work))
        return verdict.with_spots(valid_spots(found.get("observation"), code))

    def outcomes(self, exams: Mapping[str, Exam], right: Collection[str]) -> dict[str, list[dict[str, Any]]]:
        """The outcome of each case, for the answers that ran to the end."""
        lent = dict.fromkeys(each for name in exams for each in self._lendable(name) if each not in right)
        found = self._report(exams, self.work(lent, past_errors=True), {}, 1)[0].answers
        seen = {name: found.get(name, {}).get("observation", {}) for name in exams}
        return {n: o["outcomes"] for n, o in seen.items() if is_observation(o, exams[n]) and "outcomes" in o}

    def work(self, lent: Collection[str] = (), *, past_errors: bool = False) -> Work:
        homes = self.answers.exercise_files
        cells = {
            file.label: [(cell.place, cell.python, sorted(cell.names)) for cell in file.cells_to_run]
            for file in dict.fromkeys(homes.values())
        }
        last = max(lent, key=lambda name: len(self._before(name)), default=None)
        needed = [*self._before(last), last] if last else []  # A solution may call those before it.
        solutions = {name: self.solutions[name] for name in needed if name in self.solutions}
        labels = {name: file.label for name, file in homes.items()}
        asked = self.answers.asked
        earlier_weeks = [name for name in homes if name not in asked.homes and name not in asked.given]
        parameters = {name: stored_exam(name, asked.exercises or None).parameters for name in earlier_weeks}
        return Work(cells, labels, solutions, list(lent), list(self.slow), past_errors, parameters)

    @cached_property
    def files(self) -> dict[str, bytes | Path]:
        """All that a run finds in its folder: the modules that are handed in, and the course's data."""
        beside = self.answers.modules | self.answers.run_by_others
        return data_files(self.data) | {path: file.file.content for path, file in beside.items()}

    def _before(self, name: str) -> list[str]:
        return list(takewhile(lambda each: each != name, self.order))

    def _lendable(self, name: str) -> list[str]:
        return [each for each in self._before(name) if each in self.lendable and each in self.solutions]

    def _alone(self, exam: Exam, lent: list[str]) -> Trial:
        """It goes on past errors, as one may not happen on the student's machine."""
        stops = {step: why for step, why in self.slow.items() if answer_tried(step) != exam.name}
        trial = self._run({exam.name: exam}, self.work(lent, past_errors=True), stops, 1)[exam.name]
        self.slow |= stops
        return trial

    def _run(
        self, exams: Mapping[str, Exam], work: Work, stops: dict[str, str], share: float
    ) -> dict[str, Trial]:
        report, work = self._report(exams, work, stops, share)
        return {name: self._trial(exam, report, work, stops) for name, exam in exams.items()}

    def _report(
        self, exams: Mapping[str, Exam], work: Work, stops: dict[str, str], share: float
    ) -> tuple[Report, Work]:
        """Run until the end is reached, each time without the step that was stopped. `stops` notes it."""
        seconds, inputs = self.worker.limits.seconds, {name: exam.inputs() for name, exam in exams.items()}
        while True:
            work = replace(work, skip=list(stops))
            allowed = share * seconds, 2 * seconds * (1 if len(self.slow) < _PATIENT_STOPS else _FIRST_SHARE)
            report = self.worker.run(self._job(work, inputs), self.files, allowed)
            if report.done or report.step in ("", *stops) or len(stops) >= _MOST_STOPS + len(exams):
                return report, work
            stops[report.step] = report.stop
            if not answer_tried(report.step):
                self.slow[report.step] = report.stop

    def _code(self, work: Work) -> list[str]:
        """Of each cell and each module."""
        code = [python for cells in work.cells.values() for _place, python, _names in cells]
        return code + [cell.python for file in self.answers.modules.values() for cell in file.cells]

    def _job(self, work: Work, inputs: dict[str, Any]) -> dict[str, Any]:
        code = self._code(work)
        own = {path.partition("/")[0].removesuffix(".py") for path in self.answers.modules}
        modules = {module for python in code for module in modules_imported(python)}
        imports = sorted(each for each in modules if each.partition(".")[0] not in _NOT_LIBRARIES | own)
        imports += FOR_THE_DATA if any("load_data" in python for python in code) else ()
        return {"work": vars(work), "inputs": inputs, "imports": imports, "language": spoken()}

    def _trial(self, exam: Exam, report: Report, work: Work, stops: Mapping[str, str]) -> Trial:
        name, facts = exam.name, report.answers.get(exam.name, {})
        uses = frozenset(each for each in self.order if each in facts.get("uses", ()) and each != name)
        observation: Any = facts.get("observation")
        valid = observation if is_observation(observation, exam) else {}
        trial = Trial(judge(exam, observation), work, uses, valid)
        if facts.get("at") in stops:
            verdict = stopped(name, stops[facts["at"]], self.worker.limits)
        elif trial.verdict.status == "passed":
            return trial
        elif not report.done and name in work.homes:
            cause = _("it was not reached, as too many cells above it are slow or end Python.")
            verdict = Verdict(name, "failed", cause, mistake=NOT_REACHED)
        elif observation is None:
            verdict = Verdict(name, "unattempted", _("no function of this name was found."))
        elif trial.error.get("type", "").endswith("MemoryError"):
            verdict = stopped(name, "memory_limit", self.worker.limits)
        else:
            verdict = with_failures(
                trial.verdict, trial.error, facts["failures"], "\n".join(self._code(work))
            )
        return replace(trial, verdict=verdict)


def data_files(folder: Path) -> dict[str, bytes | Path]:
    """The course's data, as a run finds it. The largest files are left out if there is too much."""
    files, room = dict[str, bytes | Path](), MAX_DATA_BYTES
    for size, path in sorted((path.stat().st_size, path) for path in folder.glob("**/*.*") if path.is_file()):
        if (room := room - size) >= 0:
            files[f"data/{path.relative_to(folder).as_posix()}"] = path
    return files


def blame(verdict: Verdict, pieces: Iterable[Verdict]) -> Verdict:
    """An answer that fails, and calls one that does not pass either, is told of no mistake of its own."""
    wrong = [piece for piece in pieces if piece.status != "passed"]
    if verdict.status != "failed" or not wrong:
        return verdict
    name, piece = verdict.name, min(wrong, key=lambda each: (each.mistake == "wrong_piece", each.name))
    if piece.status == "failed":
        cause = _("it calls {piece}, which is not right yet.", piece=piece.name)
        advice = _("Fix {piece} first, then check {name} again.", piece=piece.name, name=name)
    else:
        cause = _("it calls {piece}, which is not attempted yet.", piece=piece.name)
        advice = _("Write {piece} first, then check {name} again.", piece=piece.name, name=name)
    general = _("it calls another exercise that does not pass yet.")
    return Verdict(name, "failed", cause, advice=advice, mistake="wrong_piece", general=general)


def with_remark(verdict: Verdict, *remarks: str) -> Verdict:
    new = [remark for remark in remarks if remark not in verdict.advice]
    return replace(verdict, advice="\n".join(filter(None, [verdict.advice, *new])))


def is_stopped(verdict: Verdict) -> bool:
    return verdict.mistake in STOPS
