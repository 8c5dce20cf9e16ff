"""Which files count, and which exercises are reported."""

import json
import os

import pytest

from nnlm_course.exercises import reference_source
from nnlm_lab.answers import read_answers
from nnlm_lab.errors import KitError
from notebook_edits import TOTAL, new_cell, release, save, set_answer, solved, strip_metadata
from student_work import NOTEBOOKS, RIGHT, WRONG, not_passed, read, save_solved, verdict

STARRED = ["affine", "logistic", "weight_gradient", "bias_gradient", "input_derivative"]


@pytest.mark.parametrize("strip", [strip_metadata, lambda notebook: notebook])
def test_classic_reports_its_five_and_gives_nothing_away(tmp_path, strip):
    answers = read(strip(solved("classic")), tmp_path, "mine")
    assert answers.exercises == STARRED and not_passed(answers) == []
    assert not read_answers(tmp_path, assignment="from_scratch").functions


def test_answers_retyped_into_a_new_notebook_are_known_by_its_name(tmp_path):
    notebook = {"cells": [new_cell(reference_source(name)) for name in STARRED[1:]]}
    assert not_passed(read(notebook, tmp_path, "classic")) == ["affine"]


def test_a_folder_reports_every_exercise_whatever_the_files_are_called(tmp_path):
    for number, name in enumerate([*NOTEBOOKS, "6_bengio"]):
        save(strip_metadata(solved(name)), tmp_path / f"作业 {9 - number}.ipynb")
    answers = read_answers(tmp_path)
    assert len(answers.exercises) == TOTAL and not_passed(answers) == []


def test_checkpoints_and_backups_are_ignored(tmp_path):
    save(release("2_forward"), tmp_path / "2_forward.ipynb")
    for place in (".ipynb_checkpoints", "backups/2026", "nnlm_lab", "solutions/from_scratch"):
        save(solved("2_forward"), tmp_path / place / "2_forward.ipynb")
    assert not any(answer.attempted for answer in read_answers(tmp_path).functions.values())


def test_of_copies_the_one_that_passes_most_counts_and_then_the_newest(tmp_path, nnlm):
    def counted():
        return json.loads(nnlm("check", tmp_path, "--json").out)["repairs"][0].partition(" counts")[0]

    corrected = save(solved("2_forward"), tmp_path / "2_forward (1).ipynb")
    os.utime(corrected, (1e9, 1e9))
    save(set_answer(solved("2_forward"), "logistic", WRONG), tmp_path / "2_forward.ipynb")
    assert counted() == "2_forward (1).ipynb"
    save(set_answer(solved("2_forward"), "logistic", RIGHT), tmp_path / "2_forward.ipynb")
    assert counted() == "2_forward.ipynb"
    os.utime(corrected, (4e9, 4e9))
    assert counted() == "2_forward (1).ipynb"


def test_of_both_assignments_the_one_in_hand_is_read(tmp_path):
    save_solved(tmp_path / "classic", ["classic"])
    save(release("2_forward"), tmp_path / "from_scratch" / "2_forward.ipynb")
    assert read_answers(tmp_path).exercises == STARRED
    save(set_answer(release("2_forward"), "logistic", RIGHT), tmp_path / "from_scratch" / "2_forward.ipynb")
    answers = read_answers(tmp_path)
    assert len(not_passed(answers)) == TOTAL - 1 and "Both assignments" in answers.repairs[0]


def test_a_damaged_notebook_is_named_and_spoils_no_other(tmp_path):
    save_solved(tmp_path)
    (tmp_path / "Untitled.ipynb").touch()
    assert read_answers(tmp_path).unreadable == []
    (tmp_path / "5_exploring.ipynb").write_bytes(b'{"cells": [{')
    answers = read_answers(tmp_path)
    assert len(not_passed(answers)) == 3 and "5_exploring.ipynb is cut short" in answers.unreadable[0]


@pytest.mark.parametrize("names", [STARRED, [*STARRED, "embed", "softmax", "fprop"]])
def test_a_script_reports_every_exercise_and_a_syntax_error_costs_one(tmp_path, names):
    broken = "def one_hot(ids, size):\n    return (\n"
    main = 'if __name__ == "__main__":\n    np = None\n'
    script = tmp_path / "answers.py"
    script.write_text("\n".join([broken, *map(reference_source, names), main]), encoding="utf-8-sig")
    answers = read_answers(script)
    assert len(answers.exercises) == TOTAL
    assert set(answers.exercises) - set(not_passed(answers)) == set(names)
    assert verdict(answers, "one_hot").status == "failed"


def test_nothing_to_read_is_said(tmp_path):
    for path, reason in ((tmp_path, "holds no notebook"), (tmp_path / "gone.ipynb", "cannot be read")):
        with pytest.raises(KitError, match=reason):
            read_answers(path)
