"""Mechanical changes to the reference. Each that changes a result must fail. Run with -s for the counts."""

import ast
import copy
import inspect
import warnings
from collections import Counter

import numpy as np
import pytest

from nnlm_course.exercises import hidden_exam
from nnlm_course.exercises.catalogue import EXERCISES, NOTEBOOKS
from nnlm_lab.checker.codec import decode
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe
from nnlm_lab.checker.spot import find_spots
from student_work import run_cells

pytestmark = pytest.mark.slow

OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.MatMult)
METHODS = {
    "sum": "mean",
    "mean": "sum",
    "max": "min",
    "exp": "log",
    "log": "exp",
    "zeros": "ones",
    "vstack": "hstack",
}


def changes(node, names):
    """Other expressions to put in this one's place."""

    def changed(**fields):
        other = copy.copy(node)
        vars(other).update(fields)
        return other

    match node:
        case ast.BinOp(left, op, right):
            yield from (changed(op=other()) for other in OPERATORS if not isinstance(op, other))
            yield from (changed(left=right, right=left), left, right)
        case ast.UnaryOp(_, operand) | ast.Attribute(operand, "T"):
            yield operand
        case ast.Attribute(_, name) if name in METHODS:
            yield changed(attr=METHODS[name])
        case ast.Constant(bool(value)):
            yield changed(value=not value)
        case ast.Constant(int(value)):
            yield from (changed(value=value + 1), changed(value=value - 1))
        case ast.Compare():
            yield changed(ops=[ast.Eq()])
        case ast.Call(_, arguments, keywords):
            yield from (changed(keywords=[k for k in keywords if k is not dropped]) for dropped in keywords)
            if len(arguments) > 1:
                yield changed(args=[arguments[1], arguments[0], *arguments[2:]])
        case ast.Name(name, ast.Load()) if name in names:
            yield from (ast.Attribute(node, "T", ast.Load()), ast.UnaryOp(ast.USub(), node))


def mutants(reference):
    """Each mutant, its source, and the line and the columns that were changed."""
    text = ast.unparse(ast.parse(inspect.getsource(reference)))
    tree, lines = ast.parse(text), text.splitlines()
    for node in [node for statement in tree.body[0].body[1:] for node in ast.walk(statement)]:
        for other in changes(node, reference.__code__.co_varnames):
            source = ast.unparse(copy.deepcopy(tree, {id(node): copy.deepcopy(other)}))
            after = len(lines[node.lineno - 1]) - node.end_col_offset
            columns = range(node.col_offset - 1, len(source.splitlines()[node.lineno - 1]) - after + 1)
            with warnings.catch_warnings(action="ignore"):
                names = run_cells(source, names=reference.__globals__ | {"__name__": "__main__"})
            yield names[reference.__name__], source, (node.lineno, columns)


def is_at(spot, source, change):
    indent = source.splitlines()[spot.line - 1].index(spot.source)
    return spot.line == change[0] and any(
        indent + spot.column + i in change[1] for i in range(len(spot.text))
    )


def alike(one, other):
    """Judged apart from the checker, and far more strictly."""
    if isinstance(one, dict):
        return isinstance(other, dict) and alike(list(one.items()), list(other.items()))
    if isinstance(one, list | tuple):
        return isinstance(other, list | tuple) and len(one) == len(other) and all(map(alike, one, other))
    if isinstance(one, str):
        return one == other
    return np.shape(one) == np.shape(other) and np.allclose(one, other, rtol=1e-8, atol=1e-10)


def changes_a_result(mutant, reference, cases):
    def agrees(case):
        result = mutant(*decode(case.arguments))
        # The size of the loss's guard is the student's to choose, so there any finite loss will do.
        return np.isfinite(result) if case.accepted else alike(reference(*decode(case.arguments)), result)

    try:
        with warnings.catch_warnings(action="ignore"):
            return not all(map(agrees, cases))
    except Exception:
        return True


def test_every_mutant_that_changes_a_result_fails_and_nearly_all_are_named_or_located():
    tally, survivors, wrongly_failed, false_spots = Counter(), [], [], []
    for name in (name for name in EXERCISES if EXERCISES[name] not in NOTEBOOKS["6_bengio"]):
        reference, exam = EXERCISES[name].reference, stored_exam(name)
        cases = [case for seed in (0, 1) for case in hidden_exam(name, seed).cases if not case.long]
        for mutant, source, change in mutants(reference):
            verdict = judge(exam, observation := observe(mutant, exam.inputs()))
            if not changes_a_result(mutant, reference, cases):
                tally["equivalent"] += 1
                wrongly_failed += [source] * (verdict.status != "passed")
                continue
            survivors += [source] * (verdict.status != "failed")
            kind = "raising" if any("error" in each for each in observation["outcomes"]) else "silent"
            tally[kind] += 1
            if verdict.mistake:
                tally[f"{kind} and named"] += 1
            elif spot := verdict.with_spots(find_spots(mutant, exam)).spot:
                tally[f"{kind} and {'line' if spot.text == spot.source else 'token'}"] += 1
                if not is_at(spot, source, change):
                    false_spots.append((source, spot))
    print(dict(sorted(tally.items())))
    assert (survivors, wrongly_failed, false_spots) == ([], [], [])
    assert tally["silent"] > 100 and tally["silent and named"] / tally["silent"] >= 0.66
    assert tally["raising"] > 100 and tally["raising and named"] / tally["raising"] >= 0.35
    found = sum(count for key, count in tally.items() if " and " in key)
    assert found / (tally["silent"] + tally["raising"]) > 0.95
