"""A tick is a promise of points. These tests use a real kernel."""

import random
import re

import pytest

from kernels import kernel_for, run_notebook
from nnlm_course.exercises import hidden_exam
from nnlm_course.runner import Grader
from nnlm_lab.answers import read_answers
from notebook_edits import append, find_cell, insert_above, release, save, set_answer, solved, source_of
from student_work import RIGHT, WRONG, save_solved
from styles import STYLES, in_style

pytestmark = pytest.mark.slow

IMPORTS = "import numpy as np\nfrom nnlm_lab import check, earlier_answers, hand_in, load_data, progress"
USES_HALF = "def logistic(z):\n    return HALF + HALF * np.tanh(z / 2)"
NO_TICK = "✗ logistic: it is right in this kernel, but not as grading will read it."


def test_the_tick_follows_the_notebook_as_it_will_be_saved(folder):
    path = folder / "2_forward.ipynb"

    def saved(answer, *above):
        notebook = set_answer(release("2_forward"), "logistic", answer)
        for source in above:
            insert_above(notebook, "logistic_answer", source)
        save(notebook, path)

    with kernel_for(path) as run:

        def checked(*cells, deleted=()):
            for cell in cells:
                run(*cell)
            return run("check(logistic)", "logistic", deleted)

        run(IMPORTS)
        assert checked((RIGHT, "logistic_answer")) == "✓ logistic: correct."  # It is not saved yet.
        saved(WRONG)  # Changed and saved, but not run.
        assert checked().startswith(NO_TICK) and "sign in the exponent" in checked()
        assert "was changed after it last ran" in checked()
        assert checked(("HALF = 0.5", "helper"), (USES_HALF, "logistic_answer")).startswith("✓")
        said = checked(deleted=["helper"])
        assert said.startswith(NO_TICK) and "HALF" in said and "Restart Kernel" in said
        saved(WRONG)  # A new cell may stand below the check, where it would not count.
        assert "its place matters" in checked((RIGHT, "somewhere"))

        (folder / "half.txt").write_text("0.5", encoding="utf-8")
        for source in (
            "HALF = float(open('half.txt').read())",
            "HALF = !cat half.txt\nHALF = float(HALF[0])",
        ):
            saved(USES_HALF, source)
            said = checked((source,), (USES_HALF, "logistic_answer"))
            assert said.startswith(NO_TICK) and "half.txt" in said and "spelling" not in said
        saved(USES_HALF, source := "import jinja2\nHALF = jinja2 and 0.5")
        assert checked((source,), (USES_HALF, "logistic_answer")).startswith("✓")
        saved(answer := "def logistic(z):\n    return absent.sigmoid(z)", "import absent")
        said = checked(("import absent",), (answer, "logistic_answer"))
        assert "`import absent` failed" in said and "is not defined" not in said
        run(USES_HALF, "logistic_answer")

        before = {each: each.read_bytes() for each in folder.glob("*.*")}
        touches = f"open({str(folder / 'half.txt')!r}, 'w')\nopen('log', 'w')\nHALF = len(vocab) / 500"
        saved(USES_HALF, touches)
        assert checked().startswith("✓") and not (folder / "log").exists()
        assert (folder / "half.txt").read_bytes() == before[folder / "half.txt"]

        run(f"{RIGHT}\n    return z", "logistic_answer")
        assert "2 `return` lines are active" in checked()

        run("def quiz_zero_network():\n    return 5.52", "quiz")
        run("def quiz_zero_network():\n    return 5,,52", "quiz")
        assert run("check(quiz_zero_network)").startswith("✗ quiz_zero_network: Python cannot read")


def test_an_editor_that_gives_no_ids_gets_the_same_promise(folder):
    path = folder / "2_forward.ipynb"
    with kernel_for(path, ids=False) as run:
        for source in (IMPORTS, WRONG, "HALF = 0.5", USES_HALF):
            run(source)
        assert run("check(logistic)").startswith("✓")
        save(set_answer(release("2_forward"), "logistic", USES_HALF), path)  # The cell of HALF was deleted.
        assert run("check(logistic)").startswith(NO_TICK)


def test_a_copy_gets_a_tick_only_if_it_counts(folder):
    save(set_answer(solved("2_forward"), "logistic", WRONG), folder / "2_forward.ipynb")
    with kernel_for(copy := save(solved("2_forward"), folder / "2_forward-Copy1.ipynb")) as run:
        assert "✓ logistic" in run_notebook(run, solved("2_forward"), until="logistic")
        save(set_answer(release("2_forward"), "logistic", RIGHT), copy)  # Now the other passes more.
        run(RIGHT, "logistic_answer")
        said = run("check(logistic)", "logistic")
    assert NO_TICK in said and "In 2_forward.ipynb, cell" in said and "2_forward.ipynb counts" in said


def test_a_second_definition_lower_down_is_named(folder):
    notebook = append(set_answer(solved("2_forward"), "logistic", RIGHT), f"{WRONG}\ncheck(logistic)")
    with kernel_for(save(notebook, folder / "2_forward.ipynb")) as run:
        run(IMPORTS), run(RIGHT, "logistic_answer")
        said = run("check(logistic)", "logistic")
    assert said.startswith(NO_TICK) and "defined again lower down" in said and "that one counts" in said


def test_a_message_gives_no_cell_number_that_unsaved_cells_would_make_false(folder):
    notebook = append(set_answer(solved("2_forward"), "logistic", RIGHT), f"{WRONG}\ncheck(logistic)")
    with kernel_for(path := save(notebook, folder / "2_forward.ipynb")) as run:
        run(IMPORTS), run("print('a new cell at the top')"), run(RIGHT, "logistic_answer")
        lower = run("check(logistic)", "logistic")
        save(release("2_forward"), path)
        run("import absent"), run("def logistic(z):\n    return absent.sigmoid(z)", "logistic_answer")
        failed = run("check(logistic)", "logistic")
    assert "In 2_forward.ipynb: the sign" in lower and "lower down, in 2_forward.ipynb, and" in lower
    assert "In 2_forward.ipynb, `import absent` failed" in failed
    assert not re.search(r"cell \d", lower + failed)


def test_a_guess_at_the_place_of_a_new_cell_blames_no_right_answer(folder):
    with kernel_for(save(release("2_forward"), folder / "2_forward.ipynb")) as run:
        run(IMPORTS)
        for source in (WRONG, "def logistic(z):\n    while True: pass", "logistic = borrow('logistic')"):
            run(f"from nnlm_lab import borrow\n{source}", "new"), run(RIGHT, "logistic_answer")
            said = run("check(logistic)", "logistic")
            assert said.startswith("○") and "its place matters" in said and said.count("Ctrl+S") == 1


def test_a_cell_that_is_run_again_without_an_id_is_no_second_definition(folder):
    path = save(set_answer(release("2_forward"), "logistic", USES_HALF), folder / "2_forward.ipynb")
    with kernel_for(path, ids=False) as run:
        run(IMPORTS), run("def logistic(z):\n    return z"), run(WRONG)
        said = run("check(logistic)")
    assert "sign in the exponent" in said and "defined again" not in said and "Ctrl+S" not in said


def test_a_name_whose_cell_was_not_run_is_not_called_a_misspelling(folder):
    notebook = set_answer(release("2_forward"), "logistic", USES_HALF)
    insert_above(notebook, "logistic_answer", "HALF = 0.5")
    with kernel_for(save(notebook, folder / "2_forward.ipynb")) as run:
        run(IMPORTS), run(USES_HALF, "logistic_answer")
        said = run("check(logistic)", "logistic")
        assert "Run the cell that defines it" in said and "spelling" not in said
        run(USES_HALF.replace("HALF", "HLAF"), "logistic_answer")
        assert "spelling" in run("check(logistic)", "logistic")


@pytest.mark.parametrize("loop", ["while True: pass", "sum(range(10**15))", "import time; time.sleep(999)"])
def test_an_endless_answer_ends_with_a_message(folder, loop):
    answer = f"def logistic(z):\n    {loop}"
    with kernel_for(
        save(set_answer(solved("2_forward"), "logistic", answer), folder / "2_forward.ipynb")
    ) as run:
        run(IMPORTS), run(answer, "logistic_answer")
        for call in ("check(logistic)", "progress()", "hand_in()")[: 3 if "while" in loop else 1]:
            assert "logistic: it was stopped after" in run(call, "logistic")


def test_an_answer_that_needs_its_notebook_works_in_later_ones(folder):
    save_solved(folder)
    save(in_style(solved("1_data"), STYLES["vocab_default"], folder), folder / "1_data.ipynb")
    save(in_style(solved("2_forward"), STYLES["pylab"], folder), folder / "2_forward.ipynb")
    with kernel_for(folder / "3_backward.ipynb") as run:
        run(IMPORTS)
        assert run("one_hot, logistic = earlier_answers('one_hot', 'logistic')") == ""
        assert run("print(one_hot([3]).shape, logistic(0.0), 'exp' in globals())") == "(250, 1) 0.5 False\n"
        assert run("progress()").startswith("✓")


def test_a_cell_that_was_changed_and_saved_is_not_called_unsaved(folder):
    with kernel_for(path := save_solved(folder) / "2_forward.ipynb") as run:
        run(f"{IMPORTS}, update"), run(RIGHT, "logistic_answer")
        save(set_answer(solved("2_forward"), "logistic", WRONG), path)
        said = run("progress()")
        assert "Right here but not as saved: logistic" in said and "Run but not saved" not in said
        assert run("update()").startswith("✓")


def test_work_in_another_tab_is_missed(folder):
    save_solved(folder)
    with kernel_for(folder / "2_forward.ipynb") as other, kernel_for(folder / "5_exploring.ipynb") as run:
        other(IMPORTS), other(RIGHT, "logistic_answer"), run(IMPORTS)
        said = run("hand_in()")
        assert said.startswith("○") and "Run but not saved: logistic in 2_forward.ipynb" in said
        save(set_answer(solved("2_forward"), "logistic", RIGHT), folder / "2_forward.ipynb")
        assert run("hand_in()").startswith("✓")


@pytest.mark.parametrize("seed", range(4))
def test_a_tick_implies_the_points(folder, confined, seed):
    """Styles are mixed, and spoilt at random. Whatever still gets a tick must pass in grading."""
    rng, path = random.Random(seed), folder / "2_forward.ipynb"
    styles = [each for each in STYLES.values() if each["notebook"] == "2_forward" and "after" not in each]
    save_solved(folder)
    notebook = solved("2_forward")
    for style in rng.sample(styles, 4):
        in_style(notebook, style, folder)
    is_saved_first = seed % 2
    if is_saved_first:
        save(notebook, path)
    with kernel_for(path) as run:
        run_notebook(run, notebook, until="fprop")
        added = [cell for cell in notebook["cells"] if "id" not in cell]
        for cell in rng.sample(added, min(len(added), rng.randrange(2))):
            notebook["cells"].remove(cell)
        save(notebook, path)
        names = ["embed", "affine", "logistic", "softmax", "cross_entropy", "fprop"]
        said = "\n".join(run(source_of(find_cell(notebook, name)), name) for name in names)
    exams = {name: hidden_exam(name, seed) for name in names}
    verdicts = Grader(confined).verdicts(read_answers(folder), exams)
    ticked = re.findall(r"^✓ (\w+)", said, re.M)
    assert len(ticked) >= 3 and [name for name in ticked if verdicts[name].status != "passed"] == []
