"""From a student's files to one answer for each item. This alone decides which file counts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from statistics import mode

from nnlm_lab.answers.answer_file import AnswerFile
from nnlm_lab.answers.code import Definition
from nnlm_lab.answers.finding import WorkFile
from nnlm_lab.answers.quiz import returned_value
from nnlm_lab.answers.repairs import answer_notices, file_notices
from nnlm_lab.answers.written import Passage, answer_cells, passages_in
from nnlm_lab.assignment import QUIZ_PREFIX, Assignment
from nnlm_lab.errors import KitError
from nnlm_lab.notebooks.notices import Notice
from nnlm_lab.syntax import arguments_of


@dataclass(frozen=True)
class Answer:
    """The definition of one function that counts, and the file that it is in."""

    file: AnswerFile
    definition: Definition

    @property
    def attempted(self) -> bool:
        return self.definition.attempted

    @property
    def source(self) -> str:
        return self.definition.source

    @property
    def place(self) -> str:
        return self.definition.cell.place

    @cached_property
    def code(self) -> str:
        """To show to a reader: its cell, after those of the student's own that set a name in it."""
        if not self.file.notebook:
            return self.source
        given = {cell.source for each in self.file.assignment.notebooks.values() for cell in each.cells}
        shown, words = [self.definition.cell], set(re.findall(r"\w+", self.definition.cell.python))
        for cell in reversed(self.file.cells[: self.definition.number]):
            if cell.names & words and not cell.grade_id and cell.python not in given:
                shown.insert(0, cell)
                words |= set(re.findall(r"\w+", cell.python))
        return "\n\n".join(cell.python.strip("\n") for cell in shown)


@dataclass
class Answers:
    """`exercises` and `questions` are those to report on; `functions` may hold more, for them to call.

    `copies` are the copies of each notebook, of which the first counts, and `loose` the student's own files.
    `passed_over` are the files of other assignments, and `errors` those that could not be read.
    """

    asked: Assignment
    exercises: list[str]
    questions: list[str]
    functions: dict[str, Answer] = field(default_factory=dict)
    copies: dict[str, list[AnswerFile]] = field(default_factory=dict)
    loose: list[AnswerFile] = field(default_factory=list)
    passed_over: list[Notice] = field(default_factory=list)
    errors: list[WorkFile] = field(default_factory=list)
    remarks: list[Notice] = field(default_factory=list)
    supplied: dict[str, AnswerFile] = field(default_factory=dict)  # Of functions that are not asked for.

    @property
    def assignment(self) -> str:
        return self.asked.name

    @property
    def language(self) -> str:
        """That of most of the notebooks that count."""
        return mode([copies[0].language for copies in self.copies.values()] or [self.asked.language])

    @property
    def files(self) -> dict[str, str]:
        """The label of the file that counts for each notebook."""
        return {stem: copies[0].label for stem, copies in self.copies.items()}

    @property
    def all_files(self) -> list[AnswerFile]:
        return [*(file for copies in self.copies.values() for file in copies), *self.loose]

    @property
    def counted(self) -> list[AnswerFile]:
        """All but the spare copies."""
        return [*(copies[0] for copies in self.copies.values()), *self.loose]

    @property
    def spare(self) -> list[AnswerFile]:
        return [file for _, *rest in self.copies.values() for file in rest]

    @property
    def homes(self) -> dict[str, AnswerFile]:
        """The file of each function. Only running its notebook shows an answer that is made in an odd way."""
        usual = {name: self.copies[stem][0] for name, stem in self.asked.homes.items() if stem in self.copies}
        return self.supplied | usual | {name: answer.file for name, answer in self.functions.items()}

    @property
    def exercise_files(self) -> dict[str, AnswerFile]:
        return {name: file for name, file in self.homes.items() if not name.startswith(QUIZ_PREFIX)}

    @cached_property
    def quiz(self) -> dict[str, object]:
        """The answers that were given."""
        found = {name: self.functions[name] for name in self.questions if name in self.functions}
        values = {name: returned_value(each.file.cells, each.definition) for name, each in found.items()}
        return {name: value for name, value in values.items() if value is not None}

    @cached_property
    def answer_cells(self) -> dict[str, list[Passage]]:
        """The filled cells of each written question. A task that has no answer cell is not among them."""
        return answer_cells(self.asked, self.counted)

    @property
    def written(self) -> dict[str, str]:
        """What stands in the answer cell of each written question, or "" if it is blank."""
        return {name: "\n\n".join(each.text for each in cells) for name, cells in self.answer_cells.items()}

    @cached_property
    def passages(self) -> list[Passage]:
        """All the text that the student added, in any file, with the files that count first."""
        return passages_in([*self.counted, *self.spare])

    @property
    def attempted(self) -> set[str]:
        counted = (name for copies in self.copies.values() for name in copies[0].attempts)
        return {*counted, *(name for name, answer in self.functions.items() if answer.attempted)}

    @property
    def missing(self) -> list[str]:
        """The graded notebooks that are absent. One whose answers are mostly in other files is not."""
        attempted, required = self.attempted, set(self.asked.names("exercise"))
        asked = {stem: self.asked.asked_in(stem) & required for stem in self.asked.graded_notebooks}
        absent = {stem: names for stem, names in asked.items() if stem not in self.copies}
        return [stem for stem, names in absent.items() if len(names & attempted) <= len(names) / 2]

    @property
    def unreadable(self) -> list[str]:
        """Why files that may hold work could not be read. An empty one can only stand for an absent one."""
        unfinished = not self.attempted >= set(self.exercises)
        matters = self.missing or not self.attempted or (unfinished and any(f.content for f in self.errors))
        return [file.error for file in self.errors] if matters else []

    @property
    def copy_notices(self) -> list[Notice]:
        notices = []
        for best, *rest in self.copies.values():
            if other := [
                c.label for c in rest if c.file.content != best.file.content and not c.file.is_backup
            ]:
                notices.append(Notice("copy", best.label, ", ".join(other[:5])))
        return notices

    @cached_property
    def accidents(self) -> list[Notice]:
        """What was forgiven inside the files, to find the answers."""
        found, used = [], {}
        for name in (name for name in (*self.exercises, *self.questions) if name in self.functions):
            answer, home = self.functions[name], self.asked.homes[name]
            if notebook := answer.file.notebook:
                used[answer.file] = notebook
                if answer.attempted:
                    found += answer_notices(answer.file.cells, name, answer.definition)
            if answer.attempted and home in self.copies and answer.file.home != home:
                found.append(Notice("other_file", answer.file.label, name, home))
        for file, notebook in used.items():
            found += [*notebook.repairs, *file_notices(file.cells, file.label)]
        return list(dict.fromkeys(found))

    @property
    def repairs(self) -> list[str]:
        return [str(notice) for notice in (*self.remarks, *self.copy_notices, *self.accidents)]

    @cached_property
    def kept(self) -> dict[str, AnswerFile]:
        """The files to hand in or to store, by a safe path. Read again, they give the same answers."""
        kept = {f"{stem}.ipynb": copies[0] for stem, copies in self.copies.items()}
        used = [answer.file for answer in self.functions.values() if answer.attempted]
        has_blank = "" in self.written.values()  # Then any text may be its answer.
        used += [p.file for p in self.passages if has_blank or (p.is_answer and not p.file.file.is_backup)]
        for file in (*used, *self.run_by_others.values()):
            if file.notebook and file not in kept.values():
                name = f"{_safe(file.stem)}.ipynb"
                is_taken = name in kept or file.stem in self.asked.notebooks
                kept[f"{len(kept)}-{name}" if is_taken else name] = file
        return kept | self.modules

    @cached_property
    def run_by_others(self) -> dict[str, AnswerFile]:
        """The notebooks that a `%run` names, by file name."""
        cells = (cell for file in self.counted for cell in file.cells)
        magics = (arguments_of("run_line_magic", cell.python) for cell in cells)
        lines = " ".join(argument for arguments in magics if "run" in arguments for argument in arguments)
        notebooks = {f"{_safe(file.stem)}.ipynb": file for file in self.counted if file.notebook}
        return {name: file for name, file in notebooks.items() if name in lines}

    @cached_property
    def modules(self) -> dict[str, AnswerFile]:
        """The .py files, by their path from the notebooks. Of two with one path, the higher ranked counts."""
        scripts = {PurePosixPath(file.label): file for file in self.loose if not file.notebook}
        tops = {PurePosixPath(label).parent for label in self.files.values()}
        found: dict[str, AnswerFile] = {}
        for path, file in scripts.items():
            outside = next(
                folder for folder in path.parents if folder / "__init__.py" not in scripts or not folder.name
            )
            top = next((folder for folder in path.parents if folder in tops), outside)
            folders = [part for part in path.relative_to(top).parent.parts if part.isidentifier()]
            found.setdefault("/".join([*map(_safe, folders), f"{_safe(path.stem)}.py"]), file)
        return found


def read_files(files: Iterable[WorkFile], assignment: Assignment) -> Answers:
    """Of copies of a notebook the newest counts, until `run.copies` has tried them."""
    answers = Answers(assignment, assignment.names("exercise"), assignment.names("quiz"))
    return combined(answers, list(_readable(files, answers)), {})


def combined(answers: Answers, files: Iterable[AnswerFile], passes: Mapping[str, int]) -> Answers:
    """The answers of these files. `passes` says, by label, how many checks a notebook's copy passes."""
    answers, assignment = replace(answers, functions={}, loose=[]), answers.asked
    copies: dict[str, list[AnswerFile]] = defaultdict(list)
    for file in sorted(files, key=lambda file: file.rank(passes.get(file.label, 0)), reverse=True):
        (copies[file.home] if file.home else answers.loose).append(file)
    answers.copies = {stem: copies[stem] for stem in assignment.notebooks if stem in copies}
    for name, home in assignment.homes.items():
        # One notebook's exercises may have been done in another, or in a spare copy of another.
        spare = [file for file in answers.spare if file.home != home and not file.file.is_backup]
        having = (file for file in (*answers.counted, *spare) if name in file.answers)
        if candidates := [file for file in having if name in file.owned or name in file.attempts]:
            best = max(candidates, key=lambda f: (name in f.attempts, f.home == home, name in f.owned))
            answers.functions[name] = Answer(best, best.answers[name])
    return answers


def _readable(files: Iterable[WorkFile], answers: Answers) -> Iterable[AnswerFile]:
    """The assignment's own files. The others are noted in `answers`."""
    name = answers.assignment
    for file in files:
        try:
            if file.error:
                raise KitError(file.error)
            opened = AnswerFile(file, answers.asked)
        except KitError as error:
            if not file.is_backup:
                answers.errors.append(WorkFile(file.label, file.content[:1], error=str(error)))
            continue
        if opened.belongs_to != name:
            answers.passed_over.append(Notice("foreign", file.label, name, opened.belongs_to))
        elif PurePosixPath(file.label).parts[-3:-1] == ("solutions", name):
            answers.passed_over.append(Notice("kit_solutions", file.label))
        elif opened.home or not file.is_backup:
            yield opened


def _safe(name: str) -> str:
    return re.sub(r"[^\w ().-]|^\.", "_", name)[:60]
