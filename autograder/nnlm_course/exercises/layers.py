"""A layer's forward step.

In the wrong forms, W is the weights, s the state below, b the bias and z the input.
"""

import numpy as np

import nnlm_ref as ref
from nnlm_course.exercises.declaration import Exercise, mistake
from nnlm_course.exercises.inputs import Call, Draw, with_large
from nnlm_lab.arrays import Array

AFFINE = Exercise(
    ref.affine,
    words={"H": "in", "V": "out"},
    classic=True,
    returns="an array (out, B)",
    cases=lambda draw: with_large(
        draw.ordinary(lambda s: (s.values(s.H, s.V), s.values(s.H, s.B), s.values(s.V, 1))), 0, 1, 2
    ),
    hints=(
        "Write down the shapes: weights (in, out), state (in, B), result (out, B). Which size must vanish?",
        "A matrix product sums over the last axis of its left side and the first axis of its right side. "
        "The bias is one column, and every case gets the same one.",
        "One unit has the weights (2, 3) and the bias 1. For the case (4, "
        "5) its input is 2·4 + 3·5 + 1 = 24.",
    ),
    mistakes=[
        mistake(
            "transpose_missing",
            "the weights are the wrong way round for this product.",
            "A matrix product needs as many columns on its left as there are rows on its right.",
            lambda W, s, b: W @ s + b,
            lambda W, s, b: W @ s + np.tile(b, (s.shape[1], 1)),
        ),
        mistake(
            "operands_swapped",
            "the state comes first in the product.",
            "A product sums over the columns of its left side. The state's columns are the cases, "
            "which must stay apart.",
            lambda W, s, b: s @ W.T + b,
            lambda W, s, b: s @ W + b,
        ),
        mistake(
            "cases_as_rows",
            "the product is written for one row per case.",
            "That is a valid convention, but this course keeps one column per case, "
            "and the bias as a column.",
            lambda W, s, b: s.T @ W + b.T,
            lambda W, s, b: s.T @ W + b,
        ),
        mistake(
            "bias_tiled_down",
            "the bias is repeated down the rows, not across the cases.",
            "Each unit has one bias, and each case needs a copy of the whole column.",
            lambda W, s, b: W.T @ s + np.tile(b, (s.shape[1], 1)),
        ),
        mistake(
            "bias_per_case",
            "the bias is added as a row, not as a column.",
            "Each unit has one bias, and units are rows. A transposed or flat bias acts as one row.",
            lambda W, s, b: W.T @ s + b.ravel(),
        ),
        mistake(
            "bias_missing",
            "the bias is left out.",
            "Biases start at 0, so training would hardly show it, but they could never be learned.",
            lambda W, s, b: W.T @ s,
        ),
        mistake(
            "bias_subtracted",
            "the bias is subtracted.",
            "A larger bias makes a unit more active.",
            lambda W, s, b: W.T @ s - b,
        ),
        mistake(
            "bias_before_product",
            "the bias is added to the state, before the product.",
            "It belongs to the units above, so it has out rows.",
            lambda W, s, b: W.T @ (s + b),
        ),
        mistake(
            "elementwise_product",
            "it multiplies entry by entry.",
            "Octave's * is a matrix product, but NumPy's is not.",
            lambda W, s, b: W.T * s + b,
            lambda W, s, b: W * s + b,
        ),
        mistake(
            "activation_included",
            "the logistic is applied too.",
            "The output layer uses this function as well, and has a softmax instead.",
            lambda W, s, b: ref.logistic(ref.affine(W, s, b)),
        ),
    ],
)


def _logistic_cases(draw: Draw) -> list[Call]:
    large = draw.main.shrunk(np.array([[-1200.0, -40.0, 0.0], [1200.0, 40.0, 8.0]]))
    return [*draw.ordinary(lambda s: (s.values(s.H, s.B, spread=4),)), draw.main.edge("large", large.round())]


LOGISTIC = Exercise(
    ref.logistic,
    classic=True,
    returns="an array of the shape of z",
    cases=_logistic_cases,
    hints=(
        "Try your formula on three inputs: 0 must give 1/2, a large z nearly 1, "
        "and a very negative z nearly 0.",
        "np.exp works on a whole array. If it overflows to inf below the line, the fraction is 0, "
        "which is right.",
        "For z = ln 3, e to the power of -z is 1/3. One more is 4/3, and one over that is 0.75.",
    ),
    mistakes=[
        mistake(
            "sign_lost",
            "the sign in the exponent is wrong, so the curve is mirrored.",
            "You have 1 minus the logistic: a large input turns the unit off, where it should turn it on.",
            lambda z: 1 / (1 + np.exp(z)),
        ),
        mistake(
            "minus_below_line",
            "the exponential is subtracted in the denominator.",
            "That divides by 0 at z = 0. The denominator must be more than 1, to keep the result below 1.",
            lambda z: 1 / (1 - np.exp(-z)),
            lambda z: 1 / (1 - np.exp(z)),
        ),
        mistake(
            "negated",
            "the whole result is negated.",
            "A unit's state lies between 0 and 1.",
            lambda z: -1 / (1 + np.exp(-z)),
        ),
        mistake(
            "overflows",
            "for a large z, it divides infinity by infinity.",
            "e^z overflows above about 710. Find a form in which an overflow does no harm.",
            lambda z: np.exp(z) / (1 + np.exp(z)),
        ),
        mistake(
            "negative_side",
            "it is right for a positive z, but a negative z gives what its absolute value does.",
            "A negative input must give less than 1/2. If there are two branches, look at the negative one.",
            lambda z: 1 / (1 + np.exp(-abs(z))),
        ),
        mistake(
            "brackets_missing",
            "the division is done before the addition.",
            "The denominator needs brackets.",
            lambda z: 1 / 1 + np.exp(-z),
        ),
        mistake(
            "tanh_used",
            "this is tanh, which runs from -1 to 1.",
            "Bengio's model has tanh units. This one has logistic units, which run from 0 to 1.",
            np.tanh,
        ),
        mistake(
            "relu_used",
            "this is a rectifier (ReLU).",
            "This network has logistic units, which run from 0 to 1.",
            lambda z: np.maximum(z, 0),
        ),
        mistake(
            "too_steep",
            "the curve is twice as steep as the logistic.",
            "The tanh form needs its input rescaled as well as its output.",
            lambda z: (1 + np.tanh(z)) / 2,
        ),
        mistake(
            "other_activation",
            "this is another activation function, such as the softmax, the softplus or a straight line.",
            "The logistic is a smooth S-shaped curve, and takes each entry by itself.",
            ref.softmax,
            lambda z: np.logaddexp(0, z),
            lambda z: z * ref.logistic(z),
            lambda z: z / (1 + abs(z)),
            lambda z: (1 + z / (1 + abs(z))) / 2,
            lambda z: np.clip(0.2 * z + 0.5, 0, 1),
        ),
        mistake(
            "applied_twice",
            "the logistic is applied twice.",
            "The second one squeezes every value into the range from 0.5 to 0.73.",
            lambda z: ref.logistic(ref.logistic(z)),
        ),
        mistake(
            "slope_returned",
            "this is the logistic's slope, not its value.",
            "The slope belongs to the backward pass.",
            lambda z: ref.logistic(z) * ref.logistic(-z),
        ),
    ],
)


def _softmax_cases(draw: Draw) -> list[Call]:
    s = draw.main
    z = (
        s.values(s.V, s.B, spread=3) * 4
    ).round() / 4  # Quarters stay exact beside a million, even in float32.
    apart = np.resize([0, 1000, -1000, 1e6], s.B)
    wide = np.resize([1000, -1000, 1000, -3000], (s.V, 1))
    lone = 3000 * np.eye(s.V, s.B, -1)  # Nothing but the largest entry of a column is near enough to it.
    edges = [s.edge("large", z + shift) for shift in (1000, -1000, apart, wide, lone)]
    return [*draw.ordinary(lambda s: (s.values(s.V, s.B, spread=3),)), *edges]


def _normalised(e: Array, axis: int | None = 0) -> Array:
    return e / e.sum(axis=axis, keepdims=True)


def _patched(z: Array, patch: float) -> Array:
    e = np.exp(z - z.max())
    return e / np.where(e.sum(axis=0) == 0, patch, e.sum(axis=0))


def _safe_exp(z: Array) -> Array:
    return np.exp(z - z.max(axis=0))


SOFTMAX = Exercise(
    ref.softmax,
    returns="an array (V, B) whose columns each sum to 1",
    cases=_softmax_cases,
    hints=(
        "Each column is one case, and is treated by itself. Which axis runs down a column?",
        "Adding a number to a whole column does not change its softmax. Choose that number, column by "
        "column, so that no exponent is above 0 and one of them is exactly 0.",
        "The column (1000, 1000 + ln 3) becomes (-ln 3, 0). Its exponentials are (1/3, 1), which sum to "
        "4/3, so the probabilities are (0.25, 0.75).",
    ),
    mistakes=[
        mistake(
            "no_maximum",
            "the exponential overflows when the inputs are large.",
            "Shifting a column leaves its softmax as it is. Use that to keep every exponent at or below 0.",
            lambda z: _normalised(np.exp(z)),
        ),
        mistake(
            "maximum_of_batch",
            "the largest input of the whole batch is subtracted, not each column's own.",
            "A column that lies far below the largest becomes all zeros, and then 0/0.",
            lambda z: _normalised(np.exp(z - z.max())),
        ),
        mistake(
            "zero_sum_patched",
            "a column far below the others underflows, and a patched sum leaves it all zeros.",
            "The sum cannot be 0 once each column is shifted by its own largest entry.",
            lambda z: _patched(z, np.finfo(float).min),
        ),
        mistake(
            "sum_of_batch",
            "it divides by the sum of the whole array.",
            "Each case has its own distribution, so each column must sum to 1.",
            lambda z: _normalised(np.exp(z), None),
            lambda z: _normalised(_safe_exp(z), None),
            evidence="All the columns together sum to 1.",
        ),
        mistake(
            "wrong_axis",
            "it normalises across the cases, so the rows sum to 1.",
            "That suits one row per case, a valid convention. In this course a case is a column.",
            lambda z: _normalised(np.exp(z), 1),
            lambda z: _normalised(_safe_exp(z), 1),
        ),
        mistake(
            "maximum_wrong_axis",
            "the maximum is taken along each row, across the cases.",
            "Only a shift that is the same for a whole column leaves its softmax as it is.",
            lambda z: _normalised(np.exp(z - z.max(axis=1, keepdims=True))),
        ),
        mistake(
            "axis_dropped",
            "a maximum or a sum is broadcast along the wrong axis.",
            "Each case needs its own, and cases are columns. Check the axis, and the shape that it leaves.",
            lambda z: np.exp(z) / np.exp(z).sum(axis=1),
            lambda z: _safe_exp(z) / _safe_exp(z).sum(axis=1),
            lambda z: (e := np.exp(z - z.max(axis=1))) / e.sum(axis=1),
            lambda z: (e := np.exp(z - z.max(axis=1, keepdims=True))) / e.sum(axis=1),
            lambda z: ((e := np.exp(z.T - z.T.max(axis=1))) / e.sum(axis=1)).T,
            lambda z: ((e := _safe_exp(z).T) / e.sum(axis=1)).T,
            lambda z: ((e := np.exp(z).T) / e.sum(axis=1)).T,
        ),
        mistake(
            "applied_twice",
            "the softmax is applied twice.",
            "The second one flattens the first one's result.",
            lambda z: ref.softmax(ref.softmax(z)),
        ),
        mistake(
            "not_normalised",
            "the exponentials are never divided by their sum.",
            "A column must sum to 1.",
            np.exp,
            _safe_exp,
        ),
        mistake(
            "shifted_only_once",
            "the shift is made above the line or below it, but not in both places.",
            "It cancels only if both use the same exponentials.",
            lambda z: _safe_exp(z) / np.exp(z).sum(axis=0),
            lambda z: np.exp(z) / _safe_exp(z).sum(axis=0),
        ),
        mistake(
            "no_exponential",
            "it divides by a sum of the inputs, not of their exponentials.",
            "Inputs may be negative. The exponential is what makes them positive.",
            _normalised,
            lambda z: _normalised(z - z.max(axis=0)),
            lambda z: np.exp(z) / z.sum(axis=0),
            lambda z: _safe_exp(z) / (z - z.max(axis=0)).sum(axis=0),
        ),
        mistake(
            "logistic_used",
            "it uses the logistic in place of the exponential.",
            "In a softmax the words compete: each gets its exponential's share of the column's sum.",
            ref.logistic,
            lambda z: _normalised(ref.logistic(z)),
        ),
        mistake(
            "inputs_rescaled",
            "the inputs are divided by something before the exponential.",
            "A shift leaves the softmax as it is, but a division changes it.",
            lambda z: ref.softmax(z / z.max(axis=0)),
            lambda z: ref.softmax(z / z.max()),
            lambda z: ref.softmax(z / abs(z).max(axis=0)),
        ),
        mistake(
            "sign_flipped",
            "the smallest input gets the largest probability.",
            "Check the sign in the exponent.",
            lambda z: ref.softmax(-z),
        ),
        mistake(
            "log_probabilities",
            "these are the logarithms of the probabilities.",
            "Here the loss takes the logarithm itself.",
            lambda z: np.log(ref.softmax(z)),
        ),
    ],
)
