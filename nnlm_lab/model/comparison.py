"""A network beside the baselines, and mixed with the better of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.stats import gmean

from nnlm_lab.arrays import Array, Batch
from nnlm_lab.errors import KitError
from nnlm_lab.language import _
from nnlm_lab.model.baselines import KneserNey, Unigram

_CHUNK_VALUES = 250_000
_FLOOR = math.exp(-30)  # As in training, so that one impossible word cannot make a loss infinite.

Predictor = Callable[[Array], Array]
Mixer = Callable[[Array, Array, float], Array]


@dataclass(frozen=True)
class Score:
    """One model's losses in nats. The last two divide the test cases, and are None for an empty part."""

    valid_ce: float
    test_ce: float
    valid_perplexity: float
    test_perplexity: float
    seen_ce: float | None
    unseen_ce: float | None


@dataclass(frozen=True, repr=False)
class Comparison:
    models: dict[str, Score]  # unigram, kneser_ney, network and mixture
    order: int
    seen_share: float  # Of the test cases, those whose whole n-gram occurs in training.
    mixture_weight: float  # The network's share.
    valid_ce_by_weight: list[tuple[float, float]]

    @property
    def labels(self) -> dict[str, str]:
        """What to call each of `models` in front of a reader."""
        return {name: name.title() for name in self.models} | {"kneser_ney": f"Kneser-Ney {self.order}-gram"}

    def __repr__(self) -> str:
        row = "{:<17} {:>10} {:>5} {:>10} {:>5} {:>6}".format
        lines = [row("", _("Validation"), _("Test"), _("Perplexity"), _("Seen"), _("Unseen"))]
        for name, score in self.models.items():
            losses = (score.valid_ce, score.test_ce, score.seen_ce, score.unseen_ce)
            valid, test, seen, unseen = ("-" if loss is None else f"{loss:.3f}" for loss in losses)
            lines.append(row(self.labels[name], valid, test, f"{score.test_perplexity:.2f}", seen, unseen))
        notes = [
            _("Losses are cross-entropies in nats, and perplexity is e to the test loss. Lower is better."),
            _(
                "Seen: the {share:.0%} of test cases whose {order}-gram occurs in training. "
                "Unseen: the rest.",
                share=self.seen_share,
                order=self.order,
            ),
            _(
                "The mixture gives the network a weight of {weight:.2f}, chosen on validation.",
                weight=self.mixture_weight,
            ),
        ]
        return "\n".join([*lines, "", *notes])


def compare_models(
    network: Predictor, mixture: Mixer, train: Batch, valid: Batch, test: Batch, vocab_size: int
) -> Comparison:
    """Count the baselines on `train`, choose the mixture's weight on `valid`, and score all four.

    Each split is a pair of 0-based inputs (C, N) and targets (N,). `network(input_batch)` gives
    probabilities (V, B), and `mixture(network_probabilities, ngram_probabilities, weight)` blends two arrays.
    """
    unigram, kneser_ney = Unigram(train[1], vocab_size), KneserNey(*train, vocab_size)
    on_valid, on_test = (
        {
            "unigram": unigram.probabilities(targets),
            "kneser_ney": kneser_ney.probabilities(inputs, targets),
            "network": _target_probabilities(network, inputs, targets, vocab_size),
        }
        for inputs, targets in (valid, test)
    )

    def mixed(split: dict[str, Array], weight: float) -> Array:
        return mixture(split["network"], split["kneser_ney"], weight)

    def valid_ce(weight: float) -> float:
        return _loss(mixed(on_valid, weight))

    # The loss is convex in the weight, but the search never tries the two ends.
    weight = min(0.0, 1.0, float(minimize_scalar(valid_ce, bounds=(0, 1)).x), key=valid_ce)
    for split in (on_valid, on_test):
        split["mixture"] = mixed(split, weight)
    seen = kneser_ney.has_seen(*test)
    return Comparison(
        models={name: _score(on_valid[name], on_test[name], seen) for name in on_test},
        order=len(train[0]) + 1,
        seen_share=float(seen.mean()),
        mixture_weight=weight,
        valid_ce_by_weight=[(step / 20, valid_ce(step / 20)) for step in range(21)],
    )


def _target_probabilities(network: Predictor, inputs: Array, targets: Array, vocab_size: int) -> Array:
    chunk = max(_CHUNK_VALUES // vocab_size, 64)
    probabilities = np.empty(len(targets))
    for start in range(0, len(targets), chunk):
        cases = slice(start, start + chunk)
        probabilities[cases] = np.take_along_axis(network(inputs[:, cases]), targets[None, cases], axis=0)[0]
    if not np.isfinite(probabilities).all():
        raise KitError(
            _("The network's weights have overflowed, so it gives no probabilities. Train it again.")
        )
    return probabilities


def _score(valid: Array, test: Array, seen: Array) -> Score:
    seen_ce, unseen_ce = (_loss(test[cases]) if cases.any() else None for cases in (seen, ~seen))
    return Score(_loss(valid), _loss(test), _perplexity(valid), _perplexity(test), seen_ce, unseen_ce)


def _perplexity(target_probabilities: Array) -> float:
    return float(1 / gmean(target_probabilities + _FLOOR))


def _loss(target_probabilities: Array) -> float:
    return math.log(_perplexity(target_probabilities))
