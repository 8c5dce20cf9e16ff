"""Finding the same cell in two versions of a notebook."""

from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher

from nnlm_lab.notebooks.ipynb import Cell
from nnlm_lab.notebooks.manifest import fingerprint, fingerprints

Pairs = dict[int, int]


def pair_cells(left: Sequence[Cell], right: Sequence[Cell], settled: Pairs | None = None) -> Pairs:
    """The number in `right` of each cell of `left` that has one: by its id, or else its tag, or its text."""
    pairs = dict(settled or {})

    def alike(key: Callable[[Cell], str]) -> list[tuple[int, int]]:
        numbers: dict[str, list[int]] = {}
        for number, cell in enumerate(right):
            numbers.setdefault(key(cell), []).append(number)
        return [
            (n, other) for n, cell in enumerate(left) if key(cell) for other in numbers.get(key(cell), [])
        ]

    blocks = SequenceMatcher(None, fingerprints(left), fingerprints(right), False).get_matching_blocks()
    in_line = [(start + step, other + step) for start, other, size in blocks for step in range(size)]
    by_text = alike(lambda cell: fingerprint(cell.source))
    for one, other in [*alike(id_of), *alike(lambda cell: cell.grade_id), *in_line, *by_text]:
        tags = left[one].grade_id, right[other].grade_id
        if not all(tags) or left[one].is_solution == right[other].is_solution:
            add_pairs(pairs, [(one, other)])
    return pairs


def add_pairs(pairs: Pairs, more: Iterable[tuple[int, int]]) -> None:
    """Add those of which both cells are still free."""
    for one, other in more:
        if one not in pairs and other not in pairs.values():
            pairs[one] = other


def id_of(cell: Cell) -> str:
    return str(cell.stored.get("id") or "")
