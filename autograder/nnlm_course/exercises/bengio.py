"""The three blanks of the optional notebook."""

import numpy as np

from nnlm_course.exercises.declaration import Exercise, mistake
from nnlm_course.exercises.gradients import WEIGHT_GRADIENT
from nnlm_course.exercises.inputs import Call, Draw, with_large
from nnlm_ref import bengio

TANH_DERIVATIVE = Exercise(
    bengio.tanh_derivative,
    returns="an array (H, B)",
    cases=lambda draw: with_large(
        draw.ordinary(lambda s: (s.values(s.H, s.B, spread=0.95), s.values(s.H, s.B))), 1
    ),
    hints=(
        "As with the logistic, what arrives is multiplied by the unit's slope, entry by entry.",
        "The slope can be written with the output alone. It is 1 at an output of 0, "
        "and vanishes at -1 and at 1.",
        "A unit's state is 0.5, so its slope is 1 - 0.25 = 0.75. If 2 arrives from above, 1.5 goes on.",
    ),
    mistakes=[
        mistake(
            "logistic_slope",
            "this is the logistic's slope.",
            "A tanh unit runs from -1 to 1, and is steepest at 0.",
            lambda h, d: d * h * (1 - h),
        ),
        mistake(
            "tanh_applied_again",
            "tanh is applied to the state again.",
            "hidden_layer_state is already tanh's output.",
            lambda h, d: d * (1 - np.tanh(h) ** 2),
        ),
        mistake(
            "square_misplaced",
            "the square is missing, or in the wrong place.",
            "The slope must be the same for a state and for its negative.",
            lambda h, d: d * (1 - h),
            lambda h, d: d * (1 - h) ** 2,
        ),
        mistake(
            "derivative_missing",
            "this is the slope alone.",
            "The chain rule multiplies it by what arrives from above.",
            lambda h, d: 1 - h**2,
        ),
    ],
)

DIRECT_GRADIENT = Exercise(
    bengio.direct_gradient,
    returns="an array (C·D, V), the shape of the direct weights",
    cases=lambda draw: with_large(
        draw.ordinary(lambda s: (s.values(s.C * s.D, s.B), s.values(s.V, s.B))), 0, 1
    ),
    hints=(
        "The direct weights are one more affine step. Which layer is below them, and which above?",
        *WEIGHT_GRADIENT.hints[1:],
    ),
    mistakes=WEIGHT_GRADIENT.mistakes,
)


def _mixture_cases(draw: Draw) -> list[Call]:
    weighted = ((draw.main, 0.3), (draw.other, 0.85), (draw.single, 0.6))
    calls = [s.call(s.probabilities(), s.probabilities(), weight, weight=weight) for s, weight in weighted]
    return [*calls, *(draw.main.edge("end of range", *calls[0].arguments[:2], end) for end in (0.0, 1.0))]


MIXTURE = Exercise(
    bengio.mixture,
    returns="an array of the shape of its two arguments",
    cases=_mixture_cases,
    hints=(
        "Imagine tossing a biased coin to choose which model speaks.",
        "The two shares must sum to 1, so that the result is still a distribution. It needs no logarithm.",
        "The network says 0.5 and the n-gram says 0.1. With a weight of 0.25, "
        "the mixture says 0.125 + 0.075 = 0.2.",
    ),
    mistakes=[
        mistake(
            "weight_on_ngram",
            "the weight is given to the n-gram.",
            "It is the network's share.",
            lambda p, q, w: bengio.mixture(q, p, w),
        ),
        mistake(
            "shares_do_not_sum_to_one",
            "the two shares do not sum to 1.",
            "The n-gram gets what the network leaves.",
            lambda p, q, w: w * p + q,
            lambda p, q, w: w * (p + q),
        ),
        mistake(
            "logarithms_mixed",
            "it mixes the logarithms.",
            "Then either model can veto a word, and the result no longer sums to 1. Mix the probabilities.",
            lambda p, q, w: p**w * q ** (1 - w),
            lambda p, q, w: bengio.mixture(np.log(p), np.log(q), w),
        ),
    ],
)

EXERCISES = (TANH_DERIVATIVE, DIRECT_GRADIENT, MIXTURE)
