"""The visible and the hidden cases give the same mark, on any seed and processor."""

import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__

from checker.test_correct_forms import FORMS
from checker.test_mutants import mutants
from checker.test_wrong_answers import read
from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_course.exercises.exams import cases_of_seed
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.observing import run_case
from nnlm_lab.checker.trial import Trial

UNSORTED = {
    "top_predictions": [
        "return [(b[i], a[i, 0]) for i in np.argpartition(a[:, 0], -c)[-c:][::-1]]",
        "return [(b[i], a[i, 0]) for i in np.argpartition(-a[:, 0], c - 1)[:c]]",
    ],
    "nearest_words": [
        "x = np.linalg.norm(b - b[c.index(a)], axis=1)\n"
        "return [(c[i], x[i]) for i in np.argpartition(x, d)[: d + 1] if c[i] != a]"
    ],
}

SHIFTED = "x = np.exp(a - {})\nreturn x / x.sum(0)"
POPPED = "x = [(a[:, i : i + c], b[i : i + c]) for i in range(0, len(b), c)]\nif {}:\n    x.pop()\nreturn x"
STEPPED = "v = {}\nreturn a - {} * v, v"
# Each is right on ordinary input, and wrong at an edge.
NEAR_MISSES = [
    ("softmax", SHIFTED.format("np.median(a, axis=0)"), "large_inputs"),
    ("softmax", SHIFTED.format("np.sort(a, axis=0)[-2]"), "large_inputs"),
    ("softmax", SHIFTED.format("a[0]"), "large_inputs"),
    ("make_batches", POPPED.format("len(b) % len(x)"), "some_counts_only"),
    ("make_batches", POPPED.format("len(b) % c and len(x) > 2"), "some_counts_only"),
    ("momentum_step", STEPPED.format("(f or 0.9) * b + c / d", "e"), "end_of_range"),
    ("momentum_step", STEPPED.format("f * b + c / d", "(e or 0.1)"), "end_of_range"),
    ("momentum_step", STEPPED.format("min(f, 0.99) * b + c / d", "e"), "end_of_range"),
    ("momentum_step", STEPPED.format("f * b + c / d if b.any() else c", "e"), "zero_values"),
    ("mixture", "c = c or 0.5\nreturn c * a + (1 - c) * b", "end_of_range"),
    ("weight_gradient", "return np.clip(a @ b.T, -5, 5)", "large_values"),
    ("word_distance", "return math.dist(c[d.index(a)], c[d.index(b)]) or 1e9", "same_word"),
    (
        "top_predictions",
        "return [(b[i], a[i, 0]) for i in np.argsort(-a[:, 0])[:c] if a[i, 0]]",
        "zero_values",
    ),
]


def passes(function, exam):
    with np.errstate(all="ignore"):
        outcomes = (run_case(function, case.arguments)[0] for case in exam.cases)
        trials = (Trial(exam, *each) for each in enumerate(outcomes))
        return all(trial.right and not trial.changed for trial in trials)


def spoilt(function, change):
    """The function, with a change to each number that it returns."""

    def each(value):
        if isinstance(value, dict):
            return {key: each(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [each(item) for item in value]
        return value if isinstance(value, str) else change(value)

    return lambda *given: each(function(*given))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", EXERCISES)
def test_nothing_passes_the_visible_cases_and_fails_the_hidden_on_100_seeds(answer, cell, name):
    """Run with -s for the counts."""
    exercise, visible = EXERCISES[name], stored_exam(name)
    bodies = [*FORMS.get(name, []), *UNSORTED.get(name, []), *(m[1] for m in NEAR_MISSES if m[0] == name)]
    forms = [answer(name, body) for body in bodies]
    forms += [form for mistake in exercise.mistakes for form in mistake.forms]
    forms += [mutant for mutant, _, _ in mutants(exercise.reference)]
    for case in (case for case in read("*") if case["exercise"] == name):
        with suppress(SyntaxError):
            forms.append(cell(case["code"])[name])
    forms += [spoilt(exercise.reference, lambda x, n=n: np.round(x, n)) for n in range(2, 7)]
    forms += [spoilt(exercise.reference, lambda x, n=n: np.clip(x, -n, n)) for n in (1, 3, 5, 10, 100, 1000)]
    passing = [form for form in forms if passes(form, visible)]
    print(f"{name}: {len(passing)} of {len(forms)} pass the visible cases")
    assert 0 < len(passing) < len(forms)
    for seed in range(100):
        hidden = cases_of_seed(exercise, seed)
        assert [form for form in passing if not passes(form, hidden)] == [], seed


@pytest.mark.parametrize(("name", "body", "mistake"), NEAR_MISSES)
def test_an_answer_that_is_wrong_only_at_an_edge_fails_the_visible_cases(verdict, name, body, mistake):
    assert verdict(name, body).mistake == mistake


def test_probabilities_may_be_rounded_to_five_decimals_but_not_to_four(verdict):
    body = "return [(b[i], round(float(a[i, 0]), {})) for i in np.argsort(-a[:, 0])[:c]]"
    assert verdict("top_predictions", body.format(5)).status == "passed"
    assert verdict("top_predictions", body.format(4)).mistake == "rounded"


@pytest.mark.parametrize(("name", "body"), [(name, body) for name in UNSORTED for body in UNSORTED[name]])
def test_an_unsorted_argpartition_fails(verdict, name, body):
    assert verdict(name, body).mistake == "unsorted"


@pytest.mark.slow
def test_it_also_fails_without_the_processors_vector_instructions():
    command = [sys.executable, "-m", "pytest", "-q", f"{__file__}::test_an_unsorted_argpartition_fails"]
    plain = os.environ | {"NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__)}
    assert subprocess.run(command, env=plain).returncode == 0
