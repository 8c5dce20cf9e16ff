"""The notebooks' examples, for a learner whose answers are missing, wrong, or right in an unusual form."""

import re
from dataclasses import replace

import numpy as np
import pytest

import nnlm_lab
import nnlm_ref
from kernels import kernel_for
from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_lab import example, plots
from nnlm_lab.checker.comparing import same
from nnlm_lab.errors import KitError
from nnlm_lab.model.training import History
from nnlm_lab.plots import style
from notebook_edits import find_cell, grade_id, release, save, set_answer, solved, source_of
from student_work import NOTEBOOKS, WRONG, run_cells, save_solved

AS_LISTS = """
def {name}(*arguments, right={name}):
    def plain(value):
        if isinstance(value, dict):
            return {{key: plain(item) for key, item in value.items()}}
        if isinstance(value, (list, tuple)):
            return [plain(item) for item in value]
        return np.asarray(value).tolist()

    return plain(right(*arguments))
"""


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """Figures are drawn but not painted, and training takes one step."""

    def one_step(step, batches, validate, **_):
        loss = step(*next(iter(batches)))
        return History([(1, loss)], [(1, loss)], [loss], [loss])

    monkeypatch.setattr(style, "png", lambda figure: b"")
    monkeypatch.setattr(plots, "word_map", lambda *_: None)
    monkeypatch.setattr(nnlm_lab, "train", one_step, raising=False)


def given_cells(notebook):
    """The code down to the quiz, without checks."""
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    quiz = [number for number, cell in enumerate(cells) if str(grade_id(cell)).startswith("quiz_")]
    sources = map(source_of, cells[: min(quiz, default=len(cells))])
    return [source for source in sources if not source.startswith(("check(", "progress("))]


def blanked(stem, name):
    return set_answer(solved(stem), name, source_of(find_cell(release(stem), f"{name}_answer")))


def test_with_only_embed_blank_the_backward_notebook_runs(folder, capsys):
    save_solved(folder)
    save(blanked("2_forward", "embed"), folder / "2_forward.ipynb")
    run_cells(*given_cells(solved("3_backward")))
    said = capsys.readouterr().out
    assert said.count("This cell waits for embed (not attempted yet)") == said.count("waits") == 2
    assert "stored results in place of your embed (not attempted yet)" in said
    assert "6% of the derivative gets through" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stem", "waiting"),
    [("1_data", 0), ("2_forward", 0), ("3_backward", 2), ("4_training", 3), ("5_exploring", 1)],
)
def test_with_nothing_answered_only_what_tests_the_answers_waits(folder, capsys, stem, waiting):
    run_cells(*given_cells(release(stem)))
    said = capsys.readouterr().out
    assert said.count("This cell") == waiting and "stored results" in said


def test_stored_results_print_what_right_answers_do(folder, capsys):
    def printed(notebook):
        run_cells(*given_cells(notebook))
        return [line for line in capsys.readouterr().out.splitlines() if not line.startswith("○")]

    save_solved(folder, ["1_data"])
    assert printed(set_answer(blanked("2_forward", "embed"), "logistic", WRONG)) == printed(
        solved("2_forward")
    )


def test_stored_results_also_fit_a_model_that_the_learner_trained(folder, capsys):
    model = nnlm_lab.load_model()
    rounded_otherwise = {name: values.astype(np.float16) for name, values in model.params.items()}
    nnlm_lab.save_model("my_model.mat", replace(model, params=rounded_otherwise))
    save_solved(folder, ["2_forward"])
    run_cells(*given_cells(release("5_exploring"))[:-1])
    said = capsys.readouterr().out
    assert "Loaded the model that you trained" in said and "shall 1.9" in said and "waits" not in said


def test_a_changed_example_waits_and_shows_no_stored_result(folder, capsys):
    cell = "with my_functions():\n    print(softmax(np.array([[1001.0], [1002], [{}]])).round(3).ravel())"
    names = run_cells("import numpy as np\nfrom nnlm_lab import my_functions", cell.format(1003))
    assert "0.665" in capsys.readouterr().out and "softmax" not in names
    waits = "○ This cell waits for softmax (not run yet: use Run > Run All Above Selected Cell).\n"
    run_cells(cell.format(1003.5), names=names)
    assert capsys.readouterr().out == waits
    (folder / "data" / "examples.npz").write_bytes(b"PK\x03\x04 cut short")
    run_cells(cell.format(1003), names=names)
    assert capsys.readouterr().out == waits


def test_a_skipped_example_is_named_in_place_of_a_name_error(folder, capsys):
    cells = given_cells(solved("2_forward"))
    skipped = next(cell for cell in cells if "embedded = " in cell)
    save_solved(folder, ["1_data"])
    names = run_cells(*(cell for cell in cells if cell != skipped))
    assert re.search(r'needs `embedded`.* under "embed".*\n  embedded = embed\(', capsys.readouterr().out)
    with pytest.raises(NameError, match="emedded"):
        run_cells("with my_functions():\n    print(emedded)", names=names)


@pytest.mark.slow
@pytest.mark.parametrize("stem", [*NOTEBOOKS, "6_bengio", "classic"])
def test_every_cell_takes_right_answers_that_return_plain_lists(folder, capsys, monkeypatch, stem):
    def as_lists(name):
        """It passes, whatever the form of the other answers."""
        return run_cells(AS_LISTS.format(name=name), names={"np": np, name: reference(name)})[name]

    if stem == "6_bengio":  # Lists are slow, and it goes through all the data.
        data = nnlm_lab.load_data()
        few = replace(data, train=data.train[:, :2000], valid=data.valid[:, :50], test=data.test[:, :50])
        monkeypatch.setattr(nnlm_lab, "load_data", lambda: few, raising=False)
    asked = [tag.removesuffix("_answer") for cell in release(stem)["cells"] if (tag := grade_id(cell))]
    mine = {name: as_lists(name) for name in EXERCISES if stem != "classic" or name in asked}
    names = {"__name__": "__main__"}
    for cell in given_cells(release(stem)):
        run_cells(re.sub(r"^[\w, ]+ = earlier_answers\([^)]*\)", "", cell, flags=re.M), names=names)
        names |= mine
    assert "○" not in capsys.readouterr().out


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint64, np.float16, np.longdouble])
def test_unusual_kinds_of_number_come_back_as_the_usual_ones(folder, dtype):
    names = {"__name__": "__main__", "np": np, "my_functions": nnlm_lab.my_functions}
    names["one_hot"] = own = lambda ids, size: nnlm_ref.one_hot(ids, size).astype(dtype)
    run_cells("with my_functions():\n    negated = -one_hot(np.array([1]), 2)", names=names)
    assert names["negated"].tolist() == [[0], [-1]] and names["negated"].dtype == float
    assert names["one_hot"] is own


def reference(name):
    return getattr(nnlm_ref, name, None) or getattr(nnlm_ref.bengio, name)


@pytest.mark.parametrize("name", EXERCISES)
def test_an_example_is_a_small_case_that_a_right_answer_gives(name):
    arguments, expected = example(name)
    assert isinstance(arguments, tuple) and same(expected, reference(name)(*arguments))
    assert len(repr(arguments)) < 4000


def test_an_example_may_be_changed_freely_and_needs_a_real_name():
    (z,), expected = example("logistic")
    z[:], expected[:] = 0, 7
    (z,), expected = example(nnlm_ref.logistic)
    assert z.any() and expected.max() <= 1
    with pytest.raises(KitError, match="Did you mean softmax"):
        example("softmx")


@pytest.mark.slow
def test_in_a_new_kernel_a_cell_names_the_cell_that_it_needs(folder):
    with kernel_for(folder / "4_training.ipynb") as run:
        run("from nnlm_lab import check")
        assert re.search(r"needs `try_out`.*\n  def try_out", run("try_out(hidden_size=10)"))
        assert "import numpy as np" in run("def f():\n    return np.ones(2)\n\nf()")
        assert run("print(tyr_out)") == run("def f():\n    return delta\n\nf()") == "NameError"
