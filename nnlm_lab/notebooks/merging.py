"""A three-way merge: a student's notebook, the release that it came from (the base), and a new release.

A `number` counts the student's cells, and a `place` those of the new release.
"""

import re
import uuid
from dataclasses import dataclass, field
from typing import Any

from nnlm_lab.language import _
from nnlm_lab.notebooks.ipynb import Cell
from nnlm_lab.notebooks.manifest import Base, cell_digests, fingerprint, line_digest
from nnlm_lab.notebooks.markers import SOLUTION, blocks
from nnlm_lab.notebooks.pairing import Pairs, one_to_one, pair_cells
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


def merge(base: Base, mine: list[Cell], new: list[Cell]) -> Merged:
    """Take each change of the release and each of the student's."""
    own, theirs, released = cell_digests(mine), cell_digests(new), {cell.text for cell in base}
    came_from, was = pair_cells(own, base), pair_cells(theirs, base)
    numbers = {origin: number for number, origin in came_from.items()}
    by_base = [(place, numbers[origin]) for place, origin in was.items() if origin in numbers]
    partners = _partners([*pair_cells(theirs, own).items(), *by_base], mine, new, released)
    # If such a cell has no partner, the release has dropped it.
    untouched = {number for number, origin in came_from.items() if own[number].text == base[origin].text}
    untouched |= {number for number, cell in enumerate(mine) if cell.grade_id and not cell.source.strip()}
    kept = [number for number in range(len(mine)) if number in partners.values() or number not in untouched]

    merged, ids = Merged(), {cell.id for cell in new}
    for number, place in _order(kept, new, partners, _has_moved_cells(base, was)):
        if place is None:
            merged.cells.append(_as_own(mine[number], mine[number].source, mine[number].id not in ids))
            ids.add(mine[number].id)
        elif number is None:
            merged.cells.append(new[place].stored)
            merged.blanks += [new[place]] if new[place].is_solution and place in was else []
        else:
            given = set(base[was[place]].lines.split()) if place in was else set()
            _combine(merged, mine[number], new[place], released, given)
    _clear_ticks(merged)
    return merged


def _partners(alike: list[tuple[int, int]], mine: list[Cell], new: list[Cell], released: set[str]) -> Pairs:
    """The number of each cell of the release that the student has. `alike` are the likely pairs."""
    partners = one_to_one(
        (place, number)
        for place, number in alike
        # A cell that gives a function is not the blank that asks for it.
        if new[place].is_solution == mine[number].is_solution
        or not (new[place].grade_id and mine[number].grade_id)
    )
    for place, cell in enumerate(new):
        if not cell.is_solution:
            continue
        free = {n: each for n, each in enumerate(mine) if n not in partners.values()}
        if name := _function_in(cell):
            # A blank must not come back to hide an answer that stands in another cell.
            defines = re.compile(rf"^(?:def +{name}\b|{name} *=|from .+ import .*\b{name}\b)", re.M)
            is_lost = place not in partners or not _CODE_LINE.search(mine[partners[place]].source)
            for number, each in free.items():
                if is_lost and defines.search(each.source) and fingerprint(each.source) not in released:
                    partners[place] = number
        else:
            # A written answer that has lost its id and its tag is known by its neighbours.
            for number in [partners[place + step] - step for step in (-1, 1) if place + step in partners]:
                if number in free and free[number].kind == cell.kind and not free[number].grade_id:
                    partners.setdefault(place, number)
    return partners


def _has_moved_cells(base: Base, was: Pairs) -> bool:
    texts = [cell.text for cell in base]
    origins = [was[place] for place in sorted(was) if texts.count(texts[was[place]]) == 1]
    return origins != sorted(origins)


def _order(kept: list[int], new: list[Cell], partners: Pairs, as_released: bool) -> list[tuple[Any, Any]]:
    """The number and the place of each cell of the result, or None for the side that lacks it.

    The order is the student's, unless it is to be `as_released`. Then too, a cell of their own stays above
    all that it stood above, so a helper stays above its answer.
    """
    places = {number: place for place, number in partners.items()}

    def first_place_below(number: int) -> int:
        return min((place for later, place in places.items() if later > number), default=len(new))

    if as_released:
        kept = sorted(kept, key=lambda number: places.get(number, first_place_below(number)))
    order: list[tuple[int | None, int | None]] = [(number, places.get(number)) for number in kept]
    for place, cell in enumerate(new):
        if place not in partners:
            at = order.index((partners.get(place - 1), place - 1)) + 1 if place else 0
            # A check that comes back must see all that its answer needs.
            is_check = cell.tags.get("grade") and not cell.is_solution and place - 1 in partners
            while is_check and at < len(order) and order[at][1] is None:
                at += 1
            order.insert(at, (None, place))
    return order


def _combine(merged: Merged, mine: Cell, new: Cell, released: set[str], given: set[str]) -> None:
    """Add what takes the place of one cell. `given` are the digests of its lines in the base."""
    # Version 0.1 recorded a solved copy as if it were the release.
    is_solved = new.is_solution and blocks(mine.source, SOLUTION)
    if fingerprint(mine.source) == fingerprint(new.source):
        merged.cells.append(_with_outputs(new.stored, mine))
    elif fingerprint(mine.source) in released and not is_solved:
        merged.cells.append(new.stored)
    elif not mine.source.strip() or (_function_in(new) and not _CODE_LINE.search(mine.source)):
        merged.cells.append(_with_source(new.stored, f"{new.source}\n\n\n{mine.source}".strip()))
        merged.blanks += [new] if new.is_solution else []
    elif fingerprint(new.source) in released:
        merged.cells.append(_with_outputs(_with_source(new.stored, mine.source), mine))
    elif new.is_solution:
        source, lines = _corrected_answer(mine.source, new, released, given)
        merged.cells.append(_with_outputs(_with_source(new.stored, source), mine))
        if lines or source != mine.source:
            merged.corrected.append((new, lines))
    else:  # In this order, the correction runs last.
        merged.cells += [_as_own(mine, _labelled(mine), False), new.stored]
        merged.doubled.append(new)


def _corrected_answer(answer: str, new: Cell, released: set[str], given: set[str]) -> tuple[str, list[str]]:
    """The answer with the corrected instructions, and the lines that are new. Its code is never changed."""
    before, now = _DOCSTRING.findall(answer), _DOCSTRING.findall(new.source)
    # Before 0.3 a base had no lines. They are known all the same, if only the docstring was corrected.
    if before and now and fingerprint(blank := new.source.replace(now[0], before[0])) in released:
        given = set(map(line_digest, blank.split("\n")))
    lines = _lines_not_in(answer, given_text(new), given)
    if new.kind != "code":
        return answer, lines
    unchanged = [each for each in before if given.issuperset(map(line_digest, each.split("\n")))]
    if len(unchanged) == len(now):
        for old, docstring in zip(unchanged, now, strict=True):
            answer = answer.replace(old, docstring, 1)
    if rest := _lines_not_in(answer, given_text(new), given):
        heading = _("NEW IN THE RELEASE. The instructions in this cell now have these lines:")
        answer = "\n".join([answer.rstrip(), "", "", *(f"# {line}" for line in [heading, *rest])])
    return answer, lines


def _lines_not_in(answer: str, instructions: str, given: set[str]) -> list[str]:
    known = given.union(map(line_digest, ["", *answer.split("\n")]))
    return [line for line in instructions.split("\n") if line_digest(line) not in known]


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
    id = cell.id if keeps_id and cell.id else uuid.uuid4().hex[:12]
    return _with_source(cell.stored, source) | {"metadata": metadata, "id": id}
