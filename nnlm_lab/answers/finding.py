"""Finding a student's files in a folder."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nnlm_lab.errors import KitError
from nnlm_lab.language import N_, _
from nnlm_lab.notebooks.ipynb import read_limited

MAX_FILES = 200
MAX_DEPTH = 3
BACKUPS = "backups"

NOTEBOOK_NAME = re.compile(r"\.ipynb(?:\.txt|\.json)?$", re.IGNORECASE)
_BACKUP = re.compile(r"checkpoints/|-checkpoint\.|backup|\.bak\b|\.virtual_documents/|~$", re.IGNORECASE)
_NOT_WORK = {"nnlm_lab", "nnlm_ref", "nnlm_course", "autograder", "solutions", "data", "backup", BACKUPS}
_NOT_WORK |= {"__macosx", "__pycache__", "site-packages", "node_modules"}
_TOO_MANY = N_("{folder} holds more than {most} notebooks and .py files. Name a folder in it.")


@dataclass(frozen=True)
class WorkFile:
    """A notebook or a .py file, from a disk, a zip or a browser. Of two, the newer has the higher `time`.

    `label` is its path, with "/". `error` is a sentence on why it could not be read, if so.
    """

    label: str
    content: bytes = b""
    time: tuple[float, ...] = ()
    is_script: bool = False
    error: str = ""

    @property
    def is_backup(self) -> bool:
        return bool(_BACKUP.search(self.label)) and not self.label.lower().endswith(".zip")


def open_file(path: Path, label: str) -> WorkFile:
    try:
        return WorkFile(label, read_limited(path), (path.stat().st_mtime,), path.suffix.lower() == ".py")
    except OSError as error:
        return WorkFile(label, error=_("{file} cannot be read: {reason}.", file=label, reason=error.strerror))


def work_files(folder: Path, depth: int = MAX_DEPTH, unsaved: str = "") -> list[WorkFile]:
    """The notebooks down to `depth` folders below, the .py files beside them, and the packages they name.

    A package may also be named in the code `unsaved`.
    """
    found: dict[Path, WorkFile] = {}

    def add(path: Path) -> bytes:
        if len(found) == MAX_FILES:
            raise KitError(_(_TOO_MANY, folder=folder, most=MAX_FILES))
        found[path] = open_file(path, path.relative_to(folder).as_posix())
        return found[path].content

    for here, files in _walk(folder, depth):
        notebooks = [path for path in files if NOTEBOOK_NAME.search(path.name)]
        if not notebooks and here != folder:
            continue
        code = [add(path) for path in notebooks + [path for path in files if path.suffix.lower() == ".py"]]
        code.append(unsaved.encode(errors="replace"))
        waiting = [
            path for path in sorted(here.glob("*/")) if path.name.isidentifier() and _may_hold_work(path)
        ]
        for text in code:  # It grows, as one package may import another.
            for package in [each for each in waiting if _imports(text, each.name)]:
                waiting.remove(package)
                inside = (path for _, paths in _walk(package, MAX_DEPTH) for path in paths)
                code += [add(path) for path in inside if path.suffix == ".py"]
    return list(found.values())


def _imports(text: bytes, name: str) -> bool:
    """Whether code, also inside a notebook's JSON, names a folder in an import, a path or a %run."""
    return bool(re.search(rb"(?:from|import|path|run)\b[^\n]{0,80}?\b" + name.encode() + rb"\b", text))


def _walk(folder: Path, depth: int) -> Iterator[tuple[Path, list[Path]]]:
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        deeper = len(here.relative_to(folder).parts) < depth
        folders[:] = sorted(name for name in folders if deeper and _may_hold_work(here / name))
        yield here, [here / name for name in sorted(names) if name[0] != "." and (here / name).is_file()]


def _may_hold_work(folder: Path) -> bool:
    name = folder.name.lower()
    return not (name.startswith(".") or name in _NOT_WORK or os.path.exists(folder / "pyvenv.cfg"))  # noqa: PTH110
