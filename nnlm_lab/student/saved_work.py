"""A student's work as it stands in their folder, which is all that a grader will see."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from nnlm_lab.answers.combining import Answers, read_files
from nnlm_lab.answers.finding import WorkFile, work_files
from nnlm_lab.answers.quiz import quiz_verdict
from nnlm_lab.answers.reading import read_likeliest
from nnlm_lab.assignment import Assignment
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.files import data_folder
from nnlm_lab.language import N_, _
from nnlm_lab.notebooks import colab
from nnlm_lab.run.copies import with_best_copies
from nnlm_lab.run.limits import OWN_LIMITS
from nnlm_lab.run.process import Worker
from nnlm_lab.run.verdicts import Runner, is_stopped
from nnlm_lab.student.earlier_weeks import not_asked
from nnlm_lab.student.not_run import GET_BACK
from nnlm_lab.student.solutions_file import borrowed_names, note_borrowed, stored_solutions

OPEN_NOTEBOOK = _("the open notebook")  # Only a kernel has one, and a kernel keeps its language.
_ONE_FOLDER = N_("Keep all your notebooks in one folder.")
_WRITTEN = N_("Written questions left in {notebook}: {count}.")
_NOT_GIVEN = N_(
    "Colab did not give the open notebook. Use File > Download > Download .ipynb, "
    "and upload that file in the Files panel."
)


@dataclass(frozen=True)
class SavedWork:
    """`problems` are sentences on what could not be read. `wanted` are functions to find in other weeks."""

    folder: Path
    found: Answers
    problems: list[str]
    wanted: Collection[str] = ()

    @classmethod
    def read(cls, folder: Path, assignment: Assignment | None = None, unsaved: str = "") -> "SavedWork":
        files, problems = work_files(folder, 0, unsaved), []

        def read(files: list[WorkFile]) -> Answers:
            return read_files(files, assignment) if assignment else read_likeliest(files, [folder])

        if colab.in_colab() and (content := colab.open_notebook()):
            shown = read([in_browser := WorkFile(OPEN_NOTEBOOK, content)])
            copies = read_files(files, shown.asked).copies
            older = [each.file for stem in shown.copies for each in copies.get(stem, [])]
            files, assignment = [in_browser, *(f for f in files if f not in older)], shown.asked
        elif colab.in_colab():
            problems.append(_(_NOT_GIVEN))
        answers = read(files)
        return cls(folder, answers, [*(file.error for file in answers.errors), *problems])

    @cached_property
    def answers(self) -> Answers:
        """Those of the copies that count."""
        has_copies = any(len(copies) > 1 for copies in self.found.copies.values())
        return with_best_copies(self._runner_of(self.found)) if has_copies else self.found

    @cached_property
    def runner(self) -> Runner:
        return self._runner_of(self.answers)

    @cached_property
    def borrowed(self) -> set[str]:
        return borrowed_names(self.folder)

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """On every exercise."""
        return self.verdicts_on(self.answers.exercises)

    def verdicts_on(self, names: Collection[str]) -> dict[str, Verdict]:
        """As in grading, on the visible cases. A borrowed function stands in until one's own passes."""
        tried = [*names, *self.borrowed.intersection(self.runner.answers.exercise_files)]
        verdicts = self.runner.verdicts({name: stored_exam(name) for name in tried})
        return {name: verdicts[name] for name in names}

    def still_borrowed(self) -> set[str]:
        """After `verdicts_on`. One whose own answer passes is struck off the note."""
        trials = self.runner.trials
        passed = {name for name, trial in trials.items() if trial.verdict.status == "passed"}
        note_borrowed(self.folder, self.borrowed - passed)
        return self.borrowed - passed

    def quiz_verdict(self, name: str) -> Verdict:
        return quiz_verdict(name, self.answers.quiz.get(name), data_folder(self.folder))

    def absent(self, exercises: list[str]) -> list[str]:
        """Sentences on the notebooks and answer cells that these exercises need, and that are not there."""
        answers, homes, sentences = self.answers, self.answers.asked.homes, []
        lacking = [name for name in exercises if name in homes and name not in answers.functions]
        lost = [name for name in lacking if homes[name] in answers.copies]
        if files := dict.fromkeys(f"{homes[name]}.ipynb" for name in lacking if name not in lost):
            missing = _("Not found in {folder}: {names}.", folder=self.folder, names=", ".join(files))
            sentences.append(f"{missing} {_(colab.UPLOAD_ADVICE if colab.in_colab() else _ONE_FOLDER)}")
        if lost:
            sentences.append(_("No saved cell defines {names}.", names=", ".join(lost)))
        return [*sentences, _(GET_BACK)] if sentences else []

    def gaps(self) -> list[str]:
        """Sentences on the answers that were stopped, the written ones that are left, and what is absent."""
        answers = self.answers
        stopped = [f"{each.name}: {each.cause}" for each in self.verdicts.values() if is_stopped(each)]
        blank = Counter(item.notebook for item in answers.asked.items if answers.written.get(item.name) == "")
        written = [_(_WRITTEN, notebook=stem, count=blank[stem]) for stem in answers.copies if stem in blank]
        return [*stopped, *written, *self.problems, *self.absent(answers.exercises)]

    def _runner_of(self, answers: Answers) -> Runner:
        answers = replace(answers, supplied=not_asked(self.wanted, answers, self.folder))
        sources = stored_solutions(self.folder).get("sources", {}) if self.borrowed else {}
        order = list(dict.fromkeys([*answers.supplied, *answers.asked.homes]))
        return Runner(answers, own_worker(), data_folder(self.folder), order, sources, self.borrowed)


@cache
def own_worker() -> Worker:
    """It stays, so that only the first check waits for Python to start."""
    return Worker(OWN_LIMITS)
