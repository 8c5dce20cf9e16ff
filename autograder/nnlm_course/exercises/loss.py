"""The loss and its derivative. In the wrong forms, y is the output and T the one-hot targets."""

import math

import numpy as np

import nnlm_ref as ref
from nnlm_course.exercises.declaration import Exercise, Function, mistake
from nnlm_course.exercises.inputs import Call, Draw, Sample
from nnlm_lab.arrays import Array

# A guard may be anything from the smallest float up to float32's epsilon, which is just over 1e-7.
_GUARDS = (2e-7, math.ulp(0))
_USUAL_GUARDS = (math.exp(-30), 1e-12, 1e-10)


def _output_and_targets(s: Sample) -> tuple[Array, Array]:
    return s.probabilities(), s.expanded_targets()


def _loss_cases(draw: Draw) -> list[Call]:
    s = draw.main
    y, T = _output_and_targets(s)

    def with_zero(row: int) -> Array:
        zeroed = y.copy()
        zeroed[row, 0] = 0
        return zeroed / zeroed.sum(axis=0)

    target = int(T[:, 0].argmax())
    others = -np.log(_picked(y, T)[1:]).sum()
    low, high = (float(others - math.log(guard)) / s.B for guard in _GUARDS)
    return [
        *draw.ordinary(_output_and_targets),
        s.edge("zero elsewhere", with_zero(target - 1), T),
        s.edge("zero target", with_zero(target), T, accepted=(low, math.ceil(high + 0.01))),
    ]


def _picked(y: Array, T: Array) -> Array:
    return (y * T).sum(axis=0)


def _guarded(guard: float) -> Function:
    return lambda y, T: -np.log(_picked(y, T) + guard).mean()


CROSS_ENTROPY = Exercise(
    ref.cross_entropy,
    returns="one number",
    cases=_loss_cases,
    hints=(
        "Only one probability counts in each column: the target's. How can the one-hot columns pick it out?",
        "Take the natural logarithm, with a tiny number added inside it so that 0 does no harm. Then "
        "average over the cases, which are B in number, not V·B.",
        "Two cases give their targets 1/2 and 1/4. They cost ln 2 = 0.693 and ln 4 = 1.386, "
        "so the loss is 1.040.",
    ),
    mistakes=[
        mistake(
            "summed_over_cases",
            "the cases' losses are summed, not averaged.",
            "A sum is a valid convention. In this course the loss is a mean, "
            "so that batch sizes can be compared.",
            lambda y, T: ref.cross_entropy(y, T) * y.shape[1],
        ),
        mistake(
            "mean_over_all_entries",
            "it averages over all V·B entries, so it is V times too small.",
            "Each case has just one entry that counts.",
            lambda y, T: ref.cross_entropy(y, T) / len(y),
        ),
        mistake(
            "divided_by_words",
            "the sum is divided by the number of words, not of cases.",
            "len() counts rows, and cases are columns.",
            lambda y, T: ref.cross_entropy(y, T) * y.shape[1] / len(y),
        ),
        mistake(
            "fixed_batch_size",
            "the sum is divided by 100, whatever the number of cases.",
            "Read that number from the shape of an argument.",
            lambda y, T: ref.cross_entropy(y, T) * y.shape[1] / 100,
        ),
        mistake(
            "sign_missing",
            "the minus sign is missing.",
            "The logarithm of a probability is negative, and the loss is positive.",
            lambda y, T: -ref.cross_entropy(y, T),
        ),
        mistake(
            "matrix_product",
            "each target is paired with other cases' outputs, or other words'.",
            "A matrix product does that, as does picking whole rows. One entry of each column counts.",
            lambda y, T: -(T @ np.log(y)).sum() / y.shape[1],
            lambda y, T: -(T.T @ np.log(y)).sum() / y.shape[1],
            lambda y, T: -(T @ np.log(y).T).sum() / y.shape[1],
            lambda y, T: -(T.T @ np.log(y)).mean(),
        ),
        mistake(
            "zero_times_log_zero",
            "a probability of exactly 0 gives NaN, even when it is not the target's.",
            "0 times ln 0 is NaN. A guard protects only if it is inside the logarithm.",
            lambda y, T: -(T * np.log(y)).sum() / y.shape[1],
        ),
        mistake(
            "no_guard",
            "a target whose probability is exactly 0 gives an infinite loss.",
            "A guard protects only if it is inside the logarithm.",
            _guarded(0),
        ),
        mistake(
            "guard_too_large",
            "the guard inside the logarithm is large enough to change the loss.",
            "It should be tiny, 1e-7 or less. Check the sign of its exponent.",
            *map(_guarded, (math.exp(30), 1e30, math.exp(-3), 1e-2, 1e-3, 1e-4)),
        ),
        mistake(
            "always_nan",
            "it gives NaN even for ordinary probabilities.",
            "That is the logarithm of a negative number, or 0 times ln 0. "
            "Print what goes into the logarithm.",
            _guarded(math.e - 30),
            lambda y, T: -(T * np.log(T * y)).sum() / y.shape[1],
        ),
        mistake(
            "binary_formula",
            "it adds a cost for each word that is not the target.",
            "That is the formula for yes-or-no outputs. With a softmax, "
            "the other words already count through the sum.",
            lambda y, T: -(T * np.log(y) + (1 - T) * np.log(1 - y)).sum() / y.shape[1],
            lambda y, T: -(T * np.log(y) + (1 - T) * np.log(1 - y)).mean(),
        ),
        mistake(
            "not_reduced",
            "it returns an array, with a sum still to be done.",
            "A sum along one axis leaves the other. The loss is one number for the whole batch.",
            lambda y, T: -np.log(_picked(y, T)),
            lambda y, T: -np.log(_picked(y, T)) / y.shape[1],
            lambda y, T: -(T * np.log(y)).sum(axis=1),
            lambda y, T: -(T * np.log(y)).mean(axis=1),
            lambda y, T: -(T * np.log(y)).mean(axis=0),
            lambda y, T: -T * np.log(y),
        ),
        mistake(
            "summed_along_rows",
            "the targets' probabilities are summed for each word, not for each case.",
            "A case is a column. The axis that you name is the one that vanishes.",
            *(
                lambda y, T, guard=guard: -np.log((y * T).sum(axis=1) + guard).mean()
                for guard in _USUAL_GUARDS
            ),
        ),
        mistake(
            "other_base",
            "the logarithm is to base 2 or 10.",
            "This course measures in nats: use the natural one.",
            lambda y, T: ref.cross_entropy(y, T) / math.log(2),
            lambda y, T: ref.cross_entropy(y, T) / math.log(10),
        ),
        mistake(
            "log_of_mean",
            "the probabilities are averaged or summed before the logarithm is taken.",
            "Each case has its own loss. Average those.",
            lambda y, T: -np.log(_picked(y, T).mean()),
            lambda y, T: -np.log(_picked(y, T).sum()) / y.shape[1],
        ),
        mistake(
            "arguments_swapped",
            "it takes the logarithm of the targets.",
            "It is the output's logarithm that counts.",
            lambda y, T: -(y * np.log(T + math.exp(-30))).sum() / y.shape[1],
        ),
        mistake(
            "softmax_again",
            "the softmax is applied again.",
            "The output state is already probabilities. Only some libraries' losses take logits.",
            lambda y, T: ref.cross_entropy(ref.softmax(y), T),
        ),
        mistake(
            "other_loss",
            "this is another loss, such as a squared error or the share of wrong guesses.",
            "The cross-entropy looks only at the probability that the target gets.",
            lambda y, T: ((y - T) ** 2).mean(),
            lambda y, T: ((y - T) ** 2).sum(axis=0).mean(),
            lambda y, T: abs(y - T).sum(axis=0).mean(),
            lambda y, T: (1 - _picked(y, T)).mean(),
            lambda y, T: np.mean(y.argmax(axis=0) != T.argmax(axis=0)),
        ),
        mistake(
            "targets_ignored",
            "it uses the output alone, so the targets play no part.",
            "What counts is the probability of the word that really came next.",
            lambda y, T: -(y * np.log(y + 1e-30)).sum(axis=0).mean(),
            lambda y, T: -np.log(y.max(axis=0)).mean(),
            lambda y, T: -np.log(y + 1e-30).sum(axis=0).mean(),
        ),
        mistake(
            "perplexity",
            "this is the perplexity, which is e to the power of the loss.",
            "Return the loss itself.",
            lambda y, T: np.exp(ref.cross_entropy(y, T)),
        ),
        mistake(
            "no_logarithm",
            "the logarithm is missing.",
            "The cost must grow without limit as the probability nears 0.",
            lambda y, T: -_picked(y, T).mean(),
        ),
    ],
)

ERROR_DERIVATIVE = Exercise(
    ref.error_derivative,
    returns="an array (V, B)",
    cases=lambda draw: draw.ordinary(_output_and_targets),
    hints=(
        "The softmax and the cross-entropy are differentiated together, and nearly everything cancels.",
        "Raising the target's input lowers the loss, so that entry is negative. All the others are "
        "positive, and each column sums to 0. Do not divide by B.",
        "If the output is (0.2, 0.7, 0.1) and the target is word 1, the derivative is (0.2, -0.3, 0.1).",
    ),
    mistakes=[
        mistake(
            "reversed",
            "the sign is reversed.",
            "That is the way downhill. The derivative points uphill, and the update subtracts it.",
            lambda y, T: T - y,
        ),
        mistake(
            "extra_slope",
            "there is an extra factor of y(1 - y).",
            "It belongs to squared error. With cross-entropy, the softmax's slope cancels.",
            lambda y, T: (y - T) * y * (1 - y),
        ),
        mistake(
            "ids_subtracted",
            "the targets' ids are subtracted, not their one-hot columns.",
            "An id is only a name. The targets already come in the shape of the output.",
            lambda y, T: y - T.argmax(axis=0),
        ),
        mistake(
            "stops_at_output",
            "this is the derivative with respect to the probabilities.",
            "Carry it on through the softmax, to the softmax's inputs.",
            lambda y, T: -T / y,
        ),
        mistake(
            "target_only",
            "only the target's entry gets a derivative.",
            "Raising any other input takes probability from the target, so that changes the loss too.",
            lambda y, T: (y - 1) * T,
        ),
        mistake(
            "softmax_again",
            "the softmax is applied again.",
            "The output state is already probabilities.",
            lambda y, T: ref.softmax(y) - T,
        ),
        mistake(
            "loss_returned",
            "it takes a logarithm, as the loss does.",
            "The logarithm cancels in the derivative.",
            lambda y, T: -T * np.log(y),
            lambda y, T: np.log(y) - T,
        ),
        mistake(
            "prediction_rounded",
            "the output is turned into a choice of one word.",
            "Every word's probability counts, not only the largest.",
            lambda y, T: (y == y.max(axis=0)) - T,
        ),
        mistake(
            "binary_formula",
            "this is the derivative of the loss for yes-or-no outputs, with respect to the probabilities.",
            "Here the loss has only the target's term, and the derivative goes on through the softmax.",
            lambda y, T: (y - T) / (y * (1 - y)),
        ),
        mistake(
            "whole_rows",
            "1 is taken from each target's whole row, so from the other cases too.",
            "A row index alone picks all columns. Each target belongs to one case.",
            lambda y, T: y - T.max(axis=1, keepdims=True),
            lambda y, T: y - T.sum(axis=1, keepdims=True),
        ),
        mistake(
            "cases_as_rows",
            "it looks for one target in each row, as if a row were a case.",
            "That is a valid convention, but in this course a case is a column.",
            lambda y, T: y - np.eye(T.shape[1])[T.argmax(axis=1)],
        ),
        mistake(
            "one_from_all",
            "1 is taken from every entry.",
            "Only the target should have probability 1.",
            lambda y, T: y - 1,
        ),
    ],
)
