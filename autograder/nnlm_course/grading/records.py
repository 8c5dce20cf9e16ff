"""The JSON files in records/<assignment>.

A dataclass is stored with a key for each field that is not at its default. So released keys and defaults
never change, and a new field needs a default.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from cattrs import BaseValidationError
from cattrs.preconf.json import make_converter

from nnlm_course.course.folder import FORMAT, Course, DamagedFile, read_stored
from nnlm_lab.files import write_atomically

STRAYS, ARRIVING, ENTERED = "strays", "arriving", "entered"  # The names of lists.
T = TypeVar("T")
converter = make_converter(omit_if_default=True)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


def save(path: Path, value: object) -> None:
    write_atomically(path, json.dumps({"format": FORMAT, **converter.unstructure(value)}))


def load(path: Path, kind: type[T]) -> T | None:
    """None if the file is absent or damaged."""
    with suppress(FileNotFoundError, DamagedFile, BaseValidationError):
        return converter.structure(read_stored(path), kind)
    return None


class Records:
    """One assignment's lists."""

    def __init__(self, course: Course, assignment: str) -> None:
        self.folder = course.records(assignment)

    def read_list(self, name: str) -> list[Any]:
        path = self.folder / f"{name}.json"
        try:
            return read_stored(path)[name] if path.exists() else []
        except (DamagedFile, KeyError) as error:
            raise self._damaged(name) from error

    def read_entries(self, name: str, kind: type[T]) -> list[T]:
        """A list of dataclasses."""
        try:
            return [converter.structure(entry, kind) for entry in self.read_list(name)]
        except (BaseValidationError, KeyError, TypeError) as error:
            raise self._damaged(name) from error

    def save_list(self, name: str, entries: list[Any]) -> None:
        save(self.folder / f"{name}.json", {name: entries})

    def _damaged(self, name: str) -> DamagedFile:
        path = self.folder / f"{name}.json"
        return DamagedFile(f"{path} is damaged. Restore it from a backup, or delete it to go on without it.")
