"""The recorded experiments, as the quiz shows them."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ParamSpec

from IPython.display import display
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from nnlm_lab.display import show as tell
from nnlm_lab.errors import KitError
from nnlm_lab.language import _
from nnlm_lab.model.history import History
from nnlm_lab.model.settings import Settings
from nnlm_lab.plots.fonts import use_font_for
from nnlm_lab.plots.style import BLUE, COLOURS, GREY, ORANGE, RED, SKY, new_figure, show
from nnlm_lab.quiz.experiment_log import SPLITS, Curve, ExperimentLog, Split, load_record
from nnlm_lab.quiz.grid import COMPARISONS, DEFAULTS, GRID
from nnlm_lab.quiz.kinds import as_loss
from nnlm_lab.quiz.tables import comparison_table
from nnlm_lab.quiz.word_questions import hardly_moved, pair_facts

__all__ = ["compare", "likeness", "neighbours", "recorded", "travel", "words"]

_DASHES = ("-", "--", "-.", (0, (3, 1, 1, 1, 1, 1)))
_Arguments = ParamSpec("_Arguments")


def _says_what_is_missing(draw: Callable[_Arguments, None]) -> Callable[_Arguments, None]:
    """A missing record must not stop "Run All"."""

    @functools.wraps(draw)
    def guarded(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> None:
        try:
            draw(*args, **kwargs)
        except KitError as error:
            tell(str(error))

    return guarded


@_says_what_is_missing
def recorded(name: str) -> None:
    """Plot and list one experiment: "defaults", "extreme rates", "rates", "sizes" or "momenta"."""
    if name not in COMPARISONS:
        raise KitError(
            _(
                "There is no experiment {name!r}. Choose from: {names}.",
                name=name,
                names=", ".join(map(repr, COMPARISONS)),
            )
        )
    record = load_record()
    figure, panels = new_figure(9, 3.3, columns=2, sharey=True)
    for panel, split in zip(panels, SPLITS, strict=True):
        _draw_comparison(panel, record, name, split)
        panel.set_title(split)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    show(
        figure,
        _(
            "Training and validation loss over time for: {runs}.",
            runs="; ".join(COMPARISONS[name].labels.values()),
        ),
    )
    table = comparison_table(record, name)
    display({"text/markdown": table, "text/plain": table}, raw=True)


@_says_what_is_missing
def compare(settings: Settings, history: History) -> None:
    """Plot your own run over the recorded run with the same settings, or else over that of the defaults."""
    if not history.epoch_train:
        raise KitError(_("That run did not finish one epoch, so there are no losses to compare."))
    training, validation = as_loss(history.epoch_train[-1]), as_loss(history.epoch_valid[-1])
    print(
        _(
            "After epoch {epoch}: training {training}, validation {validation}.",
            epoch=len(history.epoch_train),
            training=training,
            validation=validation,
        )
    )
    figure, axes = new_figure(6.5, 3.3)
    _draw_curve(axes, history.train_curve, "your run", color=BLUE)
    axes.set(xlabel="epochs", ylabel="training cross-entropy (nats)")
    try:
        record = load_record()
        same = (
            n for n, run in GRID.items() if run.epochs and replace(run, epochs=settings.epochs) == settings
        )
        name = next(same, DEFAULTS)
        curve = [point for point in record.seeds(name)[0].curves["training"] if point[0] <= settings.epochs]
        _draw_curve(axes, curve, f"recorded: {name}", color=ORANGE, linestyle="--")
    finally:
        axes.legend(frameon=False)
        show(figure, _("The training loss of your run over time, beside that of a recorded run."))


@_says_what_is_missing
def words() -> None:
    """Name the words that the quiz asks about. They depend on the data."""
    geometry = load_record().geometries[0]
    print(_('The word: "{word}"', word=geometry.probe))
    for label, pair in ((_("The rare pair:"), geometry.rare), (_("The commoner pair:"), geometry.twins)):
        print(label)
        for word, count in zip(pair.words, pair.counts, strict=True):
            print(" ", _('"{word}" (seen {count:,}×)', word=word, count=count))


@_says_what_is_missing
def neighbours() -> None:
    """Plot the words nearest to the quiz's word."""
    geometry = load_record().geometries[0]
    near = geometry.neighbours
    use_font_for([geometry.probe, *near])
    figure, axes = new_figure(6.5, 3.3)
    axes.bar_label(axes.barh(range(len(near)), list(near.values()), color=BLUE), padding=3)
    axes.set_yticks(range(len(near)), list(near), parse_math=False)
    axes.set_xlabel(f'distance from "{geometry.probe}"', parse_math=False)
    axes.set(ylabel="word", ylim=(len(near) - 0.4, -0.6))
    axes.margins(x=0.1)
    show(
        figure,
        _('The words nearest to "{word}", nearest first: {words}', word=geometry.probe, words=" ".join(near)),
    )


@_says_what_is_missing
def travel() -> None:
    """Plot how far each word moved in training against how often it was seen, and mark the quiz's pairs."""
    geometry = load_record().geometries[0]
    use_font_for([*geometry.rare.words, *geometry.twins.words])
    figure, axes = new_figure(6.5, 3.6)
    axes.scatter(*zip(*geometry.travel, strict=True), s=10, color=SKY, label="other words")
    for pair, colour, marker in ((geometry.rare, RED, "s"), (geometry.twins, "black", "^")):
        axes.scatter(pair.counts, pair.moved, color=colour, marker=marker, label=" and ".join(pair.words))
    axes.axhline(geometry.typical_move, color=GREY, linestyle=":", label="typical common word")
    axes.axhspan(0, hardly_moved(geometry), color="0.92", zorder=0, label="hardly moved")
    axes.set(xscale="log", xlabel="times seen in a training context", ylabel="distance moved from its start")
    for text in axes.legend(frameon=False).get_texts():
        text.set_parse_math(False)
    show(figure, _("How far words moved in training, against how often they were seen."))
    print(pair_facts(geometry, geometry.rare, geometry.twins))


@_says_what_is_missing
def likeness() -> None:
    """Plot in which ways the commoner pair, and common words and their nearest neighbours, are alike."""
    geometry = load_record().geometries[0]
    use_font_for(geometry.twins.words)
    scores = {
        " and ".join(f'"{word}"' for word in geometry.twins.words): geometry.twins_likeness,
        f"{geometry.common_words} common words and their nearest": geometry.neighbour_likeness,
    }
    figure, panels = new_figure(9, 2.6, columns=2, sharey=True)
    for panel, (title, shares) in zip(panels, scores.items(), strict=True):
        bars = panel.barh(list(shares), [100 * share for share in shares.values()], color=BLUE)
        panel.bar_label(bars, fmt="%.0f", padding=3, bbox={"color": "white", "pad": 0})
        panel.axvline(50, color=GREY, linestyle=":", zorder=0)
        panel.set_title(title, parse_math=False)
        panel.set(xlim=(0, 108), xlabel="% of other partners beaten (50 is chance)")
    panels[0].set_ylabel("measure of likeness")
    panels[0].invert_yaxis()
    pair, common = (", ".join(f"{k} {v:.0%}" for k, v in shares.items()) for shares in scores.values())
    first, second = geometry.twins.words
    told = _('"{first}" and "{second}": {scores}.', first=first, second=second, scores=pair)
    others = _(
        "{count} common words and their nearest: {scores}.", count=geometry.common_words, scores=common
    )
    show(figure, f"{told} {others}")


def overview(record: ExperimentLog) -> Figure:
    """All the curves: a row per experiment."""
    names = [name for name, comparison in COMPARISONS.items() if len(comparison.labels) > 1]
    figure, rows = new_figure(11, 3 * len(names), columns=2, nrows=len(names), sharey="row")
    for panels, name in zip(rows, names, strict=True):
        for panel, split in zip(panels, SPLITS, strict=True):
            _draw_comparison(panel, record, name, split)
            panel.set_title(f"{name}: {split}")
        panels[1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return figure


def _draw_comparison(axes: Any, record: ExperimentLog, name: str, split: Split) -> None:
    comparison, highest = COMPARISONS[name], 0.0
    epochs = max(comparison.epochs)
    looks = sorted(comparison.labels, key=lambda run: run != DEFAULTS)  # The defaults look the same in all.
    for run, label in comparison.labels.items():
        curve = [point for point in record.seeds(run)[0].curves[split] if point[0] <= epochs]
        _draw_curve(axes, curve, label, color=COLOURS[looks.index(run)], linestyle=_DASHES[looks.index(run)])
        highest = max([highest, *(loss for x, loss in curve)])
    axes.axhline(record.guessing, color=GREY, linestyle=":", label=f"zero network, {record.guessing:.3f}")
    axes.set(xlabel="epochs", xlim=(0, epochs))
    if axes.get_subplotspec().is_first_col():
        axes.set_ylabel("cross-entropy (nats)")
    if highest > 2 * record.guessing:  # Or a diverged run would squash the others flat.
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(ScalarFormatter())
        axes.yaxis.set_minor_formatter(lambda loss, place: f"{loss:g}" if f"{loss:g}"[0] in "235" else "")


def _draw_curve(axes: Any, curve: Curve, label: str, **style: Any) -> None:
    points = [point for point in curve if math.isfinite(point[1])]
    marker = "." if len(points) < 8 else None
    axes.plot([x for x, y in points], [y for x, y in points], label=label, marker=marker, **style)
