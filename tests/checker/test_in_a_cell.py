"""check, hint and ready, called as a notebook calls them."""

import subprocess
import sys

import numpy as np
import pytest

from nnlm_course.exercises.catalogue import EXERCISES, NOTEBOOKS
from nnlm_lab import example
from nnlm_lab.checker.codec import encode
from nnlm_lab.checker.comparing import same
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.observing import run_case
from nnlm_lab.errors import KitError
from notebook_edits import find_cell, master, release, save, set_answer, solved, source_of

IMPORTS = "from nnlm_lab import check, hint, ready\n"
WRONG = "def logistic(z):\n    return 1 / (1 + np.exp(z))\n"


@pytest.fixture
def output(cell, capfd):
    def run(source):
        cell(IMPORTS + source)
        out, err = capfd.readouterr()
        assert not err
        return out

    return run


@pytest.mark.parametrize(
    ("name", "home"), [(each.name, home) for home in NOTEBOOKS for each in NOTEBOOKS[home]]
)
def test_each_blank_is_unattempted(output, name, home):
    for notebook in [home, "classic"] if EXERCISES[name].classic else [home]:
        blank = source_of(find_cell(release(notebook), f"{name}_answer"))
        assert output(f"{blank}\ncheck({name})").startswith(f"○ {name}: not attempted")


def test_a_message_gives_cause_then_evidence_then_next_step(output):
    cause, _, call, evidence, step = output(WRONG + "check(logistic)").splitlines()
    assert cause.startswith("✗ logistic: the sign in the exponent") and "(4, 5)" in call
    assert "where z =" in evidence and 'hint("logistic")' in step


def test_an_error_shows_the_students_own_line_and_no_traceback(output):
    message = output(
        "def bias_gradient(deriv):\n    x = deriv\n    return np.stack([x, x[0]])\ncheck(bias_gradient)"
    )
    assert "ValueError in line 4: return np.stack([x, x[0]])" in message and ".py" not in message


@pytest.mark.filterwarnings("error")
def test_warnings_stay_inside_and_prints_are_shown_once(output):
    source = "import warnings\ndef logistic(z):\n    warnings.warn('x')\n    print('hello')\n"
    message = output(source + "    return 1 / (1 + np.exp(-z))\ncheck(logistic)")
    assert message.startswith("✓") and message.count("hello") == 1


@pytest.mark.parametrize(
    "definition", ["logistic = scipy.special.expit", "logistic = lambda z: 1 / (1 + np.exp(-z))"]
)
def test_an_answer_need_not_be_a_def(output, definition):
    assert output(f"{definition}\ncheck(logistic)\ncheck('logistic')") == "✓ logistic: correct.\n" * 2


@pytest.mark.parametrize(
    ("piece", "step"), [(WRONG, "Fix"), ("def logistic(z):\n    raise NotImplementedError()\n", "Write")]
)
def test_a_wrong_piece_is_to_be_fixed_first(output, piece, step):
    fprop = source_of(find_cell(master("2_forward"), "fprop_answer"))
    assert f"{step} logistic first" in output(f"{piece}{fprop}\ncheck(fprop)")


def test_under_nbgrader_a_miss_raises_and_demonstrations_are_skipped(output, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert output("check(softmax)\nprint(ready(softmax))") == "✓ softmax: correct.\nFalse\n"
    with pytest.raises(KitError, match="sign in the exponent"):
        output(WRONG + "check(logistic)")


def test_ready_says_what_it_waits_for(output):
    assert output("print(ready(softmax))") == "True\n"
    assert (
        output(WRONG + "print(ready(softmax, logistic))")
        == "○ This cell waits for logistic (not right yet).\nFalse\n"
    )


def test_an_example_is_a_case_that_ones_function_fails():
    for name, exercise in EXERCISES.items():
        for form in (form for mistake in exercise.mistakes for form in mistake.forms[:1]):
            names = {"example": example, name: form}
            arguments, expected = eval(f"example({name!r})", names)
            with np.errstate(all="ignore"):
                outcome, result = run_case(form, [encode(each) for each in arguments])
            assert "error" in outcome or not same(expected, result), name


def test_without_a_function_an_example_shows_the_usual_mistakes(cell):
    blank = "def embedding_gradient(a, b, c):\n    raise NotImplementedError()"
    for above in ("del embedding_gradient", blank):
        names = cell(f"from nnlm_lab import example\n{above}\n(ids, _, _), _ = example('embedding_gradient')")
        assert len(set(names["ids"][0])) < len(names["ids"][0])


def test_hints_come_one_at_a_time(output):
    hints = stored_exam("bprop").hints
    for count in (1, 2, 3, 3):
        shown = output("hint('bprop')")
        assert [hint in shown for hint in hints] == [index < count for index in range(3)]


def test_a_misspelt_exercise_gets_a_suggestion(output):
    with pytest.raises(KitError, match="Did you mean softmax"):
        output("hint('softmx')")


def test_a_quiz_answer_that_grading_could_not_read_does_not_pass(output):
    assert output("def quiz_zero_network():\n    return 5.52\ncheck(quiz_zero_network)").startswith("✓")
    computed = output(
        "def quiz_zero_network():\n    return np.log(len(range(250)))\ncheck(quiz_zero_network)"
    )
    assert computed.startswith("✗") and "read, not run" in computed


@pytest.mark.slow
def test_the_students_package_needs_neither_the_reference_nor_nbgrader():
    script = (
        "import importlib, pkgutil, sys\n"
        "sys.modules.update(nnlm_ref=None, nnlm_course=None, nbgrader=None)\n"
        "import nnlm_lab\n"
        "for module in pkgutil.walk_packages(nnlm_lab.__path__, 'nnlm_lab.'):\n"
        "    importlib.import_module(module.name)\n"
        "[getattr(nnlm_lab, name) for name in nnlm_lab.__all__]"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_wrong_earlier_answer_is_traced_to_its_notebook(output, tmp_path, monkeypatch):
    save(
        set_answer(solved("2_forward"), "logistic", "import numpy as np\n" + WRONG),
        tmp_path / "2_forward.ipynb",
    )
    monkeypatch.chdir(tmp_path)
    message = output("from nnlm_lab import earlier_answers\nfprop = earlier_answers('fprop')\nready(fprop)")
    assert "logistic, as saved in its notebook: the sign" in message and "again from the top" in message


def test_an_earlier_answer_that_was_not_loaded_says_how_to_load_it(output):
    message = output("del one_hot\ndef embed(x, table):\n    return table.T @ one_hot(x[0], 7)\ncheck(embed)")
    assert 'one_hot = earlier_answers("one_hot")' in message


def test_check_marks_the_spot(output):
    message = output("def logistic(z):\n    return 1 / (3 + np.exp(-z))\ncheck(logistic)")
    assert message.startswith("✗ logistic: the mistake is at `3` in line 3.") and "^" in message
