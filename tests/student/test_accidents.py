"""An accident costs nothing but the exercise that is really broken, and is noted."""

import copy
import json

import pytest

from nnlm_lab.answers import read_answers
from nnlm_lab.errors import KitError
from nnlm_lab.files import kit_path
from nnlm_lab.notebooks.ipynb import read_notebook
from notebook_edits import (
    append,
    delete_cell,
    find_cell,
    index_of,
    insert_above,
    release,
    set_answer,
    solved,
    source_of,
    strip_metadata,
)
from student_work import BLANK, RIGHT, WRONG, not_passed, read, verdict

ANSWER = "logistic_answer"


def paste(notebook, source, offset):
    twin = {**copy.deepcopy(find_cell(notebook, ANSWER)), "source": source}
    notebook["cells"].insert(index_of(notebook, ANSWER) + offset, twin)
    return notebook


def retype(notebook, kind):
    find_cell(notebook, ANSWER)["cell_type"] = kind
    return notebook


def move_to_end(notebook):
    notebook["cells"].append(notebook["cells"].pop(index_of(notebook, ANSWER)))


def imports(notebook):
    return next(cell for cell in notebook["cells"] if "import numpy as np" in source_of(cell))


ACCIDENTS = {
    "pasted twice": lambda nb: paste(nb, RIGHT, 1),
    "blank copy below": lambda nb: paste(nb, BLANK, 1),
    "blank copy above": lambda nb: paste(nb, BLANK, 0),
    "broken copy": lambda nb: paste(nb, "def logistic(z:\n", 1),
    "mended in a new cell": lambda nb: insert_above(set_answer(nb, "logistic", WRONG), "logistic", RIGHT),
    "mended and checked below": lambda nb: append(
        set_answer(nb, "logistic", WRONG), f"{RIGHT}\ncheck(logistic)"
    ),
    "answered below its blank": lambda nb: append(set_answer(nb, "logistic", BLANK), RIGHT),
    "defined again below": lambda nb: append(nb, WRONG),
    "name used again": lambda nb: append(nb, "logistic = logistic(np.zeros(3))\ncheck(logistic)"),
    "name used again, no check": lambda nb: append(delete_cell(nb, "logistic"), WRONG),
    "name used again, no tags": lambda nb: append(strip_metadata(nb), WRONG),
    "no tags": strip_metadata,
    "no check": lambda nb: delete_cell(nb, "logistic"),
    "answer cell replaced": lambda nb: insert_above(delete_cell(nb, ANSWER), "logistic", RIGHT),
    "moved": move_to_end,
    "markdown": lambda nb: retype(nb, "markdown"),
    "fenced": lambda nb: set_answer(retype(nb, "markdown"), "logistic", f"```python\n{RIGHT}\n```"),
    "raw, no tags": lambda nb: strip_metadata(retype(nb, "raw")),
    "imports deleted": lambda nb: nb["cells"].remove(imports(nb)),
    "imports retyped": lambda nb: imports(nb).update(cell_type="markdown"),
    "scratch does not parse": lambda nb: insert_above(nb, ANSWER, "np = 3\nwhat now (("),
    "deep nesting": lambda nb: insert_above(nb, ANSWER, "x = " + "-" * 20_000 + "1"),
    "null character": lambda nb: insert_above(nb, ANSWER, "x = 1\0"),
    "input": lambda nb: set_answer(nb, "logistic", f"name = input()\n{RIGHT}"),
    "exit": lambda nb: insert_above(nb, ANSWER, "import sys\nsys.exit()"),
}


@pytest.mark.parametrize("accident", ACCIDENTS.values(), ids=ACCIDENTS)
def test_accident_is_mended_and_noted(tmp_path, accident):
    accident(notebook := solved("2_forward"))
    answers = read(notebook, tmp_path, "renamed (1)")
    assert len(answers.exercises) == 6 and not_passed(answers) == []
    assert answers.repairs


@pytest.mark.parametrize("folder", ["solutions", "assignments"])
@pytest.mark.parametrize("assignment", ["classic", "from_scratch"])
def test_the_kits_notebooks_need_no_repair(folder, assignment):
    answers = read_answers(kit_path(folder) / assignment)
    assert answers.repairs == []
    assert {answers.functions[name].attempted for name in answers.exercises} == {folder == "solutions"}
    assert set(answers.quiz) == (set(answers.questions) if folder == "solutions" else set())


@pytest.mark.parametrize("strip", [strip_metadata, lambda notebook: notebook])
@pytest.mark.parametrize(
    "answer, line",
    [
        ("def cross_entropy(y, t):\n    return -np.log(y * t.sum()", "return -np.log(y * t.sum()"),
        ("def cross_entropy(y, t):\n    loss = 1\nreturn loss", "return loss"),
        ("def cross_entropy(y, t)\n    return 1", "def cross_entropy(y, t)"),
        ("def cross_entropy(y, t):\n    a = 1\n      return a", "return a"),
    ],
)
def test_a_syntax_error_fails_its_exercise_alone(tmp_path, answer, line, strip):
    notebook = set_answer(solved("2_forward"), "cross_entropy", answer)
    answers = read(strip(notebook), tmp_path)
    assert not_passed(answers) == ["cross_entropy"]
    assert line in verdict(answers, "cross_entropy").message


def test_a_right_answer_further_down_does_not_rescue_the_checked_one(tmp_path):
    notebook = append(set_answer(solved("2_forward"), "logistic", WRONG), RIGHT)
    assert verdict(read(notebook, tmp_path), "logistic").status == "failed"


def test_prose_and_scratch_are_no_attempt(tmp_path):
    notebook = append(release("2_forward"), f"For example:\n```python\n{RIGHT}\n```\nand so on.", "markdown")
    append(notebook, "logistic = np.zeros(3)")
    assert verdict(read(notebook, tmp_path), "logistic").status == "unattempted"


@pytest.mark.parametrize(
    "body, value",
    [
        ("return 'a'", "a"),
        ("answer = -2.5\n    return answer", -2.5),
        ("return round(np.log(250), 2)", 5.52),
        ("raise NotImplementedError()", None),
    ],
)
def test_quiz_answers_are_read_not_run(tmp_path, body, value):
    notebook = set_answer(release("4_training"), "quiz_momentum", f"def quiz_momentum():\n    {body}")
    assert read(notebook, tmp_path).quiz.get("quiz_momentum") == value


def test_a_computed_quiz_answer_is_kept_as_text(tmp_path):
    notebook = set_answer(
        release("4_training"), "quiz_momentum", "def quiz_momentum():\n    return 9 ** 9 ** 9"
    )
    assert repr(read(notebook, tmp_path).quiz["quiz_momentum"]) == "9 ** 9 ** 9"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_other_encodings_and_line_ends(tmp_path, encoding):
    notebook = set_answer(solved("2_forward"), "logistic", f"# café\n{RIGHT}".replace("\n", "\r\n"))
    path = tmp_path / "2_forward.ipynb.txt"
    path.write_bytes(json.dumps(notebook, ensure_ascii=False).encode(encoding, "replace"))
    assert not_passed(read_answers(path)) == []


def test_a_truncated_file_is_read_only_if_every_cell_is_whole():
    notebook = {"cells": solved("1_data")["cells"], "metadata": {"kernelspec": {}}, "nbformat": 4}
    content = json.dumps(notebook).encode()
    end_of_cells = content.rindex(b'], "metadata"') + 1
    for length in [*range(0, len(content), 211), end_of_cells - 1, end_of_cells, len(content) - 1]:
        if length < end_of_cells:
            with pytest.raises(KitError, match="cut short|empty"):
                read_notebook(content[:length], "cut")
        else:
            salvaged = read_notebook(content[:length], "cut")
            assert len(salvaged.cells) == len(notebook["cells"]) and salvaged.repairs


@pytest.mark.parametrize(
    "content, reason",
    [
        (b"<!DOCTYPE html>", "web page"),
        (b"%PDF-1.7", "PDF"),
        (b"PK\3\4", "zip"),
        (b'{"cells": [\n<<<<<<< HEAD\n', "merge conflict"),
        (b'{"worksheets": []}', "format 4"),
        (b"[1]", "format 4"),
        (b'{"cells": [{"source": 3}]}', "not text"),
        (b'{"cells":' + b"[" * 100_000, "damaged"),
        (json.dumps({"cells": [{}] * 5001}).encode(), "5,000 cells"),
        (json.dumps({"cells": [{"source": "#" * 500_001}]}).encode(), "500,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gives_its_reason(tmp_path, content, reason):
    (tmp_path / "work.ipynb").write_bytes(content)
    with pytest.raises(KitError, match=reason):
        read_answers(tmp_path / "work.ipynb")


def test_a_huge_output_is_passed_over(tmp_path):
    notebook = solved("2_forward")
    find_cell(notebook, ANSWER)["outputs"] = [
        {"output_type": "stream", "name": "stdout", "text": "x" * 30_000_000}
    ]
    assert not_passed(read(notebook, tmp_path)) == []
