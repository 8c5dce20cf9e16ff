"""What `nnlm release` warns of. It still releases."""

import pytest

import notebook_edits as edits
from courses import editing, grade, gradebook
from own_exercises import exercise, handed_out, tagged, write_master

pytestmark = pytest.mark.slow


def prose(text):
    return {"cell_type": "markdown", "metadata": {}, "source": text}


def test_an_item_without_points_but_no_exercise_for_practice(bare_course, nnlm, caplog):
    forgotten, practice = exercise("forgotten"), exercise("practice")
    forgotten[1]["metadata"]["nbgrader"]["points"] = 0
    practice[1]["metadata"]["nbgrader"]["grade"] = False
    del practice[1]["metadata"]["nbgrader"]["points"]
    write_master(bare_course, [*exercise(), *forgotten, *practice])
    assert "2 items, 2 points" in nnlm("release", "hw").out
    assert "forgotten in hw.ipynb is worth 0 points" in caplog.text and "practice in" not in caplog.text
    released = edits.load(bare_course / "assignments" / "hw" / "hw.ipynb")
    assert edits.source_of(edits.find_cell(released, "practice")).strip() == "check(practice)"


def test_a_link_to_a_notebook_that_is_not_released(bare_course, nnlm, caplog):
    dead = '[a](next.ipynb), [b](../week2/b%20c.ipynb#top "B"), <a href="./d.ipynb">d</a>\n\n[e]: e.ipynb'
    fine = "[self](./hw.ipynb#top), [web](https://example.org/x.ipynb), and `y.ipynb`"
    write_master(bare_course, [prose(dead), prose(fine), *exercise()])
    assert nnlm("release", "hw").code == 0
    assert caplog.messages == [
        f"hw.ipynb links to {target}, which is not in this release."
        for target in ("next.ipynb", "../week2/b c.ipynb", "./d.ipynb", "e.ipynb")
    ]


def test_a_renamed_id_that_has_marks(bare_course, nnlm, caplog, tmp_path):
    why = tagged("why", "A model answer.", 1) | {"cell_type": "markdown"}
    why["metadata"]["nbgrader"] |= {"solution": True, "locked": False}
    del why["outputs"], why["execution_count"]
    master = write_master(bare_course, [*exercise(), why])
    handed_out(bare_course, "hw", tmp_path / "class", ["hw"])
    grade(bare_course, "hw", tmp_path / "class")
    with gradebook(bare_course) as book:
        book.find_grade("why", "hw", "hw", book.students[0].id).manual_score = 1
        book.db.commit()
    for old, new, warned in (("why", "reason", True), ("reason", "why", False)):
        with editing(master) as notebook:
            edits.find_cell(notebook, old)["metadata"]["nbgrader"]["grade_id"] = new
        caplog.clear()
        assert nnlm("release", "hw").code == 0
        assert [line.partition(",")[0] for line in caplog.messages] == [
            "why has marks for 1 student"
        ] * warned


@pytest.mark.parametrize("assignment", ["classic", "from_scratch"])
def test_the_kits_own_assignments_give_no_warning(course, nnlm, caplog, assignment):
    assert nnlm("release", assignment).code == 0 and not caplog.messages
