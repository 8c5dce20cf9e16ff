"""earlier_answers, progress and hand_in."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

from nnlm_lab import earlier_answers, hand_in, progress
from nnlm_lab.answers import read_answers
from nnlm_lab.errors import KitError
from notebook_edits import (
    TOTAL,
    append,
    exercise_count,
    find_cell,
    insert_above,
    release,
    save,
    set_answer,
    solved,
)
from student_work import BLANK, NOTEBOOKS, RIGHT, WRONG, not_passed, run_cells, save_solved

IMPORTS = "import numpy as np\nfrom nnlm_lab import earlier_answers, hand_in, progress"


def test_earlier_answers_are_the_saved_functions(folder, capsys):
    save_solved(folder, ["1_data", "2_forward"])
    one_hot, softmax = earlier_answers("one_hot", "softmax")
    assert softmax(one_hot(np.array([1]), 2)).ravel() == pytest.approx([0.26894, 0.73106], abs=1e-5)
    assert earlier_answers("logistic")(np.zeros(1)) == 0.5
    assert capsys.readouterr().out == ""


def test_a_missing_or_broken_answer_fails_only_when_called(folder, capsys):
    (folder / "1_data.ipynb").unlink()
    save(set_answer(release("2_forward"), "logistic", "def logistic(z:"), folder / "2_forward.ipynb")
    one_hot, embed, logistic = earlier_answers("one_hot", "embed", "logistic")
    said = capsys.readouterr().out
    assert "one_hot, embed" in said and "1_data.ipynb" in said
    for function, error in (
        (one_hot, NotImplementedError),
        (embed, NotImplementedError),
        (logistic, SyntaxError),
    ):
        with pytest.raises(error):
            function(1, 2)
    with pytest.raises(KitError, match="Did you mean one_hot"):
        earlier_answers("onehot")


def test_progress_shows_every_exercise(folder, capsys):
    save_solved(folder, ["1_data"])
    save(set_answer(release("2_forward"), "logistic", WRONG), folder / "2_forward.ipynb")
    progress()
    said = " ".join(capsys.readouterr().out.split())
    assert f"{exercise_count('1_data')} of {TOTAL}" in said
    assert "✓ one_hot" in said and "✗ logistic" in said and "○ bprop" in said


def test_progress_in_classic(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(save_solved(tmp_path, ["classic"]))
    progress()
    assert capsys.readouterr().out.startswith("✓ 5 of 5")


HELPED = "def logistic(z):\n    return half() + half() * np.tanh(z / 2)"
HALF = "def half():\n    return 0.5"


@pytest.mark.parametrize("call", ["progress()", "hand_in()"])
@pytest.mark.parametrize(
    "saved, run, warning",
    [
        ([BLANK], [RIGHT], "Run but not saved: logistic."),
        ([RIGHT], [WRONG], "Run but not saved: logistic."),
        ([HALF.replace("5", "4"), HELPED], [HALF, HELPED], "Run but not saved: logistic."),
        (["half = None", HELPED], ["half = (0.5).__abs__", HELPED], "Right here but not as saved: logistic."),
        ([RIGHT], [RIGHT], None),
        ([RIGHT], [BLANK], None),
        ([RIGHT], ["logistic = earlier_answers('logistic')"], None),
    ],
)
def test_unsaved_work_is_noticed(tmp_path, monkeypatch, capsys, call, saved, run, warning):
    monkeypatch.chdir(tmp_path)
    notebook = set_answer(release("2_forward"), "logistic", saved[-1])
    for source in saved[:-1]:
        insert_above(notebook, "logistic_answer", source)
    save(notebook, tmp_path / "2_forward.ipynb")
    run_cells(IMPORTS, *run, call)
    said = capsys.readouterr().out
    assert warning in said if warning else "Ctrl+S" not in said


def test_the_zip_holds_the_work_under_its_proper_names(folder, tmp_path, capsys):
    save_solved(folder)
    (folder / "2_forward.ipynb").rename(folder / "2_forward (1).ipynb")
    (folder / "units.py").write_text("HALF = 0.5", encoding="utf-8")
    hand_in()
    with zipfile.ZipFile(next(Path().glob("*-hand-in.zip"))) as archive:
        assert set(archive.namelist()) - {"0_warm_up.ipynb", "6_bengio.ipynb"} == {
            "units.py",
            *(f"{n}.ipynb" for n in NOTEBOOKS),
        }
        archive.extractall(tmp_path / "received")
    assert capsys.readouterr().out.startswith("✓")
    assert not_passed(read_answers(tmp_path / "received")) == []


def test_hand_in_warns_of_every_gap(folder, capsys):
    save_solved(folder)
    notebook = set_answer(solved("2_forward"), "logistic", BLANK)
    find_cell(notebook, "written_forward")["source"] = "YOUR ANSWER HERE"
    save(append(notebook, "def quiz_momentum():\n    return len(vocab)"), folder / "2_forward.ipynb")
    (folder / "4_training.ipynb").write_bytes(b'{"cells": [')
    hand_in()
    assert any(Path().glob("*-hand-in.zip"))
    said = capsys.readouterr().out
    for warning in (
        "Not attempted: logistic, momentum_step.",
        "left in 2_forward: 1",
        "earns nothing: quiz_momentum",
        "cut short",
    ):
        assert warning in said


def test_hand_in_needs_a_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(KitError, match="no notebook"):
        hand_in()
