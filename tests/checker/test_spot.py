"""The place at fault, found by small edits. a, b, c… are an exercise's arguments, in order."""

import json
import subprocess
import sys

import numpy as np
import pytest

from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.spot import find_spots
from nnlm_lab.checker.validating import valid_spots

SQUARED_SUM = "x = np.exp(a - a.max(axis=0))\nreturn x / (x * x).sum(axis=0)"


@pytest.mark.parametrize(
    ("name", "body", "text"),
    [
        ("logistic", "é = 'ü'; return 1 / (3 + np.exp(-a))", "3"),
        ("logistic_derivative", "x = 1 - a\nreturn (b + a) * x", "b + a"),
        ("input_derivative", "return np.einsum('ij,kb->ib', a, b)", "'ij,kb->ib'"),
        ("one_hot", "x, i = np.zeros((b, len(a))), 1\nwhile i < len(a):\n    x[a[i], i] = 1\n    i += 1\n"
         "return x", "1"),
    ],
)  # fmt: skip
def test_a_like_for_like_change_marks_its_token_and_is_not_shown(answer, diagnose, name, body, text):
    found = diagnose(name, answer(name, body))
    assert (found.mistake, found.as_json()["spot"]["text"]) == (None, text)
    *_, line, marks, _ = found.message.splitlines()
    assert "".join(letter for letter, mark in zip(line, marks, strict=False) if mark == "^") == text


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("softmax", SQUARED_SUM),
        ("affine", "return a.T @ b + c[0]"),
        ("error_derivative", "return a - expanded_target_batch.T"),
    ],
)
def test_another_change_shows_its_line_once(answer, diagnose, name, body):
    found, line = diagnose(name, answer(name, body)), body.splitlines()[-1]
    assert found.spot.text == line and found.message.count(line) == 1 and "^" not in found.message


def test_a_spot_may_be_in_a_helper(answer, diagnose):
    function = answer("logistic", "return 1 / below(a)", "def below(z):\n    return 3 + np.exp(-z)")
    assert "`3` in line 2 of below" in diagnose("logistic", function).cause


@pytest.mark.parametrize(
    "body",
    [
        "x = np.exp(-a * a)\nreturn 1 / (3 + x)",  # Both lines are wrong.
        "x = 1 + np.exp(-a)\nreturn 1 / (x + 1)",  # Either line could be.
    ],
)
def test_there_is_no_spot_unless_one_place_is_to_blame(answer, diagnose, body):
    found = diagnose("logistic", answer("logistic", body))
    assert found.status == "failed" and found.spot is None and "does not know" in found.advice


def test_the_search_leaves_variables_as_they_were_and_prints_nothing(answer, capfd):
    effects = "global calls\ncalls += 1\nlog.append(1)\ntable[0] = 5\nprint(a)\n"
    function = answer("softmax", effects + SQUARED_SUM, "calls, log, table = 0, [], np.zeros(2)")
    names = function.__globals__
    assert find_spots(function, stored_exam("softmax"))
    assert (names["calls"], names["log"], names["table"].any(), capfd.readouterr().out) == (0, [], False, "")


@pytest.mark.parametrize(
    "body",
    [
        "n = 3\nwhile n > 0:\n    try:\n        n -= 1\n    except:\n        pass\nreturn np.cos(a)",
        "import itertools\nreturn np.array([np.cos(x) for _, x in zip(itertools.count(), a)])",
        "x = [1]\nfor i in x:\n    [].append(i)\nreturn np.cos(a) * np.sin(a)",
    ],
)
def test_edits_that_would_never_end_are_stopped(answer, body):
    assert find_spots(answer("logistic", body), stored_exam("logistic")) == []


@pytest.mark.slow
def test_it_needs_nothing_that_a_browser_lacks():
    script = """
import linecache, sys, time, numpy as np
sys.modules.update(dict.fromkeys("scipy signal subprocess threading resource multiprocessing".split()))
del time.thread_time
from nnlm_lab.checker import exam, judging, observing, spot
source = "def logistic(z):\\n    return 1 / (3 + np.exp(-z))\\n"
linecache.cache["<cell>"] = 0, None, source.splitlines(True), "<cell>"
exec(compile(source, "<cell>", "exec"))
cases = exam.stored_exam("logistic")
verdict = judging.judge(cases, observing.observe(logistic, cases.inputs()))
assert verdict.with_spots(spot.find_spots(logistic, cases)).spot.text == "3"
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_function_with_no_source_has_no_spot():
    assert find_spots(np.cos, stored_exam("logistic")) == []


@pytest.mark.parametrize(
    "reply",
    [
        None,
        {"spots": 3},
        {"spots": [[1, "secret", "secret", 0, ""]]},
        {"spots": [[1, "y", "return x", 0, ""]]},
    ],
)
def test_a_spot_from_a_students_process_must_be_in_their_code(reply):
    assert valid_spots(json.loads(json.dumps(reply)), "return x") == []
    assert valid_spots({"spots": [[1, "x", "return x", 7, ""]]}, "return x")[0].text == "x"
