"""The base of a merge: the cells of the release that a notebook came from.

A folder keeps every release's, as an open tab may save an old notebook again. A release brings them along,
as Colab keeps no folder. They are kept as digests, as an earlier release may have shown an answer.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically
from nnlm_lab.language import _
from nnlm_lab.notebooks.ipynb import Cell, Notebook

MANIFEST = "nnlm_lab/release.json"
VERSION = 1
STAMP = "nnlm_release"  # In a notebook's metadata, the `stamp` of the release that it was last merged with.


class CellDigest(NamedTuple):
    """`text` is the cell's `fingerprint`. A blank also has the `line_digest` of each of its `lines`."""

    text: str
    id: str = ""
    grade_id: str = ""
    lines: str = ""


Base = list[CellDigest]


@dataclass(frozen=True)
class ReleaseManifest:
    """`releases` holds each notebook's bases, oldest first. `data` is the digest of the data handed out."""

    releases: dict[str, list[Base]] = field(default_factory=dict)
    data: str = ""

    @classmethod
    def read(cls, folder: Path) -> "ReleaseManifest":
        path = folder / MANIFEST
        return cls.parse(path.read_bytes(), str(folder)) if path.is_file() else cls()

    @classmethod
    def parse(cls, content: bytes, label: str) -> "ReleaseManifest":
        """No work depends on the record, so one that is damaged is simply empty."""
        try:
            stored = json.loads(content)
            if stored["version"] > VERSION:
                newer = _(
                    "{place} was made by a newer version of the course kit. Use that version.", place=label
                )
                raise KitError(newer)
            releases = {
                stem: [[CellDigest(*cell) for cell in base] for base in bases]
                for stem, bases in stored.get("releases", {}).items()
            }
            for stem, newest in stored.get("cells", {}).items():  # Before 0.3, only fingerprints were kept.
                earlier = stored.get("earlier", {}).get(stem, [])
                releases[stem] = [list(map(CellDigest, base)) for base in [*earlier, newest]]
            return cls(releases, stored["data"])
        except (ValueError, LookupError, TypeError, AttributeError):
            return cls()

    def write(self, folder: Path) -> None:
        write_atomically(folder / MANIFEST, json.dumps({"version": VERSION, **vars(self)}, sort_keys=True))

    def add(self, notebooks: Mapping[str, Notebook]) -> "ReleaseManifest":
        """With these notebooks, by stem, as the newest release."""
        releases = dict(self.releases)
        for stem, notebook in notebooks.items():
            new = cell_digests(notebook.cells)
            releases[stem] = [*(old for old in releases.get(stem, []) if stamp(old) != stamp(new)), new]
        return replace(self, releases=releases)


def base_of(notebook: Notebook, bases: Iterable[Base]) -> Base:
    """The one that the notebook's stamp names, or else the likest, or else the oldest."""
    has = {fingerprint(cell.source) for cell in notebook.cells}

    def likeness(base: Base) -> tuple[bool, int]:
        texts = {cell.text for cell in base}
        return stamp(base) == notebook.metadata.get(STAMP), len(texts & has) - len(texts - has)

    return max(bases, key=likeness, default=[])


def cell_digests(cells: Iterable[Cell]) -> Base:
    digests = []
    for cell in cells:
        lines = cell.source.split("\n") if cell.is_solution else []
        digests.append(
            CellDigest(fingerprint(cell.source), cell.id, cell.grade_id, " ".join(map(line_digest, lines)))
        )
    return digests


def stamp(base: Base) -> str:
    return digest("".join(cell.text for cell in base).encode())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def fingerprint(source: str) -> str:
    """The same for a cell whose editor has only changed the space at the ends of its lines."""
    return digest("\n".join(line.rstrip() for line in source.strip().split("\n")).encode())


def line_digest(line: str) -> str:
    """The same for a line that is indented or commented out."""
    return digest(line.strip("# \t").encode())
