"""Reading a .ipynb file as editors and accidents leave it. Needs no nbformat, and validates nothing else."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nnlm_lab.errors import KitError
from nnlm_lab.language import N_, _
from nnlm_lab.notebooks.notices import Notice

MAX_BYTES = 100_000_000
MAX_CELLS = 5_000
_HEAVY_BYTES = 20_000_000

_DECODER = json.JSONDecoder(strict=False)
_SIGNS = {
    r"\A\s*\Z": N_("{file} is empty."),
    r"\APK\x03\x04": N_("{file} is a zip archive, not a notebook."),
    r"\A%PDF": N_("{file} is a PDF, not a notebook. The .ipynb file itself is needed."),
    r"\A\s*<[!a-zA-Z?]": N_("{file} is a web page, not a notebook. The .ipynb file itself is needed."),
    r"(?m)^<{7} ": N_("{file} holds an unresolved git merge conflict."),
    r"\A\s*[^\s{]": N_("{file} is not a notebook."),
}


@dataclass(frozen=True)
class Cell:
    """`kind` is "code", "markdown" or "raw". `stored` is the cell's JSON, outputs and all."""

    kind: str
    source: str
    metadata: dict[str, Any]
    stored: dict[str, Any]

    @cached_property
    def tags(self) -> dict[str, Any]:
        """What nbgrader notes about the cell."""
        return _mapping(self.metadata.get("nbgrader"))

    @property
    def id(self) -> str:
        return str(self.stored.get("id") or "")

    @property
    def grade_id(self) -> str:
        return str(self.tags.get("grade_id") or "")

    @property
    def is_solution(self) -> bool:
        """Whether the cell is tagged as one that the student fills in."""
        return bool(self.tags.get("solution"))

    @property
    def is_skipped(self) -> bool:
        """Whether its author keeps it from being run for the answers, as for a training loop."""
        return isinstance(tags := self.metadata.get("tags"), list) and "skip-in-grading" in tags


@dataclass(frozen=True)
class Notebook:
    cells: list[Cell]
    metadata: dict[str, Any]
    repairs: list[Notice]

    @property
    def declared_name(self) -> str:
        """Which of the kit's notebooks its metadata says that it is, such as "2_forward", or ""."""
        return str(_mapping(self.metadata.get("nnlm")).get("notebook") or "")


def read_limited(path: Path) -> bytes:
    """Enough of a file for `read_notebook` to read it, or to refuse it as too large."""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_BYTES) + 1)


def read_notebook(content: bytes, label: str) -> Notebook:
    """Read a notebook that messages will call `label`. If it cannot be read, KitError gives the reason."""
    if len(content) > MAX_BYTES:
        raise KitError(
            _(
                "{file} is larger than {size} MB. Clear its outputs and save it.",
                file=label,
                size=MAX_BYTES // 10**6,
            )
        )
    encoding = json.detect_encoding(content)
    text = content.decode(encoding, "replace")
    repairs = [] if encoding == "utf-8" else [Notice("encoding", label)]
    if len(content) > _HEAVY_BYTES:
        repairs.append(Notice("large", label, str(len(content) // 10**6)))
    try:
        stored = _mapping(_DECODER.decode(text))
    except (ValueError, RecursionError) as error:
        stored = {"cells": _whole_cell_list(text, label, error)}
        repairs.append(Notice("cut_short", label))
    cells = stored.get("cells")
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise KitError(
            _("{file} is not a Jupyter notebook of format 4: it has no list of cells.", file=label)
        )
    if len(cells) > MAX_CELLS:
        raise KitError(_("{file} has more than {count:,} cells.", file=label, count=MAX_CELLS))
    return Notebook([_cell(cell, label) for cell in cells], _mapping(stored.get("metadata")), repairs)


def notebook_bytes(cells: list[dict[str, Any]], metadata: dict[str, Any]) -> bytes:
    """A .ipynb file. Cells have ids from format 4.5 on."""
    minor = 5 if any("id" in cell for cell in cells) else 4
    stored = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": minor}
    # Readable, as Jupyter writes it. Half of a character, which UTF-8 cannot hold, stays a JSON escape.
    return (json.dumps(stored, indent=1, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def _whole_cell_list(text: str, label: str, error: Exception) -> Any:
    """Any cell might hold an answer or its helper, so damage is forgiven only outside the list of cells."""
    if start := re.search(r'"cells"\s*:\s*(?=\[)', text):
        try:
            return _DECODER.raw_decode(text, start.end())[0]
        except (ValueError, RecursionError):
            pass
    for sign, reason in _SIGNS.items():
        if re.search(sign, text):
            raise KitError(_(reason, file=label))
    if isinstance(error, json.JSONDecodeError):
        raise KitError(
            _(
                "{file} is cut short or damaged at line {line}, so answers may be missing from it.",
                file=label,
                line=error.lineno,
            )
        )
    raise KitError(_("{file} is cut short or damaged, so answers may be missing from it.", file=label))


def _cell(stored: dict[str, Any], label: str) -> Cell:
    source = stored.get("source") or ""
    lines = source if isinstance(source, list) else [source]
    if not all(isinstance(line, str) for line in lines):
        raise KitError(_("{file} is damaged: the source of a cell is not text.", file=label))
    # JSON can spell half of a surrogate pair, which Python can neither compile nor save.
    text = re.sub(r"\r\n?", "\n", "".join(lines)).encode("utf-8", "replace").decode()
    return Cell(str(stored.get("cell_type", "code")), text, _mapping(stored.get("metadata")), stored)


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
