"""An instructor's course folder, and what its masters ask for. Nothing here imports nbgrader."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nnlm_lab.assignment import Assignment, Item
from nnlm_lab.errors import KitError
from nnlm_lab.files import kit_path

SEED_FILE = "secret_seed.json"
FORMAT = 1  # Of the JSON files that a course folder stores.

Cell = dict[str, Any]


class DamagedFile(KitError):
    """One of the course's own JSON files cannot be read."""


@dataclass(frozen=True)
class Course:
    root: Path

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def gradebook(self) -> Path:
        return self.root / "gradebook.db"

    @property
    def seed(self) -> int:
        seed = read_stored(self.root / SEED_FILE).get("seed")
        if not isinstance(seed, int) or seed < 0:
            raise KitError(f'The "seed" in {self.root / SEED_FILE} must be a whole number, 0 or more.')
        return seed

    def masters(self, assignment: str) -> Path:
        names = sorted({path.parent.name for path in self.root.glob("solutions/[!.]*/*.ipynb")})
        if assignment not in names:
            has = f"This course has no assignment {assignment!r}. It has: {', '.join(names) or 'none'}."
            is_kits = assignment in (folder.name for folder in kit_path("solutions").glob("*/"))
            raise KitError(f"{has} To add it: nnlm init . --add {assignment}" if is_kits else has)
        return self.root / "solutions" / assignment

    def items(self, assignment: str) -> tuple[Item, ...]:
        return self.assignment(assignment).items

    def assignment(self, name: str) -> Assignment:
        return _read_assignment(self.masters(name))

    def released(self, assignment: str) -> Path:
        return self.root / "assignments" / assignment

    def submitted(self, assignment: str, student: str) -> Path:
        return self.root / "submitted" / student / assignment

    def collected(self, assignment: str) -> list[str]:
        """The students who have work in submitted/."""
        ids = (folder.name for folder in self.root.glob("submitted/*"))
        return sorted(id for id in ids if self.submitted(assignment, id).is_dir())

    def autograded(self, assignment: str, student: str) -> Path:
        return self.root / "autograded" / student / assignment

    def records(self, assignment: str) -> Path:
        """Where grading keeps what the gradebook has no place for."""
        return self.root / "records" / assignment


def course_around(folder: Path) -> Course | None:
    here = folder.resolve()
    return next((Course(root) for root in (here, *here.parents) if (root / SEED_FILE).is_file()), None)


def find_course() -> Course:
    """The course folder that the current folder is in."""
    if course := course_around(Path.cwd()):
        return course
    raise KitError(
        f"This is not a course folder: it has no {SEED_FILE}. Go to yours, or make one with `nnlm init DIR`."
    )


def read_stored(path: Path) -> dict[str, Any]:
    """One of the course's own JSON files."""
    try:
        stored = json.loads(path.read_bytes())
        newer = stored["format"] > FORMAT
    except (ValueError, TypeError, KeyError) as error:
        raise DamagedFile(f"{path} is damaged. Restore it from a backup.") from error
    if newer:
        raise KitError(f"{path} was written by a newer version of the kit. Upgrade the kit.")
    return stored


def read_masters(masters: Path) -> dict[str, dict[str, Any]]:
    """Each notebook of solutions/<assignment> by its stem, as JSON with every source in one string."""
    return {
        stem: {
            "cells": [
                cell.stored | {"source": cell.source, "metadata": cell.metadata} for cell in each.cells
            ],
            "metadata": each.metadata,
        }
        for stem, each in _read_assignment(masters).notebooks.items()
    }


def _read_assignment(masters: Path) -> Assignment:
    from nnlm_course.course.masters import read_assignment  # It needs NumPy, which `nnlm --help` does not.

    return read_assignment(masters)


def nbgrader_tags(cell: Cell) -> dict[str, Any]:
    return cell["metadata"].get("nbgrader", {})
