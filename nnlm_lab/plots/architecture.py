"""The diagram of the network."""

from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from nnlm_lab.language import N_, _
from nnlm_lab.plots.fonts import use_font_for
from nnlm_lab.plots.style import BLUE, COLOURS, GREY, RED, new_figure, show

_WIDTH, _BOX = 5.0, 0.62
_LEVELS = (0.0, 1.6, 3.2, 4.8)

# For each direction: what the layers hold, from the bottom up, and then what happens between them.
_FORWARD = (
    (
        "input_batch  (C, B)",
        "embedding_layer_state  (C·D, B)",
        "hidden_layer_state  (H, B)",
        "output_layer_state  (V, B)",
    ),
    (
        "look up in word_embedding_weights (V, D)",
        "embed_to_hid_weights (C·D, H), hid_bias (H, 1)",
        "hid_to_output_weights (H, V), output_bias (V, 1)",
    ),
)
_BACKWARD = (
    (
        "input_batch  (C, B)",
        "back_propagated_deriv_2  (C·D, B)",
        "back_propagated_deriv_1  (H, B)",
        "error_deriv  (V, B)",
    ),
    (
        "gradient of word_embedding_weights",
        "gradients of embed_to_hid_weights, hid_bias",
        "gradients of hid_to_output_weights, output_bias",
    ),
)
_FORWARD_ALT = N_(
    "The network. States flow up from the words {words!r}, through embedding, hidden and softmax layers."
)
_BACKWARD_ALT = N_(
    "The network. Derivatives flow down through the softmax, hidden and embedding layers to {words!r}."
)


def architecture(context: str, *, backward: bool = False) -> None:
    """The network as it reads a context: the states going up, or the derivatives coming down."""
    words = context.split()
    use_font_for(words)
    figure, axes = new_figure(9.4, 4.4)
    axes.set(xlim=(-0.1, 11.2), ylim=(-0.1, _LEVELS[-1] + _BOX + 0.1))
    axes.axis("off")
    slot = _WIDTH / len(words)
    for left, word, colour in zip(np.arange(len(words)) * slot, words, COLOURS * len(words), strict=False):
        _box(axes, left + 0.1 * slot, 0, 0.8 * slot, word, colour)
        _box(axes, left, 1, slot, "D numbers", colour)
        _arrow(axes, left + slot / 2, 0, backward)
    _box(axes, 0.4, 2, _WIDTH - 0.8, "H logistic units", GREY)
    _box(axes, 0, 3, _WIDTH, "softmax over V words", GREY)
    for level in (1, 2):
        _arrow(axes, _WIDTH / 2, level, backward)
    layers, steps = _BACKWARD if backward else _FORWARD
    for bottom, name in zip(_LEVELS, layers, strict=True):
        axes.text(_WIDTH + 0.3, bottom + _BOX / 2, name, va="center", family="monospace", weight="bold")
    for bottom, name in zip(_LEVELS, steps, strict=False):
        axes.text(_WIDTH + 0.3, bottom + 1.1, name, va="center", color=RED if backward else BLUE)
    show(figure, _(_BACKWARD_ALT if backward else _FORWARD_ALT, words=context))


def _box(axes: Any, left: float, level: int, width: float, label: str, colour: str) -> None:
    bottom = _LEVELS[level]
    axes.add_patch(Rectangle((left, bottom), width, _BOX, facecolor=(colour, 0.18), edgecolor=colour, lw=1.5))
    axes.text(left + width / 2, bottom + _BOX / 2, label, ha="center", va="center", size=11, parse_math=False)


def _arrow(axes: Any, x: float, level: int, backward: bool) -> None:
    style = {"arrowstyle": "<|-" if backward else "-|>", "color": RED if backward else BLUE, "lw": 1.8}
    axes.annotate("", (x, _LEVELS[level + 1]), (x, _LEVELS[level] + _BOX), arrowprops=style)
