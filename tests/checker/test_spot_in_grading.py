"""The spot in `nnlm check --json`, in grading and in feedback."""

import json

import pytest

import notebook_edits as edits
from courses import grade, new_course
from nnlm_course.cli import main

SOFTMAX = "def softmax(z):\n    x = np.exp(z - z.max(axis=0))\n    return x * x.sum(axis=0)"
AFFINE = "def affine(weights, state, bias):\n    return weights @ state + bias"


@pytest.mark.slow
def test_the_spot_reaches_the_student_by_every_road(tmp_path, capsys):
    notebook = edits.set_answer(
        edits.set_answer(edits.solved("2_forward"), "softmax", SOFTMAX), "affine", AFFINE
    )
    path = edits.save(notebook, tmp_path / "class" / "ann" / "2_forward.ipynb")
    main(["check", str(path), "--json"])
    checked = json.loads(capsys.readouterr().out)["exercises"]
    course = new_course(tmp_path)
    graded = grade(course, "from_scratch", tmp_path / "class", "--jobs", 1)["students"]["ann"]["exercises"]
    for found in (checked, graded):
        assert (found["softmax"]["mistake"], found["softmax"]["spot"]) == (
            None,
            {"line": 3, "text": "x * x.sum(axis=0)"},
        )
        assert (found["affine"]["mistake"], found["fprop"]["status"]) == ("transpose_missing", "passed")
    page = (course / "results" / "from_scratch" / "feedback" / "ann.html").read_text(encoding="utf-8")
    assert "return <mark>x * x.sum(axis=0)</mark>" in page
