"""Running answers as grading does: confined, under limits, with correct pieces, and judged outside."""

import hashlib
import json
import re
import shutil
import threading
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nnlm_course.confinement import Confinement, seccomp
from nnlm_course.confinement.view import environment, library_folders, python_command
from nnlm_course.exercises import reference_source
from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_course.runner.newer_python import NEWER_PYTHON, for_newer_python
from nnlm_lab.answers.combining import Answers
from nnlm_lab.checker.exam import Exam, stored_exam
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.files import data_folder
from nnlm_lab.run import limits
from nnlm_lab.run.copies import with_best_copies
from nnlm_lab.run.failures import MISSING_LIBRARY
from nnlm_lab.run.process import WORKER, Report, Worker
from nnlm_lab.run.verdicts import NOT_REACHED, Runner

# An answer that fails with one of these may be right, so it gets no final 0.
NEEDS_REVIEW = (NEWER_PYTHON, MISSING_LIBRARY, NOT_REACHED)

_FEW_NUMBERS = 3
_kept = threading.local()  # Each thread's worker. Students share its imports, but each job is a new fork.


@dataclass(frozen=True)
class Grader:
    """Answers see only a copy of `data`. `sources` are the solutions of an instructor's own exercises."""

    confinement: Confinement
    sources: Mapping[str, str] = field(default_factory=dict)
    data: Path | None = None
    reports: list[Report] = field(default_factory=list)  # Of each job so far.
    replay: Iterator[Report] | None = None

    def replaying(self) -> "Grader":
        """A grader for the same calls again. It runs nothing, and gets the reports that this one got."""
        return replace(self, replay=iter(self.reports))

    def best_copies(self, answers: Answers) -> Answers:
        """With the copy of each notebook that counts."""
        return with_best_copies(self._runner(answers))

    def verdicts(self, answers: Answers, exams: Mapping[str, Exam]) -> dict[str, Verdict]:
        """An answer that loops, crashes or fills the memory fails alone."""
        verdicts = (runner := self._runner(answers)).verdicts(exams)
        for name, verdict in verdicts.items():
            trial = runner.trials[name]
            if verdict.status != "passed" and trial.observation and not (trial.error or verdict.mistake):
                verdicts[name] = verdict = replace(verdict, outputs=_digest(exams[name], trial.observation))
            if newer := for_newer_python(name, trial.error, answers.exercise_files.get(name)):
                verdicts[name] = newer
            # Grading, which has hidden cases, spends this time only on failures that have no single cause.
            elif verdict.needs_spot and not (verdict.single and any(c.hidden for c in exams[name].cases)):
                verdicts[name] = runner.with_spot(verdict, stored_exam(name, answers.asked.exercises))
        return verdicts

    def outcomes(
        self, answers: Answers, exams: Mapping[str, Exam], right: Collection[str]
    ) -> dict[str, list[dict[str, Any]]]:
        """What answers do on each case, unjudged. Correct pieces stand in for all that are not `right`."""
        return self._runner(answers).outcomes(exams, right)

    def _runner(self, answers: Answers) -> Runner:
        order = list(answers.asked.exercises or EXERCISES)
        solutions = {name: reference_source(name) for name in EXERCISES} | dict(self.sources)
        worker = getattr(_kept, "worker", None)
        if not worker or (worker.confinement, worker.limits) != (self.confinement, limits.LIMITS):
            worker = _kept.worker = _ConfinedWorker(self)
        worker.grader = self
        return Runner(answers, worker, self.data or data_folder(), order, solutions, lendable=solutions)


class _ConfinedWorker(Worker):
    def __init__(self, grader: Grader) -> None:
        super().__init__(limits.LIMITS)
        self.confinement, self.grader = grader.confinement, grader

    def run(
        self, job: dict[str, Any], files: Mapping[str, bytes | Path], seconds: tuple[float, float]
    ) -> Report:
        if self.grader.replay:
            return next(self.grader.replay)
        self.grader.reports.append(super().run(job, files, seconds))
        return self.grader.reports[-1]

    def command(self, scratch: Path) -> tuple[list[str], dict[str, str], dict[str, Any]]:
        command = [*self.confinement.command(scratch), *python_command(), str(WORKER)]
        libraries, seccomp_copy = list(map(str, library_folders())), shutil.copy(seccomp.__file__, scratch)
        return command, environment(scratch), {"libraries": libraries, "filter": seccomp_copy}


def _digest(exam: Exam, observation: dict[str, Any]) -> str:
    """Of the visible results, but for rounding. It is "" if they are as plain as None or all zeros."""
    outcomes = zip(exam.cases, observation["outcomes"], strict=True)
    values = [outcome["value"] for case, outcome in outcomes if not case.hidden]
    rounded = json.loads(json.dumps(values), parse_float=lambda text: f"{float(text) + 0:.5g}")
    text = json.dumps(rounded, sort_keys=True)
    is_plain = len(set(re.findall(r"[\d.]+", re.sub(r'"shape": \[.*?\]', "", text)))) <= _FEW_NUMBERS
    return "" if is_plain else hashlib.sha256(text.encode()).hexdigest()[:16]
