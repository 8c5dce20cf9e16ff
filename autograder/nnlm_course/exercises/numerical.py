"""The numerical gradient."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

import nnlm_ref as ref
from nnlm_course.exercises.declaration import Exercise, Function, mistake
from nnlm_course.exercises.inputs import Call, Draw
from nnlm_lab.arrays import Array
from nnlm_lab.checker.codec import FUNCTIONS


def _cases(draw: Draw) -> list[Call]:
    s, (cubic, ripple, by_columns) = draw.main, FUNCTIONS.values()
    as_loaded = s.edge("fortran", cubic, np.asfortranarray(s.values(3, s.D)), 0.1)
    # Steps this long make the kind of difference show, not only its limit.
    return [
        s.call(cubic, s.values(s.D, 3), 0.1, eps=0.1, traits=("matrix",)),
        s.call(by_columns, s.values(3, 2), 0.15, eps=0.15, traits=("matrix",)),
        s.call(ripple, s.values(s.H), 0.05, eps=0.05, traits=("not a matrix",)),
        s.call(cubic, s.values(s.B, 1), 0.2, eps=0.2, traits=("matrix",)),
        replace(as_loaded, traits=("fortran", "matrix")),
        Call((cubic, s.values(2, 3, 2), 0.1), traits=("three axes", "not a matrix", "matrix"), edge=True),
        Call((cubic, s.values(2, 2) * np.eye(2), 0.1), traits=("zeros", "matrix"), edge=True),
    ]


def _each_entry(rule: Callable[[Function, Array, Array, float], float]) -> Function:
    """A gradient made by `rule(f, x, nudge, eps)`, where the nudge is eps in one entry."""

    def gradient(f: Function, x: Array, eps: float) -> Array:
        nudges = eps * np.eye(x.size).reshape(-1, *x.shape)
        return np.reshape([rule(f, x, nudge, eps) for nudge in nudges], x.shape)

    return gradient


def _drifting(left: int) -> Function:
    """Each entry is left `left` steps from where it was."""

    def gradient(f: Function, x: Array, eps: float) -> Array:
        x, result = x.copy(), np.zeros(x.shape)
        for index in np.ndindex(x.shape):
            result[index] = ref.numerical_gradient(f, x, eps)[index]
            x[index] += left * eps
        return result

    return gradient


def _by_rows(f: Function, x: Array, eps: float) -> Array:
    result = np.zeros(x.shape)
    for row in range(len(x)):
        nudge = np.zeros(x.shape)
        nudge[row] = eps
        result[row] = (f(x + nudge) - f(x - nudge)) / (2 * eps)
    return result


NUMERICAL_GRADIENT = Exercise(
    ref.numerical_gradient,
    returns="an array of the shape of x",
    cases=_cases,
    hints=(
        "Take one entry of x at a time, with all the others as they were. "
        "np.ndindex(x.shape) gives every index.",
        "Call f with that entry eps higher, and with it eps lower. How far apart are those two points? "
        "Work on a copy, or put the entry back.",
        "For f(x) = x² at 3, with eps = 0.1: f(3.1) = 9.61 and f(2.9) = 8.41. They differ by 1.2 over a "
        "distance of 0.2, so the slope is 6.",
    ),
    mistakes=[
        mistake(
            "brackets_missing",
            "the difference is divided by 2 and then multiplied by eps.",
            "Python works from left to right, so what is below the line needs brackets.",
            _each_entry(lambda f, x, n, eps: (f(x + n) - f(x - n)) / 2 * eps),
        ),
        mistake(
            "difference_not_bracketed",
            "only the second value of f is divided.",
            "What is above the line needs brackets.",
            _each_entry(lambda f, x, n, eps: f(x + n) - f(x - n) / (2 * eps)),
        ),
        mistake(
            "divided_by_eps",
            "the difference is divided by eps, which is only half the distance.",
            "How far apart are the two points?",
            _each_entry(lambda f, x, n, eps: (f(x + n) - f(x - n)) / eps),
        ),
        mistake(
            "not_divided",
            "the difference is never divided by the distance.",
            "A slope is rise over run.",
            _each_entry(lambda f, x, n, eps: f(x + n) - f(x - n)),
        ),
        mistake(
            "one_sided",
            "it steps to one side only.",
            "A central difference steps to both sides of x, which cancels most of the error.",
            _each_entry(lambda f, x, n, eps: (f(x + n) - f(x)) / eps),
            _each_entry(lambda f, x, n, eps: (f(x) - f(x - n)) / eps),
        ),
        mistake(
            "second_point_is_x",
            "one of the two points is x itself.",
            "After a step up, one step down only gets back to the start.",
            _each_entry(lambda f, x, n, eps: (f(x + n) - f(x)) / (2 * eps)),
            _each_entry(lambda f, x, n, eps: (f(x) - f(x - n)) / (2 * eps)),
        ),
        mistake(
            "same_point_twice",
            "every slope is exactly 0, as when f sees the same numbers twice.",
            "`b = a` makes no copy, and flatten() makes one that f never sees. "
            "Check too that each slope is stored.",
            lambda f, x, eps: np.zeros(x.shape),
        ),
        mistake(
            "flattened_copy",
            "for an array that is stored column by column, it writes to a flattened copy, "
            "which is then lost.",
            "ravel and reshape copy such an array, and one made like it. Index x and the result directly.",
            lambda f, x, eps: ref.numerical_gradient(f, x, eps) * x.flags.c_contiguous,
        ),
        mistake(
            "not_restored",
            "an entry is not put back before the next one is nudged.",
            "Every slope must be measured at the same x.",
            _drifting(-1),
            _drifting(1),
        ),
        mistake(
            "all_at_once",
            "all entries are nudged at once.",
            "Each entry has its own slope, with the others held still.",
            lambda f, x, eps: (f(x + eps) - f(x - eps)) / (2 * eps),
            lambda f, x, eps: np.full(x.shape, (f(x + eps) - f(x - eps)) / (2 * eps)),
        ),
        mistake(
            "part_of_x_passed",
            "f is given one entry or one row of x, but it needs the whole array.",
            "f depends on all entries together. Nudge one of them, and pass them all.",
            _each_entry(lambda f, x, n, eps: (f(x[n > 0] + eps) - f(x[n > 0] - eps)) / (2 * eps)),
            lambda f, x, eps: np.array([row * 0 + (f(row + eps) - f(row - eps)) / (2 * eps) for row in x]),
            lambda f, x, eps: np.array([(f(row + eps) - f(row - eps)) / (2 * eps) for row in x]),
        ),
        mistake(
            "flat_x_passed",
            "f is given a flat array, but it needs one of the shape of x.",
            "The network's loss cannot use flat weights.",
            lambda f, x, eps: ref.numerical_gradient(f, x.ravel(), eps).reshape(x.shape),
        ),
        mistake(
            "entry_replaced",
            "an entry is set to eps, not moved by eps.",
            "Both points lie beside x.",
            _each_entry(lambda f, x, n, eps: (f(np.where(n, eps, x)) - f(np.where(n, -eps, x))) / (2 * eps)),
        ),
        mistake(
            "value_nudged",
            "every slope is 1, as when eps is added to the value of f and not to x.",
            "Nudge what goes into f.",
            lambda f, x, eps: np.ones(x.shape),
        ),
        mistake(
            "values_added",
            "the two values of f are added.",
            "A slope comes from their difference.",
            _each_entry(lambda f, x, n, eps: (f(x + n) + f(x - n)) / (2 * eps)),
        ),
        mistake(
            "other_step",
            "the two points are not eps away from x.",
            "Use the argument eps as it is, for every entry, once up and once down.",
            lambda f, x, eps: ref.numerical_gradient(f, x, 1e-5),
            lambda f, x, eps: ref.numerical_gradient(f, x, eps / 2),
            _each_entry(lambda f, x, n, eps: (f(x + n * x) - f(x - n * x)) / (2 * eps)),
        ),
        mistake(
            "second_difference",
            "this is the second derivative, which measures how f bends.",
            "A slope needs only two values of f.",
            _each_entry(lambda f, x, n, eps: (f(x + n) - 2 * f(x) + f(x - n)) / eps**2),
        ),
        mistake("whole_rows", "a whole row is nudged at once.", "x may have more than one axis.", _by_rows),
        mistake(
            "left_flat",
            "the slopes come back as a flat array.",
            "A gradient has the shape of x.",
            lambda f, x, eps: ref.numerical_gradient(f, x, eps).ravel(),
        ),
    ],
)
