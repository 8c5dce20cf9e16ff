"""The kinds of question. Each works out its key from a record, and judges a typed answer against it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from nnlm_lab.language import N_, _
from nnlm_lab.quiz.experiment_log import ExperimentLog, Split
from nnlm_lab.quiz.grid import COMPARISONS, GRID
from nnlm_lab.quiz.typed import one_keyword, one_number, two_sizes

# How near a loss must be: one decimal is enough.
TOLERANCE = 0.05
_OTHER: dict[Split, Split] = {"training": "validation", "validation": "training"}
_FIND = {
    "training": N_(
        'Plot the "{name}" experiment, and find the training loss after epoch {epoch} in the table.'
    ),
    "validation": N_(
        'Plot the "{name}" experiment, and find the validation loss after epoch {epoch} in the table.'
    ),
}
_BEST_ON = {
    "training": N_("that one does best on the training data."),
    "validation": N_("that one does best on the validation data."),
}
_NOT_LOWEST = {
    "training": N_("another run has a lower training loss after epoch {epoch}."),
    "validation": N_("another run has a lower validation loss after epoch {epoch}."),
}
_RANKING = {
    "training": N_("These are the training losses after epoch {epoch}: {ranking}."),
    "validation": N_("These are the validation losses after epoch {epoch}: {ranking}."),
}


class Miss(NamedTuple):
    """Why an answer does not count. It never gives the key away."""

    cause: str
    advice: str
    mistake: str | None = None


class Question(Protocol):
    def key(self, record: ExperimentLog) -> Sequence[object]:
        """The answers that count, that of the default seed first."""

    def judge(self, text: str, record: ExperimentLog) -> Miss | str:
        """What is wrong with the answer or, if it counts, the explanation."""


def unreadable(advice: str) -> Miss:
    return Miss(_("that is not an answer that this question takes."), advice, "unreadable")


def as_loss(loss: float) -> str:
    return f"{loss:.3f}" if math.isfinite(loss) else _("overflow")


@dataclass(frozen=True)
class Loss:
    """What is the validation loss of one run? `slips` gives the numbers that known mistakes lead to."""

    run: str
    advice: str
    slips: Callable[[ExperimentLog], list[tuple[float, str, str]]]
    explain: Callable[[ExperimentLog], str]

    def key(self, record: ExperimentLog) -> list[float]:
        return [round(record.loss(self.run, "validation", GRID[self.run].epochs), 2)]

    def judge(self, text: str, record: ExperimentLog) -> Miss | str:
        if (number := one_number(text)) is None:
            return unreadable(_("Return one number, worked out and with a decimal point, such as 1.23."))
        epoch = GRID[self.run].epochs
        loss = record.loss(self.run, "validation", epoch)
        if abs(number - loss) <= max(TOLERANCE, record.noise("validation", epoch) if epoch else 0):
            return self.explain(record)
        slips = [
            *self.slips(record),
            (-loss, "sign", _("a cross-entropy is never negative.")),
            (loss / math.log(2), "bits", _("that is in bits, and this loss uses the natural logarithm.")),
            (
                loss / math.log(10),
                "base_10",
                _("that uses base 10, and this loss uses the natural logarithm."),
            ),
            (math.exp(loss), "perplexity", _("that is e to the power of the loss, and not the loss.")),
        ]
        for value, mistake, cause in slips:
            if math.isclose(number, value, rel_tol=0.015):
                return Miss(cause, _(self.advice), mistake)
        return Miss(_("that is not the loss of this network."), _(self.advice))


@dataclass(frozen=True)
class Lowest:
    """Which value of `fields` gives the lowest loss? Every run within noise of the lowest counts."""

    comparison: str
    fields: tuple[str, ...]
    split: Split
    epoch: int
    lesson: str

    @property
    def options(self) -> dict[object, str]:
        """Each answer, a number or a pair of them, and the name of its run."""
        values = {
            n: tuple(getattr(GRID[n], f) for f in self.fields) for n in COMPARISONS[self.comparison].labels
        }
        return {value if len(value) > 1 else value[0]: name for name, value in values.items()}

    def key(self, record: ExperimentLog) -> list[object]:
        return self._lowest(record, self.split, self.epoch)

    def judge(self, text: str, record: ExperimentLog) -> Miss | str:
        answer = one_number(text) if len(self.fields) == 1 else two_sizes(text)
        if answer not in self.options:
            options = ", ".join(str(option).removesuffix(".0") for option in self.options)
            return unreadable(_("Return one of {options}.", options=options))
        if answer in self.key(record):
            return self._explain(record)
        advice = _(_FIND[self.split], name=self.comparison, epoch=self.epoch)
        if answer in self._lowest(record, _OTHER[self.split], self.epoch):
            return Miss(_(_BEST_ON[_OTHER[self.split]]), advice, "other_split")
        for epoch in COMPARISONS[self.comparison].epochs:
            if answer in self._lowest(record, self.split, epoch):
                return Miss(_("that one does best after epoch {epoch}.", epoch=epoch), advice, "other_epoch")
        return Miss(_(_NOT_LOWEST[self.split], epoch=self.epoch), advice)

    def _losses(self, record: ExperimentLog, split: Split, epoch: int) -> dict[object, float]:
        losses = {option: record.loss(name, split, epoch) for option, name in self.options.items()}
        return dict(sorted(losses.items(), key=lambda item: item[1]))

    def _lowest(self, record: ExperimentLog, split: Split, epoch: int) -> list[object]:
        losses = self._losses(record, split, epoch)
        limit = min(losses.values()) + record.noise(split, epoch)
        return [option for option, loss in losses.items() if loss <= limit]

    def _explain(self, record: ExperimentLog) -> str:
        labels, losses = COMPARISONS[self.comparison].labels, self._losses(record, self.split, self.epoch)
        ranking = "; ".join(f"{as_loss(loss)} ({labels[self.options[o]]})" for o, loss in losses.items())
        lines = [_(_RANKING[self.split], epoch=self.epoch, ranking=ranking)]
        if (ties := len(self.key(record))) > 1:
            noise = record.noise(self.split, self.epoch)
            lines.append(
                _(
                    "The first {ties} are within run-to-run noise ({noise:.2g}), so each of them counts.",
                    ties=ties,
                    noise=noise,
                )
            )
        return "\n".join([*lines, _(self.lesson)])


class Option(NamedTuple):
    """What one would see if this option were right, and why, for the data on which it is."""

    sign: str
    lesson: str


@dataclass(frozen=True)
class Choice:
    """Which description fits the record?"""

    options: dict[str, Option]
    fitting: Callable[[ExperimentLog], list[str]]
    facts: Callable[[ExperimentLog], str]
    advice: str

    def key(self, record: ExperimentLog) -> list[str]:
        return list(dict.fromkeys(self.fitting(record)))

    def judge(self, text: str, record: ExperimentLog) -> Miss | str:
        if (answer := one_keyword(text, self.options)) is None:
            options = ", ".join(f'"{option}"' for option in self.options)
            return unreadable(_("Return just one of {options}.", options=options))
        if answer not in (key := self.key(record)):
            return Miss(_(self.options[answer].sign), _(self.advice))
        lines = [self.facts(record), _(self.options[answer].lesson)]
        if len(key) > 1:
            lines.append(
                _(
                    "On this data it is within run-to-run noise, so each counts: {options}.",
                    options=", ".join(key),
                )
            )
        return "\n".join(lines)
