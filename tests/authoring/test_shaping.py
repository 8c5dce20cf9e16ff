"""Giving exercises away, weekly assignments, and points in headings."""

import re
import shutil

import pytest

import notebook_edits as edits
from courses import editing, grade, not_passed
from nnlm_course.course.masters import read_assignment
from own_exercises import CASES, blocks, exercise, handed_out, in_folder, tagged, write_master


def all_work(folder, *names):
    """Whether `earlier_answers` gives right functions for all these, and says nothing."""
    code = f"from nnlm_lab.student.pieces import verdict_on\nfor name in {names}:\n"
    said = in_folder(folder, code + "    print(verdict_on(name, earlier_answers(name)).status)")
    return said.split() == ["passed"] * len(names)


def give(course, lines):
    (course / "course.toml").write_text(f"[give]\n{lines}\n", encoding="utf-8")


def text_of(path):
    return "\n".join(map(edits.source_of, edits.load(path)["cells"]))


@pytest.mark.slow
@pytest.mark.parametrize("way", ["made a given cell", "deleted"])
def test_an_exercise_that_a_master_no_longer_asks_for_is_given(bare_course, tmp_path, way):
    write_master(course := bare_course, [edits.new_cell('make_batches = earlier_answers("make_batches")')])
    with editing(edits.save(edits.master("1_data"), course / "solutions/hw/1_data.ipynb")) as master:
        edits.delete_cell(master, "make_batches")
        cell = edits.find_cell(master, "make_batches_answer")
        cell["metadata"] = {}
        cell["source"] = "" if way == "deleted" else re.sub(".* SOLUTION.*\n?", "", edits.source_of(cell))
    folder = handed_out(course, "hw", tmp_path)
    assert all_work(folder, "make_batches")
    assert ("def make_batches(" in text_of(folder / "1_data.ipynb")) == (way != "deleted")


@pytest.mark.slow
def test_the_documented_weeks(course, tmp_path):
    for pattern, week in re.findall(r"^cp (\S+) (\S+)", blocks("sh")[0], re.M):
        (course / week).mkdir()
        for master in course.glob(pattern):
            shutil.copy(master, course / week)
    give(course, 'week1 = ["one_hot", "embed"]')
    first = handed_out(course, "week1", tmp_path / "a", ["1_data", "2_forward"])
    second = handed_out(course, "week2", tmp_path / "a", ["3_backward"])
    assert all_work(second, "one_hot", "fprop")
    assert "✓ Hand in week2-hand-in.zip" in in_folder(second, "hand_in()")

    saved = {path: path.read_bytes() for path in (first / "2_forward.ipynb", second / "3_backward.ipynb")}
    own = "def logistic(z, top=1):\n    return top / (1 + np.exp(-z))"
    user = "def error_derivative(y, t):\n    return y - t * logistic(0.0, top=2)"
    for path, name, source in zip(saved, ("logistic", "error_derivative"), (own, user), strict=True):
        edits.save(edits.set_answer(edits.load(path), name, source), path)
    assert "Not right: error_derivative" in in_folder(second, "hand_in()")  # Grading has no such logistic.
    for path, content in saved.items():
        path.write_bytes(content)

    first.rename(tmp_path / "elsewhere")
    said = in_folder(second, "ready(fprop := earlier_answers('fprop'))")
    assert "in an earlier assignment (2_forward.ipynb)" in said and "fprop (not attempted yet)" in said
    shutil.copy(tmp_path / "elsewhere" / "2_forward.ipynb", second)
    assert all_work(second, "embed", "fprop")
    assert not_passed(grade(course, "week2", tmp_path / "a")["students"]["week2"]) == set()

    (course / "course.toml").write_text(blocks("toml")[1], encoding="utf-8")
    assert all_work(handed_out(course, "week3", tmp_path / "b"), "make_batches", "fprop")


@pytest.mark.slow
@pytest.mark.parametrize("given", ["", 'b = ["leaky"]'])
def test_a_later_week_uses_an_exercise_of_the_instructors(bare_course, tmp_path, given):
    write_master(bare_course, exercise(), "a")
    loads = edits.new_cell('leaky = earlier_answers("leaky")')
    write_master(bare_course, [loads, *exercise("twice", "return leaky(leaky(z, slope), slope)", CASES)], "b")
    give(bare_course, given)
    if not given:
        handed_out(bare_course, "a", tmp_path, ["a"])
    folder = handed_out(bare_course, "b", tmp_path, ["b"])
    assert "1 of 1" in in_folder(folder, "progress()")
    shutil.copytree(folder, tmp_path / "class" / "one")
    assert grade(bare_course, "b", tmp_path / "class")["students"]["one"]["score"] == 2


@pytest.mark.parametrize(
    ("heading", "points", "expected"),
    [
        ("## `f` (2 points)", [3], "## `f` (3 points)"),
        ("Text.\n\n## f (2 points)\nText (2 points).", [1], "Text.\n\n## f (1 point)\nText (2 points)."),
        ("## f (1 point)", [0.5, 2], "## f (2.5 points)"),
        ("## f [2 Marks]", [4], "## f [4 Marks]"),
        ("## f (2 points each)", [3, 3], "## f (3 points each)"),
        ("## f (2 points each)", [3, 1], "## f (3 + 1 points)"),
        ("## f (2 points)", [], "## f (not graded)"),
        ("# All (2 points)\n## f", [3], "# All (10 points)\n## f"),
        ("## f (2 points)\n```\n# A comment\n```", [3], "## f (3 points)\n```\n# A comment\n```"),
    ],
)
def test_headings_follow_the_test_cells(tmp_path, heading, points, expected):
    tests = [tagged(f"t{number}", "", each) for number, each in enumerate(points)]
    cells = [
        edits.new_cell(heading, "markdown"),
        *tests,
        edits.new_cell("## Next", "markdown"),
        tagged("n", "", 7),
    ]
    masters = write_master(tmp_path, cells).parent
    assert read_assignment(masters).notebooks["hw"].cells[1].source == expected
