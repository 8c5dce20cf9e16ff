"""Which cells each release had, so that a notebook can be merged against the release that it came from."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically
from nnlm_lab.language import _
from nnlm_lab.notebooks.ipynb import Cell, Notebook

MANIFEST = "nnlm_lab/release.json"
VERSION = 1
STAMP = "nnlm_release"  # In a notebook's metadata, the `stamp` of the release that it was last merged with.


@dataclass(frozen=True)
class ReleaseManifest:
    """`releases` holds for each notebook its cells' fingerprints in each release, oldest first.

    The newest is not enough, as an open tab may save an old notebook again. Their text is not kept, as an
    earlier release may have shown an answer. `data` is the digest of the data.mat that was handed out.
    """

    releases: dict[str, list[list[str]]] = field(default_factory=dict)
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
            earlier = stored.get("earlier", {})
            return cls(
                {stem: [*earlier.get(stem, []), now] for stem, now in stored["cells"].items()}, stored["data"]
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            return cls()

    def write(self, folder: Path) -> None:
        cells = {stem: each[-1] for stem, each in self.releases.items()}
        earlier = {stem: each[:-1] for stem, each in self.releases.items()}
        stored = {"version": VERSION, "cells": cells, "earlier": earlier, "grade_ids": {}, "data": self.data}
        write_atomically(folder / MANIFEST, json.dumps(stored, sort_keys=True))

    def add(self, notebooks: Mapping[str, Notebook]) -> "ReleaseManifest":
        """With these notebooks, by stem, as the newest release."""
        now = {stem: fingerprints(each.cells) for stem, each in notebooks.items()}
        added = {
            stem: [*(old for old in self.releases.get(stem, []) if old != now[stem]), now[stem]]
            for stem in now
        }
        return replace(self, releases=self.releases | added)


def base_of(notebook: Notebook, releases: Sequence[list[str]], known: Iterable[Cell]) -> list[Cell]:
    """The release that a notebook came from: that of its stamp, or else the likest, or else the oldest.

    Its cells are found among the `known` ones and the notebook's own. Any other is left out.
    """
    has = set(fingerprints(notebook.cells))

    def likeness(release: list[str]) -> tuple[bool, int]:
        return stamp(release) == notebook.metadata.get(STAMP), len(has & {*release}) - len({*release} - has)

    cells = {fingerprint(cell.source): cell for cell in [*notebook.cells, *known]}
    return [cells[each] for each in max(releases, key=likeness, default=[]) if each in cells]


def stamp(release: list[str]) -> str:
    return digest("".join(release).encode())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def fingerprint(source: str) -> str:
    """The same for a cell whose editor has only changed the space at the ends of its lines."""
    return digest("\n".join(line.rstrip() for line in source.strip().split("\n")).encode())


def fingerprints(cells: Iterable[Cell]) -> list[str]:
    return [fingerprint(cell.source) for cell in cells]
