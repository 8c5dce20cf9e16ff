"""What the site's web worker calls, in a learner's folder that it has unpacked. Pyodide runs this."""

import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from nnlm_lab.assignment import QUIZ_PREFIX
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.language import _
from nnlm_lab.notebooks.ipynb import Notebook, notebook_bytes, read_notebook
from nnlm_lab.run.failures import MISSING_LIBRARY
from nnlm_lab.run.here import scratch_folder
from nnlm_lab.run.job import IMPORTING, run_job
from nnlm_lab.run.limits import LIMITS
from nnlm_lab.run.process import Report, Worker, write_files
from nnlm_lab.student.saved_work import SavedWork

Watch = Callable[[str, float], object]


class _Stopped(KeyboardInterrupt):
    """Like an interrupt, it passes through the notebook's code."""


class _InThisProcess(Worker):
    """The page holds the clock. At a slow step it ends Python, and asks again with that step `stopped`."""

    def __init__(self, watch: Watch, stopped: list[str]) -> None:
        super().__init__(LIMITS)  # Not a learner's half of it, as Python is slower here than in grading.
        self._on_step, self._stopped = watch, stopped

    def run(
        self, job: dict[str, Any], files: Mapping[str, bytes | Path], seconds: tuple[float, float]
    ) -> Report:
        report = Report()

        def read(line: str) -> None:
            report.read(line.encode())
            step = f"spot {report.step}" if "find_spots" in job else report.step
            if step in self._stopped:
                raise _Stopped(report.step)
            is_timed = report.step not in ("", IMPORTING)
            self._on_step(step, max(self.limits.seconds, report.allowed(*seconds)) if is_timed else 0)

        with scratch_folder(files) as folder:
            try:
                run_job(job, folder, read)
            except _Stopped as stop:
                report.step, report.stop = str(stop), "time_limit"
        for facts in report.answers.values():
            # The set-up cells import what the browser lacks. If an answer needs that, its own error says so.
            facts["failures"] = [each for each in facts["failures"] if "No module named" not in each[2]]
        return report


def respond(request: str, watch: Watch) -> str:
    """Do an `action`, with the visitor's `answers` by grade id. `watch` gets each step and its seconds."""
    asked, here = json.loads(request), Path.cwd()
    if asked["action"] == "hint":
        return _hints(asked["name"], asked["number"])
    left = _fill_in(here, asked["answers"])
    if asked["action"] == "check":
        return _check(here, asked["name"], _InThisProcess(watch, asked["stopped"]))
    if left:
        write_files(here, {"answers_to_removed_questions.txt": "\n\n".join(left).encode()})
    return shutil.make_archive(str(here), "zip", here.parent, here.name)


@cache
def _blank_notebooks(folder: Path) -> dict[Path, Notebook]:
    return {path: read_notebook(path.read_bytes(), path.name) for path in folder.glob("*.ipynb")}


def _fill_in(folder: Path, answers: Mapping[str, str]) -> list[str]:
    """Returns the answers that have no cell, as the site was rebuilt without it."""
    left = dict(answers)
    for path, notebook in _blank_notebooks(folder).items():
        cells = [
            cell.stored | {"source": left.pop(cell.grade_id, cell.source)}
            if cell.is_solution
            else cell.stored
            for cell in notebook.cells
        ]
        path.write_bytes(notebook_bytes(cells, notebook.metadata))
    return list(left.values())


def _check(folder: Path, name: str, worker: _InThisProcess) -> str:
    work = SavedWork.read(folder)
    if name.startswith(QUIZ_PREFIX):
        return work.quiz_verdict(name).message
    runner, tried, verdict = replace(work.runner, worker=worker), set[str](), None
    wanted = {name}
    while wanted != tried:  # If it fails, the exercises that it calls may be to blame.
        tried, verdict = wanted, runner.verdicts({each: stored_exam(each) for each in wanted})[name]
        failed = [runner.trials[each] for each in tried if runner.trials[each].verdict.status == "failed"]
        wanted = tried.union(*(trial.uses for trial in failed))
    assert verdict
    if verdict.needs_spot:
        verdict = runner.with_spot(verdict, stored_exam(name))
    if verdict.mistake == MISSING_LIBRARY:
        remark = _("The browser has only NumPy, and cannot load the course's data. JupyterLab has the rest.")
        verdict = replace(verdict, advice=remark)
    printed = str(runner.trials[name].observation.get("printed", "")).rstrip()
    heading = _("On the first case, {name} printed:", name=name)
    return f"{verdict.message}\n\n{heading}\n{printed}" if printed else verdict.message


def _hints(name: str, number: int) -> str:
    hints = stored_exam(name).hints
    given = [f"{each}. {_(text)}" for each, text in enumerate(hints[:number], start=1)]
    headline = _("Hint {number} of {count} for {name}.", number=len(given), count=len(hints), name=name)
    return "\n".join([headline, *given])
