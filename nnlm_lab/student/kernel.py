"""The cells that a kernel has run. Its notebook's file may not hold them yet."""

import hashlib
import json
import os
import re
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from nnlm_lab.answers.answer_file import AnswerFile
from nnlm_lab.files import write_atomically
from nnlm_lab.notebooks.manifest import fingerprint
from nnlm_lab.syntax import as_python, names_made_in, names_set_in

_CALLS_THE_KIT = re.compile(r"^[^#\n]*(?<!def )\b(?:update|hand_in|progress)\(", re.M)


@dataclass(frozen=True)
class Run:
    """`cell` is the cell's id, where the editor tells it. A cell that was deleted has no `source`."""

    source: str
    time: float
    cell: str = ""


class Kernel:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self.runs = [Run(source, time.time()) for source in shell.history_manager.input_hist_raw if source]
        shell.events.register("pre_run_cell", self._before)

    @property
    def notebook(self) -> Path | None:
        """Its notebook's file, if JupyterLab or VS Code has told it, and it was not renamed since."""
        told = self._shell.user_ns.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", "")
        paths = (Path(told), Path(Path(told).name))
        return next((path.resolve() for path in paths if path.suffix == ".ipynb" and path.is_file()), None)

    def since(self, saved: float) -> list[Run]:
        """The runs after a time. Of one cell, only the last."""
        last = {run.cell: run for run in self.runs}
        return [run for run in self.runs if run.time > saved and (not run.cell or last[run.cell] is run)]

    def last_setting(self, name: str) -> Run | None:
        return next((run for run in self.runs[::-1] if name in names_set_in(as_python(run.source))), None)

    def _before(self, info: Any) -> None:
        last = self.runs[-1].source.strip() if self.runs else ""
        if last.startswith("%%") and last.partition("\n")[2].strip() == info.raw_cell.strip():
            return  # That magic is running the rest of its cell.
        about = (getattr(self._shell, "parent_header", None) or {}).get("metadata") or {}
        self.runs += [Run("", time.time(), cell) for cell in about.get("deletedCells") or []]
        self.runs.append(Run(info.raw_cell, time.time(), about.get("cellId") or ""))
        if notebook := self.notebook:
            runs = (run for run in self.since(0) if run.cell and not _CALLS_THE_KIT.search(run.source))
            noted = [[run.time, fingerprint(run.source), _defined(run)] for run in runs if _defined(run)]
            with suppress(OSError):
                write_atomically(_note(notebook), json.dumps(noted))


def this_kernel() -> Kernel | None:
    """None outside IPython. The first call starts the record."""
    ipython = sys.modules.get("IPython")
    return _kernel_of(shell) if ipython and (shell := ipython.get_ipython()) else None


def run_but_not_saved(file: AnswerFile, folder: Path) -> list[str]:
    """A name from each cell that was run, by any kernel, after this notebook was saved without it."""
    saved = {fingerprint(cell.source) for cell in file.notebook.cells} if file.notebook else set()
    with suppress(OSError, ValueError, TypeError, LookupError):
        noted = json.loads(_note((folder / file.label).resolve()).read_bytes())
        return [str(name) for at, code, name in noted if at > file.file.time[0] and code not in saved]
    return []


@cache
def _kernel_of(shell: Any) -> Kernel:
    return Kernel(shell)


@cache
def _defined(run: Run) -> str:
    """The last name that a cell defines or assigns. A cell that only imports or prints is not work."""
    names = names_made_in(as_python(run.source))
    return names[-1] if names else ""


def _note(notebook: Path) -> Path:
    """Where a kernel tells the others what it has run. It holds no code."""
    key = hashlib.sha256(os.fsencode(Path.home()) + os.fsencode(notebook)).hexdigest()
    return Path(tempfile.gettempdir(), f"nnlm-runs-{key[:24]}.json")
