"""The assignment through the commands: for someone alone, and for a course that did not have it."""

import contextlib
import json
import shutil
import zipfile

import pytest

import notebook_edits as edits
from courses import editing, grade, new_course, not_passed, run_in
from nnlm_course.course.workspace import SPEECH_FILES
from nnlm_lab.files import kit_path
from own_exercises import answer, handed_out, in_folder

pytestmark = pytest.mark.slow

STEMS = ["1_autograd", "2_attention", "3_block", "4_gpt"]


def test_a_learner_gets_checks_hints_stored_results_and_can_borrow_the_engine(tmp_path):
    run_in(tmp_path, "start", "--assignment", "transformer", "--no-lab")
    printed = in_folder(
        tmp_path / "my-course" / "transformer",
        """
def merge_heads(x):
    return x.reshape(len(x), x.shape[2], -1)
check(merge_heads)
hint("Tensor")
solution("top_p")
def unbroadcast(gradient, shape):
    raise NotImplementedError
with my_functions():
    print(unbroadcast(np.array([[1.0, 2, 3], [4, 5, 6]]), (3,)))
Tensor = borrow("Tensor")
(loss := (a := Tensor(3.0)) * a).backward()
print("gradient", a.grad)
""",
    )
    for words in ("a reshape alone", "self.history()", "def top_p", "[5. 7. 9.]", "gradient 6.0"):
        assert words in printed


def test_a_notebook_is_checked_apart_from_its_folder(nnlm, tmp_path):
    shutil.copy(kit_path("solutions") / "transformer" / "3_block.ipynb", tmp_path)
    found = json.loads(nnlm("check", tmp_path / "3_block.ipynb", "--json").out)["exercises"]
    assert [each["status"] for each in found.values()] == ["passed"] * 4


def test_a_course_takes_it_in_releases_it_and_charges_a_wrong_piece_once(nnlm, tmp_path):
    course = new_course(tmp_path)
    shutil.rmtree(course / "solutions" / "transformer")
    for name in SPEECH_FILES:
        (course / "data" / name).unlink()
    with contextlib.chdir(course):
        assert "nnlm init . --add transformer" in nnlm("release", "transformer").err
    run_in(course, "init", ".", "--add", "transformer")

    ann = handed_out(course, "transformer", tmp_path / "class" / "ann", STEMS)
    assert all((ann / "data" / name).exists() for name in SPEECH_FILES)
    bob = shutil.copytree(ann, tmp_path / "class" / "bob", ignore=shutil.ignore_patterns("data", "nnlm_lab"))
    answer(bob / "1_autograd.ipynb", unbroadcast="return gradient")
    answer(bob / "2_attention.ipynb", split_heads="return x.reshape(len(x), heads, x.shape[1], -1)")
    students = grade(course, "transformer", tmp_path / "class")["students"]
    assert len(students["ann"]["exercises"]) == 19 and not not_passed(students["ann"])
    assert not_passed(students["bob"]) == {"unbroadcast", "split_heads"}

    with editing(master := course / "solutions" / "transformer" / "4_gpt.ipynb") as notebook:
        edits.append(notebook, "Our own words.", "markdown")
    refused = nnlm("init", course, "--add", "transformer")
    assert refused.code == 1 and "of its own" in refused.err and b"Our own words." in master.read_bytes()


def test_other_assignments_are_released_without_its_data(tmp_path):
    run_in(course := new_course(tmp_path), "release", "classic")
    with zipfile.ZipFile(course / "classic.zip") as release:
        assert "classic/data/data.mat" in release.namelist()
        assert not [name for name in release.namelist() if name.endswith(SPEECH_FILES)]
