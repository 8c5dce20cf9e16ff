"""A layer's backward step.

In the wrong forms, s is the state below, d the derivative above, W the weights.
"""

import numpy as np

import nnlm_ref as ref
from nnlm_course.exercises.declaration import Exercise, mistake
from nnlm_course.exercises.inputs import with_large

WEIGHT_GRADIENT = Exercise(
    ref.weight_gradient,
    words={"H": "in", "V": "out"},
    classic=True,
    returns="an array (in, out), the shape of the weights",
    cases=lambda draw: with_large(draw.ordinary(lambda s: (s.values(s.H, s.B), s.values(s.V, s.B))), 0, 1),
    hints=(
        "Weight (i, j) joins unit i below to unit j above. For one case, "
        "which two numbers does its gradient need?",
        "The shapes are (in, B) and (out, B), and the result is (in, out). So B must vanish, and a matrix "
        "product sums over the axis that vanishes.",
        "Over two cases, a unit below has the states (1, 2), and a unit above has the derivatives (3, 4). "
        "The weight between them has the gradient 1·3 + 2·4 = 11.",
    ),
    mistakes=[
        mistake(
            "factors_swapped",
            "the factors are in the wrong order, so the gradient is transposed.",
            "It has to fit the weights, which in this course have a row for each unit below.",
            lambda s, d: d @ s.T,
        ),
        mistake(
            "derivative_alone",
            "this is the derivative alone, and the state is not used.",
            "A weight matters only as much as the unit below it is active.",
            lambda s, d: d,
        ),
        mistake(
            "state_alone",
            "this is the state alone, and the derivative is not used.",
            "A weight matters only as much as the loss depends on the unit above it.",
            lambda s, d: s,
        ),
        mistake(
            "elementwise_product",
            "it multiplies entry by entry.",
            "Every unit below must meet every unit above. Octave's * is a matrix product, "
            "but NumPy's is not.",
            lambda s, d: s * d,
            lambda s, d: s * d.T,
            lambda s, d: s.T * d,
        ),
        mistake(
            "transpose_missing",
            "the product's inner axes do not both run over the cases.",
            "Both arguments have the cases as their last axis.",
            lambda s, d: s @ d,
            lambda s, d: d @ s,
        ),
        mistake(
            "cases_as_rows",
            "the product is written for one row per case.",
            "That is a valid convention, but this course keeps one column per case.",
            lambda s, d: s.T @ d,
            lambda s, d: d.T @ s,
        ),
        mistake(
            "summed_before_product",
            "each argument is summed over the cases before they are multiplied.",
            "That pairs one case's state with another's derivative. Multiply first.",
            lambda s, d: np.outer(s.sum(axis=1), d.sum(axis=1)),
        ),
        mistake(
            "one_case_only",
            "only one case reaches the result.",
            "The cases' gradients add up.",
            lambda s, d: np.outer(s[:, 0], d[:, 0]),
            lambda s, d: np.outer(s[:, -1], d[:, -1]),
        ),
    ],
)

BIAS_GRADIENT = Exercise(
    ref.bias_gradient,
    words={"H": "out"},
    classic=True,
    returns="an array (out, 1), the shape of the bias",
    cases=lambda draw: with_large(draw.ordinary(lambda s: (s.values(s.H, s.B),)), 0),
    hints=(
        "A bias is a weight from a unit whose state is always 1. What does the weight gradient become then?",
        "The same bias serves every case, and cases are columns. Keep the result as a column: see keepdims.",
        "If a unit's derivatives over three cases are (1, -4, 2), its bias has the gradient -1.",
    ),
    mistakes=[
        mistake(
            "wrong_axis",
            "it sums over the units, not over the cases.",
            "Each unit has its own bias, so the units must remain. "
            "The axis that you name is the one that vanishes.",
            lambda d: d.sum(axis=0),
            lambda d: d.sum(axis=0, keepdims=True),
            lambda d: d.sum(axis=0)[:, None],
        ),
        mistake(
            "not_summed",
            "there is no sum, so each case keeps a gradient of its own.",
            "All the cases share one bias, so there is one number for each unit.",
            lambda d: d,
        ),
        mistake(
            "transposed_not_summed",
            "the derivative is only transposed, and never summed.",
            "A transpose moves the cases to the rows, but they are all still there.",
            lambda d: d.T,
        ),
        mistake(
            "summed_to_one_number",
            "everything is summed to one number.",
            "Each unit has its own bias. Sum along one axis only.",
            np.sum,
            lambda d: d.sum(keepdims=True),
        ),
        mistake(
            "builtin_sum",
            "Python's own sum is given an axis.",
            "It takes that as a number to start from, and adds up the rows. Use NumPy's sum.",
            lambda d: sum(d, 2),
            lambda d: sum(d, 1),
            lambda d: np.reshape(sum(d, 2), (-1, 1)),
            lambda d: np.reshape(sum(d, 1), (-1, 1)),
        ),
        mistake(
            "flat_mean",
            "it averages over the cases, and loses the column's second axis too.",
            "A mean is a valid convention, but in this course gradients are sums, "
            "shaped like what they belong to.",
            lambda d: d.mean(axis=1),
        ),
    ],
)

INPUT_DERIVATIVE = Exercise(
    ref.input_derivative,
    words={"H": "in", "V": "out"},
    classic=True,
    returns="an array (in, B), the shape of the state below",
    cases=lambda draw: with_large(draw.ordinary(lambda s: (s.values(s.H, s.V), s.values(s.V, s.B))), 0, 1),
    hints=(
        "A unit below reaches the loss through every unit above. "
        "Each of those paths goes through one weight.",
        "The shapes are (in, out) and (out, B), and the result is (in, B). Which size must vanish?",
        "A unit sends the weights (2, 3) to two units whose derivatives are (1, -1). "
        "Its own is 2·1 + 3·(-1) = -1.",
    ),
    mistakes=[
        mistake(
            "weights_transposed",
            "the weights are transposed, as in the forward pass.",
            "That fits texts that store weights as (out, in). Here they are (in, out), "
            "and the sum runs over out.",
            lambda W, d: W.T @ d,
        ),
        mistake(
            "operands_swapped",
            "the derivative comes first in the product.",
            "A product sums over the columns of its left side. The columns of deriv are the cases, "
            "which must stay apart.",
            lambda W, d: d @ W,
        ),
        mistake(
            "derivative_transposed_first",
            "the derivative is transposed and put first.",
            "That makes each case a row. The result needs one column for each case.",
            lambda W, d: d.T @ W,
        ),
        mistake(
            "cases_as_rows",
            "the product is written for one row per case.",
            "Some books do that, but in this course each case is a column.",
            lambda W, d: d @ W.T,
        ),
        mistake(
            "slope_included",
            "the logistic's slope is applied too.",
            "This step only goes back through the weights. The layer below may have no logistic.",
            lambda W, d: (a := W @ d) * a * (1 - a),
            lambda W, d: (a := W @ d) * ref.logistic(a) * ref.logistic(-a),
        ),
        mistake(
            "layer_inverted",
            "it undoes the layer, with the inverse of the weights.",
            "Going backward does not recover the input. It passes derivatives along the same weights.",
            lambda W, d: np.linalg.pinv(W.T) @ d,
            lambda W, d: (1 / W) @ d,
        ),
        mistake(
            "derivative_transposed",
            "the derivative is transposed.",
            "Its rows are already the units above, which are what the sum runs over.",
            lambda W, d: W @ d.T,
        ),
        mistake(
            "elementwise_product",
            "it multiplies entry by entry.",
            "The paths through all the units above add up. Octave's * is a matrix product, "
            "but NumPy's is not.",
            lambda W, d: W * d,
            lambda W, d: W.T * d,
        ),
    ],
)

LOGISTIC_DERIVATIVE = Exercise(
    ref.logistic_derivative,
    returns="an array (H, B)",
    cases=lambda draw: with_large(draw.ordinary(lambda s: (s.shares(s.H, s.B), s.values(s.H, s.B))), 1),
    hints=(
        "By the chain rule, what arrives is multiplied by the slope of the unit that it passes through.",
        "You are given the logistic's output, not its input, and the slope can be written with the output "
        "alone. Each unit acts by itself, so there is no sum.",
        "A unit's state is 0.75, so its slope is 0.75 · 0.25 = 0.1875. If 2 arrives from above, "
        "0.375 goes on.",
    ),
    mistakes=[
        mistake(
            "slope_missing",
            "the derivative passes through unchanged, without the logistic's slope.",
            "The slope is at most 1/4, so this is at least 4 times too large.",
            lambda h, d: d,
        ),
        mistake(
            "derivative_missing",
            "this is the slope alone.",
            "The chain rule multiplies it by what arrives from above.",
            lambda h, d: h * (1 - h),
        ),
        mistake(
            "logistic_applied_again",
            "the logistic is applied to the state again.",
            "hidden_layer_state is already the logistic's output.",
            lambda h, d: d * ref.logistic(h) * ref.logistic(-h),
        ),
        mistake(
            "half_the_slope",
            "the slope has only one of its two factors.",
            "It must vanish both when the unit is fully off and when it is fully on.",
            lambda h, d: d * h,
            lambda h, d: d * (1 - h),
        ),
        mistake(
            "sign_in_slope",
            "a sign inside the slope is wrong.",
            "The slope must vanish when the unit is fully on.",
            lambda h, d: d * h * (1 + h),
        ),
        mistake(
            "state_squared",
            "the slope is taken as the state squared.",
            "That is right only at 0.5. The slope must vanish when the unit is fully on.",
            lambda h, d: d * h * h,
        ),
        mistake(
            "slope_from_input",
            "the slope's formula is applied to the unit's input.",
            "It is a formula in the unit's output.",
            lambda h, d: d * (z := np.log(h / (1 - h))) * (1 - z),
        ),
        mistake(
            "relu_slope",
            "the derivative is switched on or off, as for a rectifier (ReLU).",
            "A logistic unit has a smooth slope.",
            lambda h, d: d * (h > 0.5),
        ),
        mistake(
            "slope_not_multiplied",
            "the slope is added to the derivative, or divides it.",
            "The chain rule multiplies.",
            lambda h, d: d + h * (1 - h),
            lambda h, d: d / (h * (1 - h)),
        ),
        mistake(
            "tanh_slope",
            "this is the slope of tanh.",
            "These units are logistic.",
            lambda h, d: d * (1 - h**2),
        ),
        mistake(
            "arguments_swapped",
            "the slope is worked out from the derivative, not from the state.",
            "Check which argument is which.",
            lambda h, d: h * d * (1 - d),
        ),
        mistake(
            "brackets_missing",
            "a subtraction is done after the multiplications.",
            "One factor needs brackets.",
            lambda h, d: d * h - h,
            lambda h, d: d * h - h * h,
        ),
        mistake(
            "matrix_product",
            "it takes a matrix product.",
            "Each unit's slope acts on that unit alone, entry by entry.",
            lambda h, d: d @ (h * (1 - h)),
            lambda h, d: (h * (1 - h)) @ d,
            lambda h, d: d @ (h * (1 - h)).T,
        ),
    ],
)
