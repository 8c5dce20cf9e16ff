"""An answer is what stands in its cell, and all other text that a student added is kept for a marker."""

import copy
import json
import re

import pytest

from nnlm_lab.answers import read_answers
from notebook_edits import (
    append,
    find_cell,
    grade_id,
    index_of,
    new_cell,
    release,
    save,
    solved,
    source_of,
    strip_metadata,
)
from student_work import read

QUESTION, SAID = "written_forward", "A sum forgets the order"
AS_SAVED = pytest.mark.parametrize("saved", [strip_metadata, lambda notebook: notebook])


def answered(answer="YOUR ANSWER HERE"):
    """With right code that has no comment of its own."""
    notebook = solved("2_forward")
    for cell in notebook["cells"]:
        cell["source"] = source_of(cell)
        if grade_id(cell).endswith("_answer"):
            cell["source"] = re.sub(r" *# .*", "", cell["source"])
    find_cell(notebook, QUESTION)["source"] = answer
    return notebook


def added(answers):
    return [passage.text for passage in answers.passages]


@AS_SAVED
@pytest.mark.parametrize("answer", ["YOUR ANSWER HERE", "", " \n"])
def test_right_code_and_calls_for_help_add_nothing(tmp_path, answer, saved):
    notebook = append(answered(answer), 'hint("fprop")\nfrom nnlm_lab import hand_in; hand_in()')
    cell = find_cell(notebook, "softmax_answer")
    cell["source"] = f"LOW = 1e-30\n\ndef top(z):\n    return z.max(0)\n\n{source_of(cell)}"
    answers = read(saved(notebook), tmp_path)
    assert answers.written == dict.fromkeys(answers.asked.names("written"), "") and added(answers) == []


@AS_SAVED
def test_the_answer_is_its_cell_alone(tmp_path, saved):
    notebook = answered(f"YOUR ANSWER HERE\n{SAID}")
    notebook["cells"].insert(index_of(notebook, QUESTION) + 1, new_cell("And more.", "markdown"))
    answers = read(saved(notebook), tmp_path)
    assert answers.written[QUESTION] == SAID
    assert [(each.text, each.question) for each in answers.passages] == [
        (SAID, QUESTION),
        ("And more.", QUESTION),
    ]


def test_an_answer_may_quote_the_notebook(tmp_path):
    assert read(answered("check(fprop)"), tmp_path).written[QUESTION] == "check(fprop)"


def test_a_copied_answer_cell_counts_too(tmp_path):
    notebook = answered()
    notebook["cells"].append(copy.deepcopy(find_cell(notebook, QUESTION)) | {"source": SAID})
    assert read(notebook, tmp_path).written[QUESTION] == SAID


@pytest.mark.parametrize("offset", [0, 1, -9, 99])
@pytest.mark.parametrize(
    "source, kind",
    [("order", "code"), ("x = 1", "code"), ("# 顺序", "code"), ("No.", "markdown"), ("No.", "raw")],
)
def test_any_cell_of_ones_own_is_added_and_leaves_the_answer_blank(tmp_path, source, kind, offset):
    notebook = answered()
    notebook["cells"].insert(index_of(notebook, QUESTION) + offset, new_cell(source, kind))
    answers = read(notebook, tmp_path)
    assert answers.written[QUESTION] == "" and added(answers) == [source]


@AS_SAVED
@pytest.mark.parametrize("cell", ["fprop", "fprop_answer"])
@pytest.mark.parametrize(
    "line",
    [
        "# order",
        f'"""{SAID}"""',
        f'print("{SAID}")',
        'a = "order"',
        "order is lost",
        "A: order",
        "顺序 = 1",
        SAID,
    ],
)
def test_words_in_a_given_cell_or_an_exercise_are_added(tmp_path, cell, line, saved):
    notebook = answered()
    find_cell(notebook, cell)["source"] += f"\n{line}"
    (text,) = added(read(saved(notebook), tmp_path))
    assert text.endswith(line)


@pytest.mark.parametrize("name", ["notes.py", "Untitled.ipynb", "2_forward-Copy1.ipynb"])
def test_text_in_another_file_is_added_and_kept(tmp_path, name):
    other = release("2_forward") if "Copy" in name else {"cells": [new_cell(SAID, "markdown")]}
    if "Copy" in name:
        find_cell(other, QUESTION)["source"] = SAID
    (tmp_path / name).write_text(f"# {SAID}" if name == "notes.py" else json.dumps(other), encoding="utf-8")
    save(answered(), tmp_path / "2_forward.ipynb")
    answers = read_answers(tmp_path)
    assert answers.written[QUESTION] == "" and SAID in added(answers)[0] and name in answers.kept


def test_a_release_holds_no_added_text(tmp_path):
    for stem in ("1_data", "2_forward", "3_backward", "4_training", "5_exploring", "6_bengio"):
        save(release(stem), tmp_path / f"{stem}.ipynb")
    assert added(read_answers(tmp_path)) == []
