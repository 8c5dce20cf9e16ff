"""Partial credit by cause."""

import io
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

import notebook_edits as edits
from courses import editing, grade, gradebook, run_in
from nnlm_course.course.folder import Course
from nnlm_course.reports.gradescope_zip import autograder_zip
from own_exercises import answer, blocks, documented_cells, exercise, write_master

NO_SHIFT = "return np.exp(z) / np.exp(z).sum(axis=0)"


def set_credit(course, lines):
    (course / "course.toml").write_text(f"[credit]\n{lines}\n", encoding="utf-8")


@pytest.mark.slow
def test_one_named_mistake_keeps_its_share(bare_course, tmp_path):
    softmax = [edits.find_cell(edits.master("2_forward"), id) for id in ("softmax_answer", "softmax")]
    master = write_master(course := bare_course, [*softmax, *documented_cells()])
    for student, bodies in {
        "one": {"softmax": NO_SHIFT},
        "marked": {"softmax": NO_SHIFT},
        "two": {"softmax": "return np.exp(z) / np.exp(z).sum(axis=1, keepdims=True)"},
        "in_place": {"softmax": "np.exp(z, out=z)\nreturn z / z.sum(axis=0)"},
        "own": {"relu_layer": "return np.maximum(weights.T @ state, 0) + bias"},
    }.items():
        answer(edits.save(edits.load(master), tmp_path / "class" / student / master.name), **bodies)
    grade(course, "hw", tmp_path / "class", "--jobs", 1)
    with gradebook(course) as book:
        book.find_grade("softmax", "hw", "hw", "marked").manual_score = 1
        book.db.commit()

    (course / "course.toml").write_text(blocks("toml")[-1], encoding="utf-8")
    assert "Changed since the last `nnlm grade`: 2" in run_in(course, "export", "hw")
    changes = grade(course, "hw", "--jobs", 1)["changes"]
    assert {each["student"]: each["after"] - each["before"] for each in changes} == {"one": 3, "own": 1.5}
    pages = {p.stem: p.read_text("utf-8") for p in course.glob("results/hw/feedback/*.html")}
    assert {id for id, page in pages.items() if "Partial credit" in page} == {"one", "own"}
    assert "keeps 75% of the points" in pages["one"]

    zipfile.ZipFile(io.BytesIO(autograder_zip(Course(course), "hw"))).extractall(tmp_path / "source")
    shutil.copytree(tmp_path / "class" / "own", tmp_path / "submission")
    gradescope = [sys.executable, "-m", "nnlm_course.reports.gradescope_run", tmp_path]
    subprocess.run(gradescope, cwd=tmp_path / "source", check=True, capture_output=True)
    tests = {
        each["name"]: each for each in json.loads((tmp_path / "results/results.json").read_bytes())["tests"]
    }
    assert {name: each["score"] for name, each in tests.items()} == {
        "softmax": 4,
        "relu_layer": 1.5,
        "relu_derivative": 2,
    }
    assert "keeps 50%" in tests["relu_layer"]["output"]

    with editing(master) as notebook:
        edits.find_cell(notebook, "softmax")["metadata"]["nbgrader"]["points"] = 8
    run_in(course, "release", "hw")
    with gradebook(course) as book:
        assert book.find_grade("softmax", "hw", "hw", "one").score == 6


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('"softmax.no_maxmum" = 0.5', '"softmax.no_maximum"'),
        ("sofmax.no_maximum = 0.5", '"softmax.no_maximum"'),
        ('"leaky.the negative side" = 0.5', '"leaky.the negative side is flat"'),
        ('"softmax.no_maximum" = 75', "from 0 to 1"),
        ('"softmax.no_maximum" = -0.1', "from 0 to 1"),
        ('"softmax.no_maximum" = nan', "from 0 to 1"),
        ('"softmax.no_maximum" = "3/4"', "from 0 to 1"),
        ('"softmax.no_maximum" = 0,75', "line 2"),
        ("[credits]", "'credits'"),
        ('[give]\nhw = ["leeky"]', '"leaky"'),
        ('[give]\nhw1 = ["leaky"]', '"hw"'),
        ('[give]\nhw = "leaky"', "must be a list"),
    ],
)
def test_a_bad_setting_is_refused(bare_course, nnlm, tmp_path, lines, said):
    write_master(bare_course, exercise())
    set_credit(bare_course, lines)
    (tmp_path / "class").mkdir()
    done = nnlm("grade", "hw", tmp_path / "class")
    assert done.code == 1 and done.err.startswith("nnlm: course.toml: ") and said in done.err, done.err
