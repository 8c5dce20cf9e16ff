"""Finding the same cell in two versions of a notebook."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from nnlm_lab.notebooks.manifest import CellDigest

Pairs = dict[int, int]


def pair_cells(left: Sequence[CellDigest], right: Sequence[CellDigest]) -> Pairs:
    """The number in `right` of each cell of `left` that has one: by its id, or else its tag, or its text."""

    def with_same(key: str) -> Iterator[tuple[int, int]]:
        for one, value in enumerate(getattr(cell, key) for cell in left):
            yield from ((one, n) for n, other in enumerate(right) if value and getattr(other, key) == value)

    # Of cells with the same text, those whose neighbours agree come first.
    runs = SequenceMatcher(None, [c.text for c in left], [c.text for c in right], False).get_matching_blocks()
    in_line = [(start + step, other + step) for start, other, size in runs for step in range(size)]
    return one_to_one([*with_same("id"), *with_same("grade_id"), *in_line, *with_same("text")])


def one_to_one(candidates: Iterable[tuple[int, int]]) -> Pairs:
    """Each cell goes to the first pair that names it."""
    pairs: Pairs = {}
    for one, other in candidates:
        if one not in pairs and other not in pairs.values():
            pairs[one] = other
    return pairs
