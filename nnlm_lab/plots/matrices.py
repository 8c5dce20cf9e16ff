"""Pictures of arrays: a product worked in full, and the derivatives of a real batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from nnlm_lab.arrays import Array
from nnlm_lab.language import _
from nnlm_lab.plots.fonts import use_font_for
from nnlm_lab.plots.style import BLUE, ORANGE, new_figure, show

_SIGNED = "RdBu_r"


def product(left: Array, right: Array, *, titles: Sequence[str], labels: Sequence[Sequence[str]]) -> None:
    """Two small matrices and their product. `labels` name the rows, the axis summed over, and the columns."""
    rows, inner, columns = labels
    use_font_for([*rows, *inner, *columns])
    matrices = np.asarray(left, float), np.asarray(right, float), np.round(np.dot(left, right), 2) + 0.0
    widths = [len(inner), 0.6, len(columns), 0.6, len(columns)]
    figure, panels = new_figure(9.4, 3.3, 5, width_ratios=widths)
    for axes, sign in zip(panels[1::2], "×=", strict=True):
        axes.text(0.5, 0.5, sign, size=22, ha="center", va="center")
        axes.axis("off")
    names = (rows, inner), (inner, columns), (rows, columns)
    for axes, matrix, title, (down, across) in zip(panels[::2], matrices, titles, names, strict=True):
        axes.imshow(np.abs(matrix), cmap="Blues", vmin=0, vmax=2 * np.abs(matrix).max())  # type: ignore
        for (row, column), value in np.ndenumerate(matrix):
            axes.text(
                column, row, f"{value:g}", ha="center", va="center", color="black" if value else "#777777"
            )
        axes.set_yticks(range(len(down)), down, parse_math=False)
        axes.set_xticks(range(len(across)), across, rotation=45, ha="right", parse_math=False)
        axes.set_title(title, size=11)
        axes.spines[:].set_visible(True)
    show(
        figure,
        _(
            "A matrix product: {left} times {right} gives {result}: {values}.",
            left=titles[0],
            right=titles[1],
            result=titles[2],
            values=matrices[2].tolist(),
        ),
    )


def error_bars(derivative: Array, vocab: Sequence[str], context: str) -> None:
    """The largest entries of one case's derivative (V,), by word."""
    largest = np.argsort(-np.abs(derivative))[:10]
    words, values = [vocab[i] for i in largest], derivative[largest]
    use_font_for([*words, context])
    figure, axes = new_figure(7.5, 2.9)
    bars = axes.bar(range(len(words)), values, color=[ORANGE if value < 0 else BLUE for value in values])
    axes.bar_label(bars, fmt="%.2f", padding=2)
    axes.axhline(0, color="black", lw=0.8)
    axes.set_xticks(range(len(words)), words, parse_math=False)
    axes.set_title(f"{context} …", parse_math=False)
    axes.set(xlabel="next word", ylabel="dE/dz")
    axes.margins(y=0.15)
    show(
        figure,
        _(
            "After {context!r}, {word!r} has the largest derivative, {value:.2f}.",
            context=context,
            word=words[0],
            value=values[0],
        ),
    )


def derivative_blocks(deriv: Array, input_batch: Array, word_id: int, vocab: Sequence[str]) -> None:
    """A (C·D, B) derivative cut into its slots' blocks, with the columns of one word outlined."""
    word, size = vocab[word_id], len(deriv) // len(input_batch)
    use_font_for([word])
    figure, whole = new_figure(9, 1 + 1.4 * len(input_batch))
    whole.remove()
    panels = np.ravel(figure.subplots(len(input_batch), sharex=True))
    for slot, axes in enumerate(panels):
        top, bottom = slot * size, (slot + 1) * size
        extent = (-0.5, deriv.shape[1] - 0.5, bottom - 0.5, top - 0.5)
        image = _heat(axes, deriv[top:bottom], np.quantile(np.abs(deriv), 0.99), extent=extent)
        axes.set(ylabel=f"slot {slot}\nrow", yticks=(top, bottom - 1))
        for case in np.flatnonzero(input_batch[slot] == word_id):
            axes.add_patch(Rectangle((case - 0.5, top - 0.5), 1, size, fill=False, lw=1.8, clip_on=False))
    panels[0].set_title(f'One block per slot. The outlined columns belong to "{word}".', parse_math=False)
    panels[-1].set_xlabel("case")
    figure.colorbar(image, ax=panels, label="derivative", shrink=0.7)
    show(
        figure,
        _(
            "The derivative cut into {count} blocks of {size} rows, with {word!r} outlined.",
            count=len(panels),
            size=size,
            word=word,
        ),
    )


def repeated_word(
    deriv: Array, input_batch: Array, word_id: int, vocab: Sequence[str], gradient: Array
) -> None:
    """What each occurrence of a word sends back, laid on its side, above the word's row of `gradient`."""
    word, size = vocab[word_id], len(deriv) // len(input_batch)
    use_font_for([word])
    places = np.argwhere(input_batch == word_id)
    sent = np.array([deriv[slot * size : (slot + 1) * size, case] for slot, case in places])
    figure, whole = new_figure(9, 1.7 + 0.3 * len(places))
    whole.remove()
    above, below = figure.subplots(2, sharex=True, height_ratios=[len(places), 1])
    limit = max(np.abs(sent).max(), np.abs(gradient[word_id]).max())
    _heat(above, sent, limit)
    image = _heat(below, np.asarray(gradient)[[word_id]], limit)
    labels = [f"{'+ ' * bool(index)}slot {slot}, case {case}" for index, (slot, case) in enumerate(places)]
    above.set_yticks(range(len(places)), labels)
    above.set_title(f'The {len(places)} occurrences of "{word}" add up in one row', parse_math=False)
    below.set_yticks([0], [f"= row {word_id} of the gradient"])
    below.set_xlabel("feature")
    figure.colorbar(image, ax=[above, below], label="derivative")
    show(
        figure,
        _(
            "{count} strips, one for each occurrence of {word!r}, and below them their sum.",
            count=len(places),
            word=word,
        ),
    )


def _heat(axes: Any, values: Array, limit: float, **options: Any) -> Any:
    return axes.imshow(
        values, _SIGNED, vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest", **options
    )
