"""The questions about losses. A lesson holds on any data; all else comes from the record."""

import math

from nnlm_lab.language import N_, _
from nnlm_lab.quiz.experiment_log import ExperimentLog
from nnlm_lab.quiz.grid import DEFAULTS
from nnlm_lab.quiz.kinds import Choice, Loss, Lowest, Option, Question, as_loss

_RATE, _SIZES = ("learning_rate",), ("embedding_size", "hidden_size")


def _explain_zero(record: ExperimentLog) -> str:
    return _(
        "With all weights zero, every input to the softmax is 0, so each of the {size} words gets "
        "probability 1/{size}, whatever the context. The loss is −ln(1/{size}) = {loss:.3f}.\n"
        "Remember this number. A network with small weights starts near it, and one that ends above it is "
        "worse than guessing evenly.",
        size=record.vocab_size,
        loss=record.guessing,
    )


def _explain_defaults(record: ExperimentLog) -> str:
    first, last = (record.loss(DEFAULTS, "validation", epoch) for epoch in (1, 10))
    return _(
        "The validation loss is {first:.3f} after one epoch and {last:.3f} after ten.\n"
        "To interpret a loss, raise e to it. That is the perplexity: the network is as unsure as if it "
        "chose among {perplexity:.0f} equally likely words, where the zero network chose among "
        "{size}.",
        first=first,
        last=last,
        perplexity=math.exp(last),
        size=record.vocab_size,
    )


def _huge_rate_outcomes(record: ExperimentLog) -> list[str]:
    def outcome(loss: float) -> str:
        if loss == math.inf:
            return "overflows"
        if loss >= record.guessing:
            return "hovers"
        return "better" if loss < record.loss(DEFAULTS, "training", 10) else "worse"

    loss, noise = record.loss("rate 100", "training", 10), record.noise("training", 10)
    return [outcome(loss + shift) for shift in (0, -noise, noise)]


def _huge_rate_facts(record: ExperimentLog) -> str:
    huge, usual = (as_loss(record.loss(name, "training", 10)) for name in ("rate 100", DEFAULTS))
    return _(
        "Rate 100 ends at {huge}, the default rate at {usual}. The zero network has {zero:.3f}.",
        huge=huge,
        usual=usual,
        zero=record.guessing,
    )


LOSS_QUESTIONS: dict[str, Question] = {
    "quiz_zero_network": Loss(
        "zero network",
        advice=N_("What does the softmax make of V equal inputs? The loss is minus the logarithm of that."),
        slips=lambda record: [
            (0, "zero_loss", _("a loss of 0 means that every word was predicted with certainty.")),
            (
                1 / record.vocab_size,
                "probability",
                _("that is the probability of the right word, not its loss."),
            ),
            (math.log(2), "hidden_half", _("the hidden units are at 1/2, but the output is a softmax.")),
        ],
        explain=_explain_zero,
    ),
    "quiz_default_loss": Loss(
        DEFAULTS,
        advice=N_('Plot the "defaults" experiment, and find where its validation curve ends.'),
        slips=lambda record: [
            (
                record.loss(DEFAULTS, "training", 10),
                "other_split",
                _("that is the loss on the training data."),
            ),
            (record.loss(DEFAULTS, "validation", 1), "other_epoch", _("that is the loss after one epoch.")),
        ],
        explain=_explain_defaults,
    ),
    "quiz_huge_rate": Choice(
        {
            "better": Option(
                N_("if that were so, its curve would end below that of the default rate."),
                N_("That is rare: this data is so easy that even huge steps find a low loss."),
            ),
            "worse": Option(
                N_("if that were so, its curve would end between the default rate's and the dotted line."),
                N_("Steps this long overshoot, so the network gets no further than a rough fit."),
            ),
            "hovers": Option(
                N_("if that were so, its curve would last all 10 epochs and end above the dotted line."),
                N_(
                    "The steps overshoot, so the weights grow huge, and the network is confident and often "
                    "wrong. The loss stays finite as the e^-30 inside its logarithm caps a case's cost at 30."
                ),
            ),
            "overflows": Option(
                N_("if that were so, its curve would break off, and the table would have no number for it."),
                N_(
                    "Every step overshoots by more than the last, until the numbers no longer fit in a float."
                ),
            ),
        },
        _huge_rate_outcomes,
        _huge_rate_facts,
        advice=N_('Plot the "extreme rates" experiment, and follow the curve of rate 100.'),
    ),
    "quiz_rate_after_1_epoch": Lowest(
        "rates",
        _RATE,
        "training",
        1,
        N_(
            "A rate can fail in two ways. Too small, and every step goes the right way, but not far. Too "
            "large, and steps overshoot and can drive hidden units to 0 or 1, where the logistic is flat and "
            "passes back almost no gradient. So rates are tried in factors of 10 or more, not in small steps."
        ),
    ),
    "quiz_rate_after_10_epochs": Lowest(
        "rates",
        _RATE,
        "training",
        10,
        N_(
            "Ten epochs at rate 0.001 add up to the steps of a tenth of an epoch at rate 0.1, so more epochs "
            "hardly help a rate that is too small. Nor do long steps get shorter by themselves, which is "
            "why longer trainings usually lower the rate as they go."
        ),
    ),
    "quiz_size_on_training": Lowest(
        "sizes",
        _SIZES,
        "training",
        10,
        N_(
            "All that the output knows of the context has to pass through both layers. However wide the "
            "embedding, the softmax sees only H numbers; however wide the hidden layer, it sees only D per "
            "word."
        ),
    ),
    "quiz_size_on_validation": Lowest(
        "sizes",
        _SIZES,
        "validation",
        10,
        N_(
            "This is the ranking to choose by. A network with more weights can lower its training loss by "
            "memorising its cases, and only held-out text shows whether it did. That is overfitting, and its "
            "sign is a validation curve that turns up while the training curve still falls."
        ),
    ),
    "quiz_momentum": Lowest(
        "momenta",
        ("momentum",),
        "training",
        5,
        N_(
            "Where the gradient keeps its direction, momentum m builds the step up to 1/(1 − m) times its "
            "size: twice at 0.5, ten times at 0.9. Where the gradient flips from batch to batch, the flips "
            "mostly cancel. To see how much is due to the longer step alone, run try_out(momentum=0, "
            "learning_rate=1, epochs=5)."
        ),
    ),
}
