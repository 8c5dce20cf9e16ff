"""The code in a master. It is read as a student's notebook is: by running it from the top."""

import io
import traceback
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nnlm_lab.assignment import Assignment
from nnlm_lab.errors import KitError
from nnlm_lab.notebooks.ipynb import Cell
from nnlm_lab.notebooks.markers import HIDDEN_TESTS, solved_text, without_blocks
from nnlm_lab.run.guard import OutOfTime, time_limit
from nnlm_lab.run.here import run_here
from nnlm_lab.run.notebook import CELL_BREAK, Work
from nnlm_lab.run.verdicts import data_files
from nnlm_lab.syntax import as_python, names_set_in, parse

SECONDS = 5
_FOLDER = "solutions/"


@dataclass(frozen=True)
class MasterCell:
    assignment: Assignment
    stem: str
    number: int  # Counted from 0.

    @property
    def cell(self) -> Cell:
        return self.assignment.notebooks[self.stem].cells[self.number]

    @property
    def place(self) -> str:
        id = f" ({self.cell.grade_id})" if self.cell.grade_id else ""
        return f"{_FOLDER}{self.assignment.name}/{self.stem}.ipynb, cell {self.number + 1}{id}"

    @property
    def python(self) -> str:
        if isinstance(error := parse(python := as_python(self.cell.source)), SyntaxError):
            raise KitError(f"{self.place}, line {error.lineno}: {type(error).__name__}: {error.msg}.")
        return python

    @property
    def down_to_here(self) -> list["MasterCell"]:
        """The cells that are run, from the top to this one."""
        cells = (MasterCell(self.assignment, self.stem, number) for number in range(self.number + 1))
        return [each for each in cells if each.cell.kind == "code" and not each.cell.is_skipped]

    def fault(self, cause: str) -> KitError:
        return KitError(f"{self.place}: {cause}")

    def source(self, keep: Collection["MasterCell"] | None = None) -> str:
        """The code down to here, without hidden blocks. With `keep`, it has no other answer than those."""
        cells = (c for c in self.down_to_here if keep is None or not c.cell.is_solution or c in keep)
        return CELL_BREAK.join(as_python(solved_text(each.cell.source)) for each in cells)

    def functions(self, names: list[str], solutions: Mapping[str, str], data: Path) -> dict[str, Any]:
        """Run the notebook down to here. It answers the first of `names`, and the others are `solutions`."""
        shown = {c.place: as_python(without_blocks(c.cell.source, HIDDEN_TESTS)) for c in self.down_to_here}
        cells = [(place, python, list(names_set_in(python))) for place, python in shown.items()]
        lent = [name for name in solutions if name != names[0]]
        with self.running():
            found = run_here(
                Work({self.stem: cells}, {names[0]: self.stem}, dict(solutions), lent),
                names,
                data_files(data),
            )
            if not isinstance(
                error := getattr(found[names[0]], "unusable", None), NotImplementedError | None
            ):
                raise error
        if error:
            raise self.fault(
                f"the function {names[0]} must be defined above it, in a cell that is not skipped."
            )
        return found

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run a master's code in silence. An error in it, or an endless loop, is reported with its place."""
        try:
            with redirect_stdout(io.StringIO()), time_limit(SECONDS, lambda file: file.startswith(_FOLDER)):
                yield
        except (Exception, SystemExit, OutOfTime) as error:
            frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(_FOLDER)]
            if not frames:
                raise
            slow = f"it runs for over {SECONDS} seconds. End the loop, or use smaller cases."
            cause = slow if isinstance(error, OutOfTime) else f"{type(error).__name__}: {error}"
            raise KitError(f"{frames[-1].filename}, line {frames[-1].lineno}: {cause}") from error


def cells_of(assignment: Assignment) -> Iterator[MasterCell]:
    for stem, notebook in assignment.notebooks.items():
        yield from (MasterCell(assignment, stem, number) for number in range(len(notebook.cells)))
