"""Figures for the paper's model and its contest with the n-gram."""

import numpy as np

from nnlm_lab.arrays import Array
from nnlm_lab.language import _
from nnlm_lab.model.comparison import Comparison
from nnlm_lab.model.history import History
from nnlm_lab.plots.style import BLUE, GREEN, GREY, ORANGE, new_figure, show

_COLOURS = {"kneser_ney": ORANGE, "network": BLUE, "mixture": GREEN}
_LOSS = "cross-entropy (nats)"


def plot_unit(z: Array, state: Array, slope: Array) -> None:
    """A hidden unit's state and slope against its input."""
    figure, axes = new_figure(6, 2.8)
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.plot(z.ravel(), state.ravel(), label="state h")
    axes.plot(z.ravel(), slope.ravel(), "--", label="slope dh/dz")
    axes.set(xlabel="input z", ylabel="value")
    axes.legend(frameon=False)
    show(figure, _("A unit's state rises in an S from -1 to 1. Its slope is highest at z = 0."))


def plot_race(history: History, rival_loss: float) -> None:
    """The losses of a run, against the n-gram's validation loss."""
    figure, axes = new_figure(6.5, 3.4)
    if history.valid_curve:
        axes.plot(*np.transpose(history.train_curve), color=GREY, linewidth=1, label="network, training")
        axes.plot(*np.transpose(history.valid_curve), "o-", color=BLUE, label="network, validation")
    axes.axhline(rival_loss, color=ORANGE, linestyle="--", label="Kneser-Ney, validation")
    axes.set(xlabel="epochs", ylabel=_LOSS)
    axes.legend(frameon=False)
    show(
        figure,
        _(
            "The network's losses during training, and a level line at Kneser-Ney's {loss:.2f}.",
            loss=rival_loss,
        ),
    )


def plot_comparison(comparison: Comparison) -> None:
    """The loss at every weight of the mixture, and the test loss on seen and unseen n-grams."""
    figure, (left, right) = new_figure(9.5, 3.5, columns=2)
    weight = comparison.mixture_weight
    left.plot(*np.transpose(comparison.valid_ce_by_weight), color=GREY)
    for (name, colour), at, marker in zip(_COLOURS.items(), (0, 1, weight), "s^o", strict=True):
        score, label = comparison.models[name], comparison.labels[name]
        left.plot(at, score.valid_ce, marker, color=colour, markersize=8, label=label)
    left.set(xlabel="weight on the network", ylabel=f"validation {_LOSS}")

    for shift, (name, colour) in enumerate(_COLOURS.items(), start=-1):
        losses = np.array([comparison.models[name].seen_ce, comparison.models[name].unseen_ce], dtype=float)
        right.bar_label(right.bar(np.arange(2) + 0.28 * shift, losses, 0.26, color=colour), fmt="%.2f")
    share = comparison.seen_share
    right.set_xticks([0, 1], [f"seen in training ({share:.0%})", f"unseen ({1 - share:.0%})"])
    right.set(xlabel=f"test {comparison.order}-grams", ylabel=f"test {_LOSS}")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    show(
        figure,
        _(
            "Left: the mixture's validation loss against its weight, lowest at {weight:.2f}. "
            "Right: bars of each model's test loss on n-grams seen in training, and on unseen ones.",
            weight=weight,
        ),
    )
