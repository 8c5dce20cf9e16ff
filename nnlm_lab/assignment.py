"""What an assignment asks for. It is read from the masters, and a release carries its description."""

import json
import math
import re
from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, Self

from nnlm_lab.errors import KitError
from nnlm_lab.files import DESCRIPTION, kit_path
from nnlm_lab.language import ENGLISH, _, speaking
from nnlm_lab.notebooks.ipynb import Cell, Notebook, notebook_bytes, read_limited, read_notebook
from nnlm_lab.notebooks.signs import given_lines, signs

QUIZ_PREFIX, GIVEN_PREFIX, ANSWER_SUFFIX = "quiz_", "given_", "_answer"
Kind = Literal["exercise", "quiz", "written"]
_AS_THEY_ARE = ("exercises", "given", "elsewhere", "sentences")
_HEADING = re.compile(r"^#+ +(.+?)(?: +\([^()]*points?[^()]*\))? *$", re.M)


@dataclass(frozen=True)
class Item:
    """A cell that carries points. `written` is any kind that is marked by hand. `title` is its heading."""

    name: str
    notebook: str
    kind: Kind
    points: float
    title: str = field(default="", compare=False)


@dataclass(frozen=True, eq=False)
class Assignment:
    """`notebooks` are by stem, such as "2_forward", in teaching order.

    `earlier_text` holds the `given_lines` of earlier releases. `others` holds the `signs` of each other
    assignment, whose notebooks a student may hand in by mistake. If the instructor has added exercises,
    `exercises` names all in teaching order, with the notebook and the visible exam of each added one.
    `given` holds the source of each exercise that is given away, and `elsewhere` the notebook of each
    one that is not asked for here.

    `editions` holds the notebooks in each language besides its own, and `sentences` the translations of
    what the added exercises say.
    """

    name: str
    notebooks: Mapping[str, Notebook]
    earlier_text: Mapping[str, str] = field(default_factory=dict)
    others: Mapping[str, frozenset[str]] = field(default_factory=dict)
    exercises: dict[str, Any] = field(default_factory=dict)
    given: dict[str, str] = field(default_factory=dict)
    elsewhere: dict[str, str] = field(default_factory=dict)
    language: str = ENGLISH
    editions: Mapping[str, Mapping[str, Notebook]] = field(default_factory=dict)
    sentences: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """From a folder of masters, or of notebooks as they are released."""
        paths = sorted(folder.glob("[!.]*.ipynb"))
        return cls(folder.name, {path.stem: read_notebook(read_limited(path), str(path)) for path in paths})

    @classmethod
    def described_in(cls, folder: Path) -> Self | None:
        """The assignment of a learner's folder or a release. Those of version 1 have no description."""
        path = folder / DESCRIPTION
        return cls.described(path.read_bytes(), str(path)) if path.is_file() else None

    @classmethod
    def described(cls, content: bytes, label: str) -> Self:
        try:
            stored = json.loads(content)
            others = {name: frozenset(found) for name, found in stored["others"].items()}
            editions = {code: _from_json(each) for code, each in stored.get("editions", {}).items()}
            more = {key: dict(stored.get(key, {})) for key in _AS_THEY_ARE}
            notebooks, language = _from_json(stored["notebooks"]), stored.get("language", ENGLISH)
            return cls(
                stored["name"],
                notebooks,
                stored["earlier_text"],
                others,
                language=language,
                editions=editions,
                **more,
            )
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise KitError(_("{file} is damaged. Get it from the course's zip again.", file=label)) from error

    def description(self) -> str:
        """The text of DESCRIPTION. It holds the notebooks, so these must be the ones that students get."""
        others = {name: sorted(found) for name, found in self.others.items()}
        earlier = {line: cell for line, cell in self.earlier_text.items() if self._own_text.get(line) != cell}
        stored = {
            "name": self.name,
            "notebooks": _as_json(self.notebooks),
            "earlier_text": earlier,
            "others": others,
        }
        editions = {code: _as_json(each) for code, each in self.editions.items()}
        more = {key: getattr(self, key) for key in _AS_THEY_ARE}
        return json.dumps(stored | {"language": self.language, "editions": editions} | more)

    @property
    def every_edition(self) -> dict[str, Mapping[str, Notebook]]:
        return {self.language: self.notebooks, **self.editions}

    def in_language(self, language: str) -> Self:
        """If it has no such edition, only the messages change."""
        editions = self.every_edition
        return replace(
            self, language=language, notebooks=editions.pop(language, self.notebooks), editions=editions
        )

    def files(self) -> dict[str, bytes]:
        """Its notebooks, by file name."""
        return {
            f"{stem}.ipynb": notebook_bytes([cell.stored for cell in each.cells], each.metadata)
            for stem, each in self.notebooks.items()
        }

    def speaking(self) -> AbstractContextManager[None]:
        return speaking(self.language, self.sentences.get(self.language))

    def among(self, assignments: Iterable["Assignment"]) -> Self:
        """Told apart from these. A notebook that asks for all that one of ours does is as good as ours."""
        ours = [asked for stem in self.notebooks if (asked := self.asked_in(stem, "exercise"))]
        others = {
            other.name: frozenset[str]().union(
                *(
                    found
                    for stem, found in other.signs.items()
                    if not any(asked <= other.asked_in(stem, "exercise") for asked in ours)
                )
            )
            for other in assignments
            if other.name != self.name
        }
        return replace(self, others=others)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """All that carries points, in the order in which students meet it."""
        items: dict[str, Item] = {}
        for stem, notebook in self.notebooks.items():
            heading = stem
            for cell in notebook.cells:
                if cell.kind == "markdown" and not cell.is_solution:
                    heading = [heading, *_HEADING.findall(cell.source)][-1]
                if not (cell.tags.get("grade") or cell.tags.get("task")):
                    continue
                name, points = cell.grade_id, cell.tags.get("points")
                if name in items:
                    raise KitError(
                        f"The masters of {self.name} grade {name} twice, in {items[name].notebook} and in "
                        f"{stem}. Remove the copy, or give it an id of its own."
                    )
                if not isinstance(points, int | float) or not 0 <= points < math.inf:
                    raise KitError(f"The points of {name} in {stem}.ipynb must be a number, 0 or more.")
                kind = "written" if cell.is_solution or cell.tags.get("task") else _kind(name)
                items[name] = Item(name, stem, kind, float(points), heading)
        return tuple(_numbered(item, items.values()) for item in items.values())

    @cached_property
    def homes(self) -> dict[str, str]:
        """The notebook of each function that students write, also of those that carry no points."""
        return {
            cell.grade_id.removesuffix(ANSWER_SUFFIX): stem
            for stem, notebook in self.notebooks.items()
            for cell in notebook.cells
            if cell.is_solution and not cell.tags.get("grade") and cell.grade_id.endswith(ANSWER_SUFFIX)
        } | {item.name: item.notebook for item in self.items if item.kind != "written"}

    def names(self, kind: Kind) -> list[str]:
        """The items of one kind."""
        return [item.name for item in self.items if item.kind == kind]

    def asked_in(self, stem: str, kind: Kind | None = None) -> set[str]:
        return {name for name, home in self.homes.items() if home == stem and kind in (None, _kind(name))}

    @cached_property
    def skipped(self) -> frozenset[str]:
        """The source of each cell that is not run for the answers. A student's editor may lose its tag."""
        return frozenset(cell.source for cell in self.cells if cell.is_skipped)

    @cached_property
    def cells(self) -> list[Cell]:
        """In every language."""
        return [c for edition in self.every_edition.values() for each in edition.values() for c in each.cells]

    @property
    def first_notebook(self) -> str:
        """The file to open first. A notebook before it is optional, as it carries no points."""
        return f"{[*self.graded_notebooks, *self.notebooks][0]}.ipynb"

    @property
    def graded_notebooks(self) -> list[str]:
        return list(dict.fromkeys(item.notebook for item in self.items if item.points))

    @cached_property
    def signs(self) -> dict[str, frozenset[str]]:
        editions = self.signs_by_language.values()
        return {
            stem: frozenset[str]().union(*(each.get(stem, ()) for each in editions))
            for stem in self.notebooks
        }

    @cached_property
    def signs_by_language(self) -> dict[str, dict[str, frozenset[str]]]:
        return {
            language: {stem: signs(notebook) for stem, notebook in edition.items()}
            for language, edition in self.every_edition.items()
        }

    @cached_property
    def text(self) -> dict[str, str]:
        """The `given_lines` of this release and the earlier ones: what no student wrote."""
        text = {**self.earlier_text, **self._own_text}
        for line, cell in self.earlier_text.items():
            if cell.partition("/")[0] != text[line].partition("/")[0]:  # It has been in several notebooks.
                text[line] = ""
        return text

    @cached_property
    def _own_text(self) -> dict[str, str]:
        return dict(ChainMap(*map(given_lines, self.every_edition.values())))


def assignments_in(*roots: Path) -> list[Assignment]:
    """The assignments that have a folder in one of `roots`. Of two with one name, the later counts."""
    folders = {path.parent.name: path.parent for root in roots for path in root.glob("[!.]*/[!.]*.ipynb")}
    found = []
    for name in sorted(folders):
        with suppress(KitError):  # A fault in one assignment must not stop work on another.
            found += [each] if (each := Assignment.read(folders[name])).homes else []
    return found


@cache
def kit_assignments() -> list[Assignment]:
    """Those that come with the kit. A student's copy of nnlm_lab has none."""
    found = assignments_in(kit_path("assignments"))
    return [each.among(found) for each in found]


def _as_json(notebooks: Mapping[str, Notebook]) -> dict[str, str]:
    return {
        stem: json.dumps({"cells": [cell.stored for cell in each.cells], "metadata": each.metadata})
        for stem, each in notebooks.items()
    }


def _from_json(texts: dict[str, str]) -> dict[str, Notebook]:
    return {stem: read_notebook(text.encode(), stem) for stem, text in texts.items()}


def _kind(function: str) -> Kind:
    return "quiz" if function.startswith(QUIZ_PREFIX) else "exercise"


def _numbered(item: Item, items: Collection[Item]) -> Item:
    same = [each.name for each in items if (each.notebook, each.title) == (item.notebook, item.title)]
    return replace(item, title=f"{item.title} ({same.index(item.name) + 1})") if len(same) > 1 else item
