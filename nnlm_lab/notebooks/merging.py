"""A three-way merge: a student's notebook, the release that it came from (the base), and a new release."""

import re
import uuid
from dataclasses import dataclass, field
from typing import Any

from nnlm_lab.language import _
from nnlm_lab.notebooks.ipynb import Cell
from nnlm_lab.notebooks.manifest import fingerprint, fingerprints
from nnlm_lab.notebooks.markers import SOLUTION, blocks
from nnlm_lab.notebooks.pairing import Pairs, add_pairs, id_of, pair_cells
from nnlm_lab.notebooks.signs import given_text

Stored = dict[str, Any]
_DOCSTRING = re.compile(r'^[ \t]+r?""".*?"""', re.M | re.S)
_CODE_LINE = re.compile(r"^\s*[^#\s]", re.M)


@dataclass
class Merged:
    """The cells, and the release's cells that the student must be told of.

    `blanks` came back with no answer. `corrected` are answers, with the lines that are new to them.
    `doubled` were changed by both sides, and stand below the student's version.
    """

    cells: list[Stored] = field(default_factory=list)
    blanks: list[Cell] = field(default_factory=list)
    corrected: list[tuple[Cell, list[str]]] = field(default_factory=list)
    doubled: list[Cell] = field(default_factory=list)


def merge(base: list[Cell], mine: list[Cell], new: list[Cell]) -> Merged:
    """Take each change of the release and each of the student's. The student's cells keep their order."""
    in_base, was = pair_cells(mine, base), pair_cells(new, base)
    partners = _partners(base, mine, new, in_base, was)
    order = _order(base, new, partners, was)
    merged, own = Merged(), _own_cells(base, mine, new, partners, in_base, order)
    for rank, place in enumerate(order):
        merged.cells += own[rank]
        if place in partners:
            blank = base[was[place]].source if place in was else ""
            _combine(merged, base, blank, mine[partners[place]], new[place])
        else:
            merged.cells.append(new[place].stored)
            merged.blanks += [new[place]] if new[place].is_solution and place in was else []
    merged.cells += own[-1]
    _clear_ticks(merged)
    return merged


def _partners(base: list[Cell], mine: list[Cell], new: list[Cell], in_base: Pairs, was: Pairs) -> Pairs:
    """For each cell of the release that the student has, its number in their notebook."""
    partners = pair_cells(new, mine)
    numbers = {origin: number for number, origin in in_base.items()}
    add_pairs(partners, [(place, numbers[origin]) for place, origin in was.items() if origin in numbers])
    released = set(fingerprints(base))
    for place, cell in enumerate(new):
        free = [n for n, each in enumerate(mine) if n not in partners.values()] if cell.is_solution else []
        if name := _function_in(cell):
            # A blank must not come back to hide an answer that stands in another cell.
            defines = re.compile(rf"^(?:def +{name}\b|{name} *=|from .+ import .*\b{name}\b)", re.M)
            answers = [
                n
                for n in free
                if defines.search(mine[n].source) and fingerprint(mine[n].source) not in released
            ]
            if answers and (place not in partners or not _CODE_LINE.search(mine[partners[place]].source)):
                partners[place] = answers[-1]
        elif (
            cell.is_solution
        ):  # A written answer that has lost its id and its tag is known by its neighbours.
            beside = [partners[place + step] - step for step in (-1, 1) if place + step in partners]
            texts = (n for n in beside if n in free and mine[n].kind == cell.kind and not mine[n].grade_id)
            add_pairs(partners, [(place, number) for number in texts])
    return partners


def _order(base: list[Cell], new: list[Cell], partners: Pairs, was: Pairs) -> list[int]:
    """The release's cells in the student's order, unless the release itself has moved some."""
    texts = fingerprints(base)
    origins = [was[place] for place in sorted(was) if texts.count(texts[was[place]]) == 1]
    if origins != sorted(origins):
        return list(range(len(new)))
    order = sorted(partners, key=partners.__getitem__)
    for place in range(len(new)):
        if place not in partners:
            order.insert(order.index(place - 1) + 1 if place else 0, place)
    return order


def _own_cells(
    base: list[Cell], mine: list[Cell], new: list[Cell], partners: Pairs, in_base: Pairs, order: list[int]
) -> list[list[Stored]]:
    """The student's own cells that go above each cell of `order`, and last those at the end.

    Each stays above all the cells that it stood above, so a helper stays above its answer.
    """
    ranks = {partners[place]: rank for rank, place in enumerate(order) if place in partners}
    own: list[list[Stored]] = [[] for _rank in range(len(order) + 1)]
    rank, ids = len(order), set(map(id_of, new))
    for number, cell in reversed(list(enumerate(mine))):
        is_dropped = number in in_base and fingerprint(cell.source) in fingerprints([base[in_base[number]]])
        if number in ranks:
            rank = min(rank, ranks[number])
        elif not (is_dropped or (cell.grade_id and not cell.source.strip())):
            gap = max((each + 1 for each in ranks.values() if each < rank), default=0)
            # A check that comes back must see all that its answer needs.
            is_check = gap < rank and new[order[gap]].tags.get("grade") and not new[order[gap]].is_solution
            own[gap if is_check else rank].insert(0, _as_own(cell, cell.source, id_of(cell) not in ids))
            ids.add(id_of(cell))
    return own


def _combine(merged: Merged, base: list[Cell], blank: str, mine: Cell, new: Cell) -> None:
    """Add what takes the place of one cell. `blank` is its text in the base, if that is known."""
    released = fingerprints(base)
    is_solved = new.is_solution and blocks(
        mine.source, SOLUTION
    )  # Version 1 recorded solved copies as given.
    is_corrected = fingerprint(new.source) not in released
    if fingerprint(mine.source) == fingerprint(new.source):
        merged.cells.append(_with_outputs(new.stored, mine))
    elif fingerprint(mine.source) in released and not is_solved:
        merged.cells.append(new.stored)
    elif not mine.source.strip() or (_function_in(new) and not _CODE_LINE.search(mine.source)):
        merged.cells.append(_with_source(new.stored, f"{new.source}\n\n\n{mine.source}".strip()))
        merged.blanks += [new] if new.is_solution else []
    elif not is_corrected:
        merged.cells.append(_with_outputs(_with_source(new.stored, mine.source), mine))
    elif new.is_solution:
        source = _corrected_answer(blank, mine.source, new) if new.kind == "code" else mine.source
        merged.cells.append(_with_outputs(_with_source(new.stored, source), mine))
        if (lines := _new_lines(new, blank, mine.source)) or source != mine.source:
            merged.corrected.append((new, lines))
    else:  # In this order, the correction runs last.
        merged.cells += [_as_own(mine, _labelled(mine), False), new.stored]
        merged.doubled.append(new)


def _corrected_answer(blank: str, answer: str, new: Cell) -> str:
    """The answer with the corrected instructions. Its code is never changed."""
    for old, docstring in zip(_DOCSTRING.findall(blank), _DOCSTRING.findall(new.source), strict=False):
        answer = answer.replace(old, docstring, 1)
    if lines := _new_lines(new, blank, answer):
        heading = _("NEW IN THE RELEASE. The instructions in this cell now have these lines:")
        return "\n".join([answer.rstrip(), "", "", *(f"# {line}" for line in [heading, *lines])])
    return answer


def _new_lines(new: Cell, *texts: str) -> list[str]:
    """The lines of a cell that none of the texts has, either as they are or as comments."""
    has = {line.strip("# \t") for line in "\n".join(["", *texts]).split("\n")}
    return [line for line in given_text(new).split("\n") if line.strip("# \t") not in has]


def blanks_as_quoted(mine: list[Cell], new: list[Cell]) -> list[Cell]:
    """What each blank would be with the docstring that its answer has. An earlier release may have had it."""
    guesses = []
    for place, number in pair_cells(new, mine).items():
        cell, theirs = new[place], _DOCSTRING.search(mine[number].source)
        if cell.is_solution and theirs and (ours := _DOCSTRING.search(cell.source)):
            guesses.append(
                Cell(cell.kind, cell.source.replace(ours[0], theirs[0]), cell.metadata, cell.stored)
            )
    return guesses


def _clear_ticks(merged: Merged) -> None:
    """What was shown of an answer is no longer true of its blank."""
    if names := [name for cell in merged.blanks if (name := _function_in(cell))]:
        shows = re.compile(rf"\b(?:check\( *(?:{'|'.join(names)}) *\)|progress\(|hand_in\()")
        for number, cell in enumerate(merged.cells):
            if cell.get("outputs") and shows.search("".join(cell["source"])):
                merged.cells[number] = cell | {"outputs": [], "execution_count": None}


def _function_in(cell: Cell) -> str:
    """The name that a blank asks for, or "" for any other cell."""
    is_blank = cell.is_solution and cell.kind == "code" and not cell.tags.get("grade")
    return re.escape(cell.grade_id.removesuffix("_answer")) if is_blank else ""


def _labelled(cell: Cell) -> str:
    label = _("YOUR VERSION of the next cell, from before the update.")
    advice = _("Copy what you need into the next cell, then delete this one.")
    lines = cell.source.split("\n")
    top = 1 if cell.source.startswith("%%") else 0  # A cell magic must stay on the first line.
    lines.insert(top, f"# {label}\n# {advice}" if cell.kind == "code" else f"**{label}**\n")
    return "\n".join(lines)


def _with_source(stored: Stored, source: str) -> Stored:
    return stored | {"source": source.splitlines(keepends=True)}


def _with_outputs(stored: Stored, old: Cell) -> Stored:
    kept = ("outputs", "execution_count", "attachments") if stored["cell_type"] == old.kind else ()
    return stored | {key: old.stored[key] for key in kept if key in old.stored}


def _as_own(cell: Cell, source: str, keeps_id: bool) -> Stored:
    """Free of the release's tags, so that it can be seen, changed and deleted."""
    tags = ("nbgrader", "editable", "deletable", *(["jupyter", "cellView"] if source != cell.source else []))
    metadata = {key: value for key, value in cell.metadata.items() if key not in tags}
    id = id_of(cell) if keeps_id and id_of(cell) else uuid.uuid4().hex[:12]
    return _with_source(cell.stored, source) | {"metadata": metadata, "id": id}
