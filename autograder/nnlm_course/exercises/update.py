"""The update.

In the wrong forms, w is the weights, d the delta, g the gradient, r the rate and m the momentum.
"""

from collections.abc import Callable

import numpy as np

import nnlm_ref as ref
from nnlm_course.exercises.declaration import Exercise, Function, mistake
from nnlm_course.exercises.inputs import Call, Draw, with_large
from nnlm_lab.arrays import Array


def _cases(draw: Draw) -> list[Call]:
    # Never a rate of 1 - momentum, as the defaults are: two mistakes give the same result there.
    settings = ((draw.main, draw.main.D, 0.3, 0.6), (draw.other, 1, 0.7, 0.8), (draw.single, 3, 0.25, 0.4))
    calls = [
        s.call(*s.values(3, s.H, columns), s.B, rate, momentum, learning_rate=rate, momentum=momentum)
        for s, columns, rate, momentum in settings
    ]
    s = draw.main
    weights, delta, gradient = calls[0].arguments[:3]
    return [
        *with_large(calls, 0, 1, 2),
        s.edge("end of range", weights, delta, gradient, s.B, 0.3, 0.0),
        s.edge("end of range", weights, delta, gradient, s.B, 0.0, 0.6),
        s.edge("end of range", weights, delta, gradient, s.B, 10.0, 1.0),
        s.edge("zeros", weights, np.zeros(delta.shape), gradient, s.B, 0.3, 0.6),
        s.edge("zeros", weights, delta, gradient * (gradient > 0), s.B, 0.3, 0.6),
    ]


def _step(
    delta: Function, weights: Callable[[Array, Array, float], Array] = lambda w, d, r: w - r * d
) -> Function:
    """A step from a rule for the new delta, given the mean gradient, and a rule for the new weights."""

    def step(w: Array, d: Array, g: Array, B: int, r: float, m: float) -> tuple[Array, Array]:
        new = delta(d, g / B, r, m)
        return weights(w, new, r), new

    return step


def _right_delta(d: Array, g: Array, r: float, m: float) -> Array:
    return m * d + g


MOMENTUM_STEP = Exercise(
    ref.momentum_step,
    returns="a pair: the new weights and the new delta",
    parts=("weights", "delta"),
    cases=_cases,
    hints=(
        "There are two steps, and the second uses the result of the first. "
        "The gradient is a sum over the batch.",
        "The new delta is a share of the old one plus the mean gradient. The learning rate comes in only "
        "when the weights move, and they move against the delta. Make new arrays: "
        "-= would change the caller's.",
        "With delta 2, momentum 0.5, gradient 30 and 10 cases, the new delta is 1 + 3 = 4. At a rate of "
        "0.1, a weight of 1 becomes 0.6.",
    ),
    mistakes=[
        mistake(
            "gradient_not_divided",
            "the gradient is not divided by the batch size.",
            "In this course gradients are sums, so each step would be B times too long.",
            lambda w, d, g, B, r, m: ref.momentum_step(w, d, g, 1, r, m),
        ),
        mistake(
            "divided_too_much",
            "the old delta is divided by the batch size too.",
            "Only the gradient is a sum over cases.",
            lambda w, d, g, B, r, m: ref.momentum_step(w, d / B, g, B, r, m),
        ),
        mistake(
            "delta_as_sum",
            "the delta gathers summed gradients, and the division by B comes in the step.",
            "That is a valid convention, but in this course the delta gathers mean gradients.",
            lambda w, d, g, B, r, m: ref.momentum_step(w, d, g, 1, r / B, m),
        ),
        mistake(
            "climbs",
            "the signs of the delta and of the step disagree, so the weights move uphill.",
            "The gradient points the way in which the loss grows.",
            _step(_right_delta, lambda w, d, r: w + r * d),
            _step(lambda d, g, r, m: m * d - g),
            _step(lambda d, g, r, m: g - m * d),
            _step(lambda d, g, r, m: m * d - r * g, lambda w, d, r: w - d),
        ),
        mistake(
            "rate_inside_delta",
            "the learning rate is inside the delta.",
            "That is a valid convention, but this course keeps it out of the delta, "
            "and uses it when the weights move.",
            _step(lambda d, g, r, m: m * d + r * g, lambda w, d, r: w - d),
            _step(lambda d, g, r, m: m * d - r * g, lambda w, d, r: w + d),
        ),
        mistake(
            "delta_points_downhill",
            "the delta gathers the negative gradient.",
            "That is a valid convention, but in this course the delta points uphill, "
            "and the weights move against it.",
            _step(lambda d, g, r, m: m * d - g, lambda w, d, r: w + r * d),
        ),
        mistake(
            "rate_applied_twice",
            "the learning rate is applied in the delta and again in the step.",
            "It belongs in the step alone.",
            _step(lambda d, g, r, m: m * d + r * g),
        ),
        mistake(
            "rate_missing",
            "the learning rate is left out.",
            "It sets how far the weights move.",
            _step(_right_delta, lambda w, d, r: w - d),
        ),
        mistake(
            "moving_average",
            "the gradient is weighted by 1 - momentum.",
            "That is a valid convention, and Adam's, but this course adds the mean gradient in full.",
            _step(lambda d, g, r, m: m * d + (1 - m) * g),
        ),
        mistake(
            "delta_forgotten",
            "the old delta is not carried over, so this is plain gradient descent.",
            "Momentum keeps a share of the last delta.",
            _step(lambda d, g, r, m: g),
        ),
        mistake(
            "delta_never_fades",
            "the old delta is kept in full.",
            "Momentum is the share that is kept.",
            _step(lambda d, g, r, m: d + g),
            _step(lambda d, g, r, m: d + m * g),
        ),
        mistake(
            "old_delta_returned",
            "the old delta is returned.",
            "The next step needs the new one.",
            lambda w, d, g, B, r, m: (w - r * (m * d + g / B), d),
        ),
        mistake(
            "old_weights_returned",
            "the weights come back as they were.",
            "Return the weights from after the step.",
            lambda w, d, g, B, r, m: (w, m * d + g / B),
        ),
        mistake(
            "step_ignores_new_delta",
            "the weights do not move along the new delta.",
            "Work out the new delta first, and then use it.",
            lambda w, d, g, B, r, m: (w - r * d, m * d + g / B),
            lambda w, d, g, B, r, m: (w - r * g / B, m * d + g / B),
        ),
        mistake(
            "nesterov",
            "this is Nesterov's momentum, which looks one step ahead.",
            "That is a valid method, but here the weights move along the new delta alone.",
            lambda w, d, g, B, r, m: (w - r * (m * (m * d + g / B) + g / B), m * d + g / B),
        ),
        mistake(
            "weight_decay",
            "the weights also shrink, as in weight decay.",
            "Here the old weights are kept in full, and the delta does not depend on them.",
            lambda w, d, g, B, r, m: ref.momentum_step(m * w, d, g, B, r, m),
            lambda w, d, g, B, r, m: ref.momentum_step((1 - r) * w, d, g, B, r, m),
        ),
        mistake(
            "momentum_on_gradient",
            "the momentum scales the new gradient too.",
            "Only the old delta fades.",
            _step(lambda d, g, r, m: m * (d + g)),
            _step(lambda d, g, r, m: (1 - m) * d + m * g),
        ),
        mistake(
            "divided_twice",
            "the division by the batch size is done twice.",
            "Once the gradient is a mean, the delta is one too.",
            lambda w, d, g, B, r, m: ref.momentum_step(w, d, g, B, r / B, m),
            lambda w, d, g, B, r, m: ref.momentum_step(w, d, g / B, B, r, m),
        ),
        mistake(
            "settings_swapped",
            "the learning rate and the momentum are swapped.",
            "Check which argument is which.",
            lambda w, d, g, B, r, m: ref.momentum_step(w, d, g, B, m, r),
        ),
        mistake(
            "results_swapped",
            "it returns the delta first.",
            "The weights come first.",
            lambda *arguments: ref.momentum_step(*arguments)[::-1],
        ),
        mistake(
            "weights_only",
            "it returns only the weights.",
            "The next step needs the new delta too.",
            lambda *arguments: ref.momentum_step(*arguments)[0],
        ),
        mistake(
            "gradient_flattened",
            "the gradient is flattened or transposed, so it no longer fits the delta.",
            "The three arrays come in one shape. Keep it.",
            lambda w, d, g, B, r, m: ref.momentum_step(w, d, g.squeeze(), B, r, m),
            lambda w, d, g, B, r, m: ref.momentum_step(w, d, g.ravel(), B, r, m),
        ),
    ],
)
