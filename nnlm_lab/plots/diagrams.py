"""Diagrams for the transformer's lessons: a computation graph, and grids of tokens by tokens."""

from collections.abc import Mapping, Sequence

import numpy as np

from nnlm_lab.arrays import Array
from nnlm_lab.plots.fonts import use_font_for
from nnlm_lab.plots.style import BLUE, GREY, new_figure, show


def graph(
    places: Mapping[str, tuple[float, float]], arrows: Sequence[tuple[int, int, str]], *, alt: str
) -> None:
    """Boxes with their text at (x, y). An arrow is the numbers of two boxes, from 0, and its label."""
    use_font_for([*places, *(label for *ends, label in arrows)])
    figure, axes = new_figure(8.5, 2.6)
    frame = {"boxstyle": "round,pad=0.5", "facecolor": "#E5F1F8", "edgecolor": BLUE}
    boxes = [
        axes.text(*at, text, ha="center", va="center", size=12, bbox=frame) for text, at in places.items()
    ]
    points = np.array(list(places.values()), float)
    for start, end, label in arrows:
        ends = {"patchA": boxes[start].get_bbox_patch(), "patchB": boxes[end].get_bbox_patch()}
        line = {"arrowstyle": "-|>", "color": GREY, "lw": 1.5, "mutation_scale": 18}
        axes.annotate("", points[end], points[start], arrowprops=line | ends, zorder=4)
        middle = (points[start] + points[end]) / 2
        axes.text(*middle, label, ha="center", va="center", size=11, backgroundcolor="white", zorder=5)
    axes.update_datalim(points)
    axes.margins(0.1, 0.2)
    axes.axis("off")
    show(figure, alt)


def grids(matrices: Mapping[str, Array], tokens: Sequence[str], *, alt: str) -> None:
    """Titled (T, T) arrays side by side, with a row for each token that looks."""
    use_font_for([*matrices, *tokens])
    side = 1.9 + 0.3 * len(tokens)
    figure, panels = new_figure(side * len(matrices), side, len(matrices))
    for axes, (title, values) in zip(np.ravel(panels), matrices.items(), strict=True):
        matrix = np.asarray(values, float)
        axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1.7 * matrix.max())
        for (row, column), value in np.ndenumerate(matrix.round(2)):
            text = f"{value:g}".replace("-inf", "−∞") if value or len(tokens) < 5 else ""
            axes.text(column, row, text, ha="center", va="center", size=11 if len(tokens) < 5 else 8)
        axes.set_yticks(range(len(tokens)), tokens, parse_math=False)
        axes.set_xticks(range(len(tokens)), tokens, rotation=45, ha="right", parse_math=False)
        axes.set(title=title, xlabel="key", ylabel="query")
    show(figure, alt)
