"""One file of a student's: which notebook of the assignment it is, and what it answers."""

import re
from collections import Counter
from functools import cached_property
from pathlib import PurePosixPath

from nnlm_lab.answers.code import CodeCell, Definition, notebook_code, script_code, the_definition
from nnlm_lab.answers.finding import WorkFile
from nnlm_lab.answers.repairs import repaired
from nnlm_lab.assignment import ANSWER_SUFFIX, QUIZ_PREFIX, Assignment
from nnlm_lab.notebooks.ipynb import read_notebook
from nnlm_lab.notebooks.signs import STUB, signs

_LEAST_LIKENESS = 0.2


class AnswerFile:
    """Raises KitError if the file cannot be read."""

    def __init__(self, file: WorkFile, assignment: Assignment) -> None:
        self.file, self.label, self.assignment = file, file.label, assignment
        self.stem = PurePosixPath(file.label).stem
        self.notebook = None if file.is_script else read_notebook(file.content, file.label)
        self.cells: list[CodeCell] = (
            notebook_code(self.notebook, file.label, assignment.skipped)
            if self.notebook
            else script_code(file.content, file.label)
        )
        self.grade_ids = {cell.grade_id for cell in self.cells} - {""}

    @cached_property
    def defined(self) -> dict[str, Definition]:
        """The functions of the assignment that it has."""
        names = {
            name for cell in self.cells for name in (*cell.names, cell.grade_id.removesuffix(ANSWER_SUFFIX))
        }
        found = {name: the_definition(self.cells, name) for name in self.assignment.homes if name in names}
        return {name: each for name, each in found.items() if each}

    @cached_property
    def marked(self) -> set[str]:
        """The functions that it shows to be its own, by an answer cell or by defining and checking them."""
        tagged = {tag.removesuffix(ANSWER_SUFFIX) for tag in self.grade_ids}
        checked = {name for cell in self.cells for name in cell.checked}
        return (tagged & self.assignment.homes.keys()) | (self.defined.keys() & checked)

    @cached_property
    def belongs_to(self) -> str:
        """The name of the assignment that it is most like."""
        own = self.assignment
        if not self.notebook or self._declared:
            return own.name
        candidates = {own.name: frozenset[str]().union(*own.signs.values()), **own.others}
        return max(candidates, key=lambda name: len(self._signs & candidates[name]))

    @cached_property
    def language(self) -> str:
        """That of the edition whose text it shares most of. Its metadata may be lost."""
        editions = self.assignment.signs_by_language
        return max(
            editions, key=lambda code: sum(len(self._signs & each) for each in editions[code].values())
        )

    @cached_property
    def home(self) -> str | None:
        """The stem of the notebook that it is a copy of, or None for a file of the student's own making."""
        own = self.assignment
        if not self.notebook or self._declared:
            return self._declared
        if self.stem in own.notebooks and self.defined and self.marked <= own.asked_in(self.stem):
            return self.stem
        edition = own.signs_by_language[self.language]
        likeness = {stem: len(self._signs & found) / (len(found) or 1) for stem, found in edition.items()}
        if likeness[stem := max(likeness, key=likeness.__getitem__)] >= _LEAST_LIKENESS:
            return stem
        homes = Counter(own.homes[name] for name in self.marked or self.defined)
        return next((home for home, count in homes.items() if count > homes.total() / 2), None)

    @cached_property
    def owned(self) -> set[str]:
        """The functions that it is meant to answer. Any other that it defines is a helper here."""
        return self.assignment.asked_in(self.home) | self.marked if self.home else set(self.defined)

    @cached_property
    def answers(self) -> dict[str, Definition]:
        """What it defines, apart from the functions that its notebook gives."""
        cells = self.assignment.notebooks[self.home].cells if self.home else []
        given = {name for cell in cells for name in re.findall(r"^(?:def|class) (\w+)", cell.source, re.M)}
        return {name: each for name, each in self.defined.items() if name in self.owned or name not in given}

    @cached_property
    def attempts(self) -> set[str]:
        written = set(self.assignment.names("written"))
        cells = [cell for cell in self.notebook.cells if cell.grade_id in written] if self.notebook else []
        filled = {cell.grade_id for cell in cells if cell.source.strip() and not STUB.search(cell.source)}
        return {name for name, answer in self.answers.items() if answer.attempted} | filled

    def rank(self, passes: int = 0) -> tuple[object, ...]:
        """Of copies of one notebook, the highest counts. A backup does only if no other has an answer."""
        named_rightly = PurePosixPath(self.label).name == f"{self.home}.ipynb"
        is_work = bool(self.attempts), not self.file.is_backup
        return *is_work, passes, self.file.time, len(self.attempts), named_rightly

    @cached_property
    def cells_to_run(self) -> list[CodeCell]:
        exercises = {name: each for name, each in self.answers.items() if not name.startswith(QUIZ_PREFIX)}
        return repaired(self.cells, exercises)

    @cached_property
    def _signs(self) -> frozenset[str]:
        return signs(self.notebook) if self.notebook else frozenset()

    @cached_property
    def _declared(self) -> str | None:
        """The home that its metadata and its tags agree on, which spares comparing the text."""
        name, notebooks = self.notebook and self.notebook.declared_name, self.assignment.notebooks
        stems = [stem for stem, each in notebooks.items() if name and each.declared_name == name]
        tags = {cell.grade_id for stem in stems for cell in notebooks[stem].cells if cell.is_solution}
        return stems[0] if len(stems) == 1 and tags & self.grade_ids else None
