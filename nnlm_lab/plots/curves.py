"""Lines and bars: losses, functions, paths and probabilities."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from nnlm_lab.arrays import Array
from nnlm_lab.language import _
from nnlm_lab.model.history import History
from nnlm_lab.plots.fonts import use_font_for
from nnlm_lab.plots.style import BLUE, ORANGE, new_figure, show

_DASHES = ("-", "--", ":", "-.")


def curves(x: Array, lines: Mapping[str, Array], *, xlabel: str, ylabel: str, title: str) -> None:
    """Some labelled functions of x."""
    figure, axes = new_figure(6.4, 3.2)
    for index, (label, y) in enumerate(lines.items()):
        axes.plot(x, np.ravel(y), _DASHES[index % len(_DASHES)], label=label, lw=2)
    axes.set(xlabel=xlabel, ylabel=ylabel, title=title)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    show(figure, _("{title}: {lines}, against {axis}.", title=title, lines=", ".join(lines), axis=xlabel))


def loss_curves(history: History) -> None:
    """The training and validation losses of a run."""
    if not history.valid_curve:
        print(_("There is no loss curve: the run was too short, or its model was saved without one."))
        return
    figure, axes = new_figure(7, 3.5)
    axes.plot(*np.transpose(history.train_curve), color=BLUE, label="training")
    axes.plot(*np.transpose(history.valid_curve), "o--", color=ORANGE, label="validation")
    axes.set(xlabel="epochs", ylabel="cross-entropy (nats)", xlim=(0, None))
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    (epochs, last), (best_at, best) = history.valid_curve[-1], min(history.valid_curve, key=lambda p: p[1])
    show(
        figure,
        _(
            "After {epochs:.3g} epochs the loss is {training:.2f} in training and {last:.2f} "
            "on validation. Validation is lowest after {best_at:.3g} epochs, at {best:.2f}.",
            epochs=epochs,
            training=history.train_curve[-1][1],
            last=last,
            best_at=best_at,
            best=best,
        ),
    )


def momentum_paths(loss: Callable[[Array, Array], Array], paths: Mapping[str, Array]) -> None:
    """Paths (steps, 2) over the contours of a loss of two weights, whose lowest point is the origin."""
    figure, panels = new_figure(9, 3, len(paths), sharey=True)
    points = np.concatenate([*paths.values(), [[0, 0]]])
    margin = 0.15 * np.ptp(points, axis=0)
    grid = np.meshgrid(*np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, 100).T)
    for axes, (label, path) in zip(np.ravel(panels), paths.items(), strict=True):
        axes.contour(*grid, np.sqrt(loss(*grid)), 10, colors="#cccccc", linewidths=0.8)
        axes.plot(*np.transpose(path), ".-", color=BLUE)
        axes.plot(0, 0, "*", color=ORANGE, markersize=14, markeredgecolor="black")
        axes.set(title=f"{label}: loss {loss(*path[-1]):.3f}", xlabel="weight 1")
    np.ravel(panels)[0].set_ylabel("weight 2")
    ends = (_("With {name}, the last loss is {loss:.3f}.", name=n, loss=loss(*paths[n][-1])) for n in paths)
    show(figure, " ".join([_("Paths down a narrow valley towards its lowest point, a star."), *ends]))


def predictions(rankings: Mapping[str, Sequence[tuple[str, float]]]) -> None:
    """For each context, its (word, probability) pairs as bars."""
    use_font_for([*rankings, *(word for ranking in rankings.values() for word, _share in ranking)])
    figure, panels = new_figure(3.1 * len(rankings), 2.6, len(rankings), sharex=True)
    for axes, (context, ranking) in zip(np.ravel(panels), rankings.items(), strict=True):
        words, shares = zip(*ranking, strict=True)
        axes.bar_label(axes.barh(range(len(words)), shares, color=BLUE), fmt="%.2f", padding=3)
        axes.set_yticks(range(len(words)), words, parse_math=False)
        axes.set_title(f"{context} …", parse_math=False)
        axes.set(xlabel="probability", xlim=(0, 1.15), xticks=(0, 0.5, 1))
        axes.invert_yaxis()
    best = "; ".join(_("after {context!r}, {word!r}", context=c, word=rankings[c][0][0]) for c in rankings)
    show(figure, _("The likeliest next words: {words}.", words=best))
