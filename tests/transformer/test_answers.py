"""Answers as learners write them, against the masters' checks. They are model-written and model-labelled.

Each is a line `## exercise: label` in answers/, and then the code for the blank.
"""

import linecache
import re
import textwrap
from pathlib import Path

import pytest

from nnlm_course.course.catalogue import read_catalogue
from nnlm_lab.assignment import Assignment
from nnlm_lab.checker.exam import Exam
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe
from nnlm_lab.checker.spot import find_spots
from nnlm_lab.files import kit_path

pytestmark = pytest.mark.slow

MASTERS = kit_path("solutions") / "transformer"
CELLS = {cell.grade_id: cell for each in Assignment.read(MASTERS).notebooks.values() for cell in each.cells}


def read(name):
    text = (Path(__file__).with_name("answers") / f"{name}.txt").read_text(encoding="utf-8")
    return re.findall(r"^## (\w+): (.*)\n((?:(?!## ).*\n)+)", text, re.M)


@pytest.fixture(scope="module")
def verdict(lessons):
    catalogue = read_catalogue(MASTERS)

    def of(name, body, *, hidden=False):
        blank = re.compile(r"^( *)### BEGIN SOLUTION(?s:.*)END SOLUTION", re.M)
        source = blank.sub(lambda found: textwrap.indent(body, found[1]), CELLS[f"{name}_answer"].source)
        linecache.cache["<cell>"] = (len(source), None, source.splitlines(keepends=True), "<cell>")
        exec(compile(source, "<cell>", "exec"), names := dict(vars(lessons)))
        exam = (
            catalogue.hidden_exam(name, 1) if hidden else Exam.from_json(catalogue.for_students[name]["exam"])
        )
        found = judge(exam, observe(names[name], exam.inputs()))
        return found.with_spots(find_spots(names[name], exam)) if found.needs_spot else found

    return of


@pytest.mark.parametrize(("name", "method", "body"), read("right"), ids=lambda text: text[:30])
def test_right_answers_by_other_methods_pass_in_the_notebook_and_in_grading(verdict, name, method, body):
    for found in (verdict(name, body), verdict(name, body, hidden=True)):
        assert found.status == "passed", found.message


@pytest.mark.parametrize(("name", "words", "body"), read("common"), ids=lambda text: text[:30])
def test_the_common_mistakes_are_named(verdict, name, words, body):
    found = verdict(name, body)
    assert found.status == "failed" and found.mistake and words in found.message, found.message


def test_a_result_of_another_shape_is_not_said_to_have_the_right_one(verdict):
    found = verdict("merge_heads", "return np.hstack([x[:, head] for head in range(x.shape[1])])\n")
    assert found.status == "failed" and "right shape" not in found.message, found.message


@pytest.mark.parametrize("answers", ["wrong_1", "wrong_2", "wrong_3"])
def test_wrong_answers_all_fail_and_most_get_a_cause_or_a_spot(verdict, answers):
    found = [verdict(name, body) for name, cause, body in read(answers)]
    assert len(found) == 60 and all(each.status == "failed" for each in found)
    assert sum(bool(each.mistake or each.spot) for each in found) >= 0.85 * len(found)
