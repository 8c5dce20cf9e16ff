"""The notebooks, run from top to bottom in a learner's folder."""

import re

import numpy as np
import pytest

import nnlm_ref
from nnlm_course.building.masters import executed
from nnlm_course.exercises import hidden_exam
from nnlm_lab.checker.codec import decode
from nnlm_lab.checker.comparing import parts
from nnlm_lab.checker.exam import exam_names
from nnlm_lab.files import kit_path
from notebook_edits import exercise_count, find_cell, grade_id, load, master, source_of

ROOT = kit_path("solutions").parent
MASTERS = sorted(ROOT.glob("solutions/*/*.ipynb"))
BLANKS = sorted(ROOT.glob("assignments/*/*.ipynb"))


def stem(path):
    return path.stem


def outputs(notebook):
    return [output for cell in notebook["cells"] for output in cell.get("outputs", [])]


def text_of(notebook):
    return "\n".join("".join(o.get("text") or o["data"]["text/plain"]) for o in outputs(notebook))


@pytest.mark.parametrize("path", MASTERS, ids=stem)
@pytest.mark.slow
def test_a_master_runs_and_passes_every_check(path):
    notebook = executed(ROOT, path)
    text = text_of(notebook)
    checks = sum(bool(re.search(r"^check\(", cell.source, re.M)) for cell in notebook.cells)
    assert len(re.findall(r"^✓ \w+: ", text, re.M)) == checks > 0
    assert not re.search("^[✗○]|Warning", text, re.M)
    if path.stem in ("classic", "2_forward", "4_training", "5_exploring"):
        assert re.search("life in new [→…] york", text)


@pytest.mark.parametrize("path", BLANKS, ids=stem)
@pytest.mark.slow
def test_a_blank_notebook_runs_and_says_what_is_unattempted(path):
    text = text_of(executed(ROOT, path))
    blanks = [grade_id(cell) for cell in load(path)["cells"] if str(grade_id(cell)).endswith("_answer")]
    assert blanks and all(f"○ {blank.removesuffix('_answer')}: not attempted" in text for blank in blanks)
    assert "✗" not in text


@pytest.mark.parametrize(
    "notebooks", [["classic"], ["1_data", "2_forward", "3_backward", "4_training", "5_exploring"]]
)
def test_the_masters_functions_agree_with_the_reference(notebooks):
    names = {"np": np, "data": None}
    for cell in (cell for name in notebooks for cell in master(name)["cells"]):
        if source_of(cell).startswith("def ") and "check(" not in source_of(cell) and grade_id(cell):
            exec(source_of(cell), names)
    names.setdefault("error_derivative", nnlm_ref.error_derivative)
    defined = [name for name in exam_names() if name in names]
    assert len(defined) >= exercise_count(*notebooks) > 0
    for name in defined:
        for case in hidden_exam(name, 0).cases:
            with np.errstate(over="ignore"):
                result = names[name](*decode(case.arguments))
                expected = getattr(nnlm_ref, name)(*decode(case.arguments))
            for part in parts(expected, result):
                assert not part.flaw, name
                assert not part.numeric or part.actual == pytest.approx(part.expected, rel=1e-12), name


@pytest.mark.parametrize("path", MASTERS, ids=stem)
def test_headings_give_the_points_that_are_graded_and_images_have_alt_text(path):
    notebook = load(path)
    for cell in notebook["cells"]:
        for name, points in re.findall(r"`(\w+)` \((\d+) points\)", source_of(cell)):
            assert find_cell(notebook, name)["metadata"]["nbgrader"]["points"] == int(points)
    images = [output for output in outputs(notebook) if "image/png" in output.get("data", {})]
    assert all(image["metadata"]["image/png"]["alt"] for image in images)


def test_released_notebooks_hold_no_solution_and_no_output():
    for path in BLANKS:
        assert "SOLUTION" not in path.read_text(encoding="utf-8") and not outputs(load(path))
    assert sorted(ROOT.glob("assignments/*/*.*")) == BLANKS
