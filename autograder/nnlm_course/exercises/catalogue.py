"""Every exercise, by notebook, in teaching order."""

from nnlm_course.exercises import (
    bengio,
    data,
    exploring,
    gradients,
    layers,
    lookup,
    loss,
    numerical,
    passes,
    update,
)

NOTEBOOKS = {
    "1_data": data.EXERCISES,
    "2_forward": (
        lookup.EMBED,
        layers.AFFINE,
        layers.LOGISTIC,
        layers.SOFTMAX,
        loss.CROSS_ENTROPY,
        passes.FPROP,
    ),
    "3_backward": (
        loss.ERROR_DERIVATIVE,
        gradients.WEIGHT_GRADIENT,
        gradients.BIAS_GRADIENT,
        gradients.INPUT_DERIVATIVE,
        gradients.LOGISTIC_DERIVATIVE,
        lookup.EMBEDDING_GRADIENT,
        passes.BPROP,
        numerical.NUMERICAL_GRADIENT,
    ),
    "4_training": (update.MOMENTUM_STEP,),
    "5_exploring": exploring.EXERCISES,
    "6_bengio": bengio.EXERCISES,
}
EXERCISES = {exercise.name: exercise for exercises in NOTEBOOKS.values() for exercise in exercises}
