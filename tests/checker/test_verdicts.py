"""Whose fault a failure is, and what a verdict holds."""

import copy
import json
import random

import numpy as np
import pytest

from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_lab.checker import judging
from nnlm_lab.checker.comparing import same
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.observing import observe

NONSENSE = [
    *(None, True, -1, 7, 10**400, 1e299, float("nan"), "", "9" * 5000, [], [[], [1]], {}),
    [{"shape": [10**7] * 2}],
    *({"shape": [-1]}, {"shape": [10**7] * 2}, {"shape": [0, 10**30]}, {"number": "x"}, {"function": "f"}),
    *({"tuple": 1}, {"dict": {"a": {}}}, {"unusable": "x"}, {"error": {"type": "", "text": "9" * 5000}}),
    *({"shape": [], "dtype": "bool", "values": [1]}, {"shape": [0, 2], "dtype": "int32", "values": []}),
]  # fmt: skip


def damaged(observation, rng):
    holder = observation = copy.deepcopy(observation)
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.75):
            break
        holder = holder[key]
    holder[key] = rng.choice(NONSENSE)
    if rng.random() < 0.1:
        del holder[key]
    return observation


@pytest.mark.parametrize("name", ["make_batches", "cross_entropy", "bprop", "top_predictions", "one_hot"])
def test_nonsense_from_a_students_process_never_raises(name):
    exam, rng, exercise = stored_exam(name), random.Random(0), EXERCISES[name]
    for function in (exercise.reference, exercise.mistakes[0].forms[0], lambda *_: 1 / 0):
        observation = json.loads(json.dumps(observe(function, exam.inputs())))
        for _ in range(40):
            status = judging.judge(exam, damaged(observation, rng)).status
            assert status == "failed" or function is exercise.reference


def test_a_bug_in_the_checker_raises(verdict, monkeypatch):
    monkeypatch.setattr(judging, "evidence", lambda *_, **__: {}["bug"])
    with pytest.raises(KeyError):
        verdict("logistic", "return a")


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("input_derivative", "return a @ b / 4", "return a @ b * 3"),
        ("input_derivative", "return a @ b + 4", "return a @ b - 3"),
        ("affine", "return wieghts.T @ b + c", "return a.T @ b + bais"),
        ("one_hot", "return np.eye(250)[:, a]", "return np.eye(100)[:, a]"),
        ("split_ngrams", "return a[:-1] - 1, a[-1:] - 1", "return a[None, :-1] - 1, a[-1] - 1"),
    ],
)
def test_the_general_cause_is_the_same_for_all_who_made_a_mistake(verdict, name, one, other):
    first, second = verdict(name, one), verdict(name, other)
    assert first.cause != second.cause and first.general_cause == second.general_cause


def test_a_whole_number_is_compared_exactly():
    assert same(5_000_000, 5e6) and not same(5_000_000, 5_000_001)
    assert not same(np.array([5_000_000, 7]), np.array([5_000_000, 8]))
