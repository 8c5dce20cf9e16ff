import linecache
import math
import re
import textwrap

import numpy as np
import pytest
import scipy.sparse

from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe
from nnlm_lab.checker.spot import find_spots


def verdict_on(name, function):
    return judge(exam := stored_exam(name), observe(function, exam.inputs()))


@pytest.fixture
def cell():
    """Run source as a notebook cell does, among correct pieces, and return the notebook's names."""

    def run(source):
        source = textwrap.dedent(source).strip() + "\n"
        pieces = {name: exercise.reference for name, exercise in EXERCISES.items()}
        names = {"__name__": "__main__", "np": np, "scipy": scipy, "math": math, **pieces}
        linecache.cache["<cell>"] = (len(source), None, source.splitlines(keepends=True), "<cell>")
        exec(compile(source, "<cell>", "exec"), names)
        return names

    return run


@pytest.fixture
def answer(cell):
    """A function with this body. Its arguments go by their own names, and by a, b, c… for short."""

    def define(name, body, above=""):
        parameters = stored_exam(name).parameters
        short = [f"{letter} = {full}" for letter, full in zip("abcdef", parameters, strict=False)]
        lines = [line for line in short if re.search(rf"\b{line[0]}\b", body)] + body.splitlines()
        return cell(
            "\n".join([above, f"def {name}({', '.join(parameters)}):", *("    " + x for x in lines)])
        )[name]

    return define


@pytest.fixture
def verdict(answer):
    return lambda name, body, above="": verdict_on(name, answer(name, body, above))


@pytest.fixture(name="verdict_on")
def verdict_on_fixture():
    return verdict_on


@pytest.fixture
def diagnose():
    """The verdict with its spot."""

    def run(name, function):
        found = verdict_on(name, function)
        return found.with_spots(find_spots(function, stored_exam(name))) if found.needs_spot else found

    return run
