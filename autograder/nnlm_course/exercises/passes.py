"""The two whole passes. Their mistakes are in the wiring: a right piece, given the wrong array."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

import nnlm_ref as ref
from nnlm_course.exercises.declaration import Exercise, mistake
from nnlm_course.exercises.gradients import LOGISTIC_DERIVATIVE, WEIGHT_GRADIENT
from nnlm_course.exercises.inputs import Call, Draw, Sample
from nnlm_course.exercises.layers import LOGISTIC, SOFTMAX
from nnlm_course.exercises.lookup import EMBED, EMBEDDING_GRADIENT
from nnlm_course.exercises.loss import ERROR_DERIVATIVE
from nnlm_lab.arrays import Array, Params, States
from nnlm_lab.model.weights import PARAMETER_NAMES

Wire = Callable[[SimpleNamespace], Any]

_SHORT_NAMES = dict(zip(("E", "W1", "W2", "b1", "b2"), PARAMETER_NAMES, strict=True))
_FORWARD: dict[str, Wire] = {
    "e": lambda v: ref.embed(v.x, v.E),
    "z1": lambda v: ref.affine(v.W1, v.e, v.b1),
    "h": lambda v: ref.logistic(v.z1),
    "z2": lambda v: ref.affine(v.W2, v.h, v.b2),
    "y": lambda v: ref.softmax(v.z2),
    "result": lambda v: (v.e, v.h, v.y),
}
_BACKWARD: dict[str, Wire] = {
    "dz2": lambda v: v.y - v.T,
    "dh": lambda v: v.W2 @ v.dz2,
    "dz1": lambda v: v.dh * v.h * (1 - v.h),
    "de": lambda v: v.W1 @ v.dz1,
    "dE": lambda v: ref.embedding_gradient(v.x, v.de, len(v.E)),
    "dW1": lambda v: v.e @ v.dz1.T,
    "dW2": lambda v: v.h @ v.dz2.T,
    "db1": lambda v: ref.bias_gradient(v.dz1),
    "db2": lambda v: ref.bias_gradient(v.dz2),
    "result": lambda v: {name: getattr(v, f"d{short}") for short, name in _SHORT_NAMES.items()},
}


@dataclass(frozen=True, eq=False)
class Miswired:
    """One of the two passes, with some of its steps replaced."""

    steps: dict[str, Wire]
    wrong: dict[str, Wire]

    def __call__(self, x: Array, *rest: Any) -> Any:
        *targets_and_states, params = rest
        v = SimpleNamespace(x=x, **{short: params[name] for short, name in _SHORT_NAMES.items()})
        if targets_and_states:
            v.T, (v.e, v.h, v.y) = targets_and_states
        for name, wire in (self.steps | self.wrong).items():
            setattr(v, name, wire(v))
        return v.result


def _forward(**wrong: Wire) -> Miswired:
    return Miswired(_FORWARD, wrong)


def _backward(**wrong: Wire) -> Miswired:
    return Miswired(_BACKWARD, wrong)


FPROP = Exercise(
    ref.fprop,
    returns="three states: embedding (C·D, B), hidden (H, B) and output (V, B)",
    parts=("embedding_layer_state", "hidden_layer_state", "output_layer_state"),
    cases=lambda draw: draw.ordinary(lambda s: (s.inputs(), s.params()), context=True),
    hints=(
        "No new mathematics is needed. Follow the diagram upwards, and call the functions that you have.",
        "There are two affine steps, each with its own weights and bias from params, and each followed by "
        "its own squashing function. A layer's state is what comes out of that function.",
        "If all weights and biases are 0, the embedding state is all 0, every hidden unit is 0.5, and "
        "every word gets the probability 1/V.",
    ),
    mistakes=[
        mistake(
            "hidden_bias_missing",
            "the hidden layer's bias is left out.",
            "Biases start at 0, so training would hardly show it.",
            _forward(z1=lambda v: v.W1.T @ v.e),
        ),
        mistake(
            "output_bias_missing",
            "the output layer's bias is left out.",
            "It is what lets the network learn how common each word is.",
            _forward(z2=lambda v: v.W2.T @ v.h),
        ),
        mistake(
            "biases_missing",
            "both biases are left out.",
            "Each affine step has one in params.",
            _forward(z1=lambda v: v.W1.T @ v.e, z2=lambda v: v.W2.T @ v.h),
        ),
        mistake(
            "wrong_parameter",
            "a layer is given the other layer's weights or bias.",
            "The keys' names say which layers they join.",
            _forward(z1=lambda v: v.W1.T @ v.e + v.b2, z2=lambda v: v.W2.T @ v.h + v.b1),
            _forward(z2=lambda v: v.W2.T @ v.h + v.b1),
            _forward(z2=lambda v: v.W1.T @ v.h + v.b2),
            _forward(z1=lambda v: v.W2.T @ v.e + v.b1, z2=lambda v: v.W1.T @ v.h + v.b2),
        ),
        mistake(
            "transposed_twice",
            "the weights reach the product the wrong way round.",
            "They are stored as (in, out). affine takes them so, and turns them itself.",
            _forward(z1=lambda v: v.W1 @ v.e + v.b1, z2=lambda v: v.W2 @ v.h + v.b2),
            _forward(z2=lambda v: v.W2 @ v.h + v.b2),
            _forward(z1=lambda v: v.W1 @ v.e + v.b1),
        ),
        mistake(
            "arguments_swapped",
            "affine is given the state first.",
            "It takes weights, state and bias, in that order.",
            _forward(z1=lambda v: ref.affine(v.e, v.W1, v.b1), z2=lambda v: ref.affine(v.h, v.W2, v.b2)),
        ),
        mistake(
            "logistic_skipped",
            "the hidden layer's input goes on to the output layer without the logistic.",
            "Two affine steps in a row are no stronger than one.",
            _forward(h=lambda v: v.z1),
            _forward(z2=lambda v: ref.affine(v.W2, v.z1, v.b2)),
        ),
        mistake(
            "hidden_input_returned",
            "it returns the hidden layer's input in place of its state.",
            "The state is what comes out of the logistic.",
            _forward(result=lambda v: (v.e, v.z1, v.y)),
        ),
        mistake(
            "hidden_layer_skipped",
            "the output layer is fed the embedding.",
            "It reads the hidden layer.",
            _forward(z2=lambda v: ref.affine(v.W2, v.e, v.b2)),
        ),
        mistake(
            "softmax_missing",
            "the output layer's input is returned, without the softmax.",
            "The output state is probabilities.",
            _forward(y=lambda v: v.z2),
        ),
        mistake(
            "softmax_twice",
            "the softmax is applied twice.",
            "The second one flattens the first one's result.",
            _forward(y=lambda v: ref.softmax(ref.softmax(v.z2))),
        ),
        mistake(
            "logistic_at_output",
            "the logistic is applied to the output layer.",
            "That layer has the softmax, and nothing else.",
            _forward(y=lambda v: ref.logistic(v.z2)),
            _forward(y=lambda v: ref.softmax(ref.logistic(v.z2))),
        ),
        mistake(
            "softmax_in_hidden_layer",
            "the hidden layer is given a softmax.",
            "Its units are logistic.",
            _forward(h=lambda v: ref.softmax(v.z1)),
        ),
        mistake(
            "relu_used",
            "the hidden layer is given a rectifier (ReLU).",
            "Its units are logistic.",
            _forward(h=lambda v: np.maximum(v.z1, 0)),
        ),
        mistake(
            "bias_after_squashing",
            "a bias is added after the logistic or the softmax.",
            "It belongs to the layer's input.",
            _forward(h=lambda v: ref.logistic(v.z1 - v.b1) + v.b1),
            _forward(y=lambda v: ref.softmax(v.z2 - v.b2) + v.b2),
            _forward(
                h=lambda v: ref.logistic(v.z1 - v.b1) + v.b1, y=lambda v: ref.softmax(v.z2 - v.b2) + v.b2
            ),
        ),
        mistake(
            "embedding_squashed",
            "the logistic is applied to the embedding.",
            "That layer is only a lookup.",
            _forward(e=lambda v: ref.logistic(ref.embed(v.x, v.E))),
        ),
        mistake(
            "states_out_of_order",
            "the three states are in the wrong order.",
            "Embedding first, output last.",
            _forward(result=lambda v: (v.y, v.h, v.e)),
            _forward(result=lambda v: (v.h, v.e, v.y)),
            _forward(result=lambda v: (v.e, v.y, v.h)),
            _forward(result=lambda v: (v.y, v.e, v.h)),
        ),
        mistake(
            "output_only",
            "it returns only the output.",
            "The backward pass needs all three states.",
            _forward(result=lambda v: v.y),
        ),
        *EMBED.inside(ref.fprop, "features_interleaved", "cases_mixed", "shifted_twice"),
        *LOGISTIC.inside(ref.fprop, "sign_lost", "tanh_used"),
        *SOFTMAX.inside(ref.fprop, "wrong_axis", "sum_of_batch"),
    ],
)


def _bprop_arguments(s: Sample) -> tuple[Array, Array, States, Params]:
    input_batch, params = s.inputs(), s.params()
    return input_batch, s.expanded_targets(), ref.fprop(input_batch, params), params


def _bprop_cases(draw: Draw) -> list[Call]:
    calls = draw.ordinary(_bprop_arguments, context=True)
    input_batch, targets, _, params = calls[0].arguments
    # The hidden units stay as they are, so that their slopes let the large derivatives through.
    scales = dict(zip(PARAMETER_NAMES, (1000, 0.001, 20, 1, 1), strict=True))
    params = {name: params[name] * scale for name, scale in scales.items()}
    large = input_batch, targets, ref.fprop(input_batch, params), params
    return [*calls, Call(large, traits=("batch", "large values"), edge=True)]


def _db1_early(v: SimpleNamespace) -> Array:
    return ref.bias_gradient(v.dh)


BPROP = Exercise(
    ref.bprop,
    returns="a dict of five gradients, keyed and shaped as params",
    cases=_bprop_cases,
    hints=(
        "Walk the forward pass backwards, and carry one derivative with you. No new mathematics is needed.",
        "At each affine step, the derivative at its output gives three things: the weights' gradient, the "
        "bias's gradient, and the derivative for the layer below. "
        "Between the two affine steps lies the logistic.",
        "Follow one path. The error is -0.5 and a hidden unit is 0.5, so the weight between them gets "
        "-0.25. If that weight is 2, then -1 reaches the unit, and after its slope of 0.25, "
        "its bias gets -0.25.",
    ),
    mistakes=[
        mistake(
            "slope_missing",
            "the derivative is never carried through the logistic.",
            "Everything below the hidden layer is then at least 4 times too large.",
            _backward(dz1=lambda v: v.dh),
        ),
        mistake(
            "before_the_slope",
            "a gradient below the hidden layer uses the derivative from before the logistic's slope.",
            "The hidden weights, the hidden bias and the embedding all act through the logistic.",
            _backward(dW1=lambda v: v.e @ v.dh.T),
            _backward(db1=_db1_early),
            _backward(dW1=lambda v: v.e @ v.dh.T, db1=_db1_early),
            _backward(de=lambda v: v.W1 @ v.dh),
        ),
        mistake(
            "slope_from_input",
            "the logistic's slope is worked out from the hidden layer's input.",
            "It is a formula in the layer's state, which is in states.",
            _backward(dz1=lambda v: ref.logistic_derivative(ref.affine(v.W1, v.e, v.b1), v.dh)),
        ),
        mistake(
            "tanh_slope",
            "the hidden layer is given the slope of tanh.",
            "Its units are logistic.",
            _backward(dz1=lambda v: v.dh * (1 - v.h**2)),
        ),
        mistake(
            "slope_alone",
            "the logistic's slope is passed down by itself, so the error never reaches the lower layers.",
            "The chain rule multiplies the slope by what arrives from above.",
            _backward(dz1=lambda v: v.h * (1 - v.h)),
        ),
        mistake(
            "gradient_for_weights",
            "the derivative is sent back through a gradient, not through the weights.",
            "It goes back along the same weights that the forward pass used.",
            _backward(dh=lambda v: v.h @ v.dz2.T @ v.dz2),
            _backward(de=lambda v: v.e @ v.dz1.T @ v.dz1),
        ),
        mistake(
            "bias_not_summed",
            "a bias's gradient is not summed over the cases.",
            "Call your bias_gradient for that step.",
            _backward(db1=lambda v: v.dz1),
            _backward(db2=lambda v: v.dz2),
            _backward(db1=lambda v: v.dz1, db2=lambda v: v.dz2),
        ),
        mistake(
            "slope_on_embedding",
            "the logistic's slope is applied to the embedding layer.",
            "That layer is only a lookup, so nothing is squashed there.",
            _backward(de=lambda v: ref.logistic_derivative(v.e, v.W1 @ v.dz1)),
        ),
        mistake(
            "slope_on_output",
            "the logistic's slope is applied to the output's error.",
            "error_derivative already goes through the softmax.",
            _backward(dz2=lambda v: (v.y - v.T) * v.y * (1 - v.y)),
        ),
        mistake(
            "state_from_above",
            "a weight gradient uses the state above the weights.",
            "It needs the state below them.",
            _backward(dW1=lambda v: v.h @ v.dz1.T, dW2=lambda v: v.y @ v.dz2.T),
            _backward(dW1=lambda v: v.h @ v.dz1.T),
            _backward(dW2=lambda v: v.y @ v.dz2.T),
        ),
        mistake(
            "wrong_layers_derivative",
            "a gradient is taken from another layer's derivative.",
            "Weights and biases use the derivative at the input of the layer that they feed.",
            _backward(db1=lambda v: ref.bias_gradient(v.dz2), db2=lambda v: ref.bias_gradient(v.dz1)),
            _backward(db1=lambda v: ref.bias_gradient(v.dz2)),
            _backward(db1=lambda v: ref.bias_gradient(v.de)),
            _backward(dW1=lambda v: v.e @ v.dz2.T),
            _backward(dW1=lambda v: v.e @ v.de.T),
        ),
        mistake(
            "hidden_derivative_scattered",
            "the table's gradient is made from the hidden layer's derivative.",
            "That has H rows. Carry it back through one more set of weights, to get C·D.",
            _backward(de=lambda v: v.dz1),
        ),
        mistake(
            "weights_transposed",
            "the weights are transposed on the way back.",
            "input_derivative takes them as they are stored.",
            _backward(dh=lambda v: v.W2.T @ v.dz2, de=lambda v: v.W1.T @ v.dz1),
            _backward(dh=lambda v: v.W2.T @ v.dz2),
            _backward(de=lambda v: v.W1.T @ v.dz1),
        ),
        mistake(
            "added_to_weights",
            "the table's gradient has the table itself added to it.",
            "A gradient starts from zeros.",
            _backward(dE=lambda v: v.E + ref.embedding_gradient(v.x, v.de, len(v.E))),
        ),
        mistake(
            "size_from_ids",
            "the vocabulary's size is taken from the ids that occur.",
            "The table in params has it.",
            _backward(dE=lambda v: ref.embedding_gradient(v.x, v.de, np.max(v.x) + 1)),
        ),
        mistake(
            "not_a_dict",
            "the gradients come back without their names.",
            "Return a dict with the keys of params.",
            _backward(result=lambda v: (v.dE, v.dW1, v.dW2, v.db1, v.db2)),
        ),
        *ERROR_DERIVATIVE.inside(ref.bprop, "reversed"),
        *WEIGHT_GRADIENT.inside(ref.bprop, "factors_swapped"),
        *LOGISTIC_DERIVATIVE.inside(
            ref.bprop, "logistic_applied_again", "half_the_slope", "arguments_swapped"
        ),
        *EMBEDDING_GRADIENT.inside(ref.bprop, "repeats_counted_once", "last_occurrence_wins"),
    ],
)
