"""A two-dimensional map of the vocabulary."""

from collections.abc import Mapping, Sequence

import numpy as np

from nnlm_lab.arrays import Array
from nnlm_lab.language import _
from nnlm_lab.plots.fonts import use_font_for
from nnlm_lab.plots.style import BLUE, GREEN, PURPLE, RED, new_figure, show

MAX_WORDS = 250  # More labels than this cannot be read.
_SIZE = np.array([10.0, 8.0])
_FONT_POINTS = 9
_MARKS = ((BLUE, "square"), (RED, "round"), (GREEN, "sawtooth"), (PURPLE, "round4"))


def word_map(table: Array, vocab: Sequence[str], title: str, groups: Mapping[str, Sequence[str]]) -> None:
    """Place the table's rows on a plane with t-SNE, and mark up to four groups of words."""
    from sklearn.manifold import TSNE

    marks = {word: mark for words, mark in zip(groups.values(), _MARKS, strict=False) for word in words}
    shown = sorted(range(len(vocab)), key=lambda i: vocab[i] not in marks)[:MAX_WORDS]
    words = [vocab[i] for i in shown]
    use_font_for(words)
    places = TSNE(perplexity=min(15, (len(words) - 1) / 3), random_state=0, method="exact").fit_transform(
        table[shown]
    )
    places = _apart((places - places.min(axis=0)) / np.ptp(places, axis=0) * (_SIZE - 1), words)
    figure, axes = new_figure(*_SIZE)
    for word, (x, y) in zip(words, places, strict=True):
        frame = None
        if word in marks:
            colour, shape = marks[word]
            frame = {"boxstyle": f"{shape},pad=0.15", "facecolor": (colour, 0.25), "edgecolor": colour}
        axes.text(x, y, word, size=_FONT_POINTS, ha="center", va="center", bbox=frame, parse_math=False)
    for name, (colour, _shape) in zip(groups, _MARKS, strict=False):
        axes.plot([], "s", color=colour, label=name)
    if groups:
        figure.legend(loc="outside lower center", ncols=len(groups), frameon=False)
    low, high = places.min(axis=0) - (0.4, 0.15), places.max(axis=0) + (0.4, 0.15)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xticks=[], yticks=[], title=title)
    axes.set(xlabel="t-SNE axis 1 (no unit)", ylabel="t-SNE axis 2 (no unit)")
    show(
        figure,
        _(
            "{title}: a map of {count} words, on which these are marked: {groups}.",
            title=title,
            count=len(words),
            groups=", ".join(groups),
        ),
    )


def _apart(places: Array, words: list[str]) -> Array:
    """Nudge labels, whose places are in inches, until they do not overlap."""
    from scipy.spatial import KDTree

    ems = np.array([sum(0.62 if letter < "\u2e80" else 1.05 for letter in word) + 0.7 for word in words])
    boxes = np.column_stack([ems, np.full(len(words), 1.6)]) * _FONT_POINTS / 72
    for _step in range(300):
        one, other = KDTree(places / boxes.max(axis=0)).query_pairs(1, p=np.inf, output_type="ndarray").T
        offsets = places[one] - places[other]
        overlap = ((boxes[one] + boxes[other]) / 2 - np.abs(offsets)).min(axis=1)
        touching = overlap > 0.005
        if not touching.any():
            break
        # Along the line between two labels, so that a crowd spreads sideways too.
        directions = offsets / (np.linalg.norm(offsets, axis=1, keepdims=True) + 1e-9)
        pushes = 0.5 * directions * (overlap * touching)[:, None]
        np.add.at(places, one, pushes)
        np.subtract.at(places, other, pushes)
    return places
