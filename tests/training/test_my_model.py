"""The notebooks' training cell and `try_out`, from one day to the next."""

from dataclasses import replace
from pathlib import Path

import pytest

import nnlm_lab
from nnlm_lab import Model, initial_params, load_data, load_model, my_model, save_model, train
from nnlm_lab.errors import KitError
from nnlm_lab.plots import style
from notebook_edits import solved, source_of
from student_work import RIGHT, WRONG, run_cells

CELLS = [source_of(cell) for cell in solved("classic")["cells"] if cell["cell_type"] == "code"]
TRAINING = next(cell for cell in CELLS if "TRAIN_AGAIN" in cell)
TRY_OUT = next(cell for cell in CELLS if "def try_out" in cell)
SAVED = Path("my_model.mat")


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """The names of classic after a run down to its training cell, on one batch."""
    data = load_data()
    few = replace(data, train=data.train[:, :100], valid=data.valid[:, :100])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(nnlm_lab, "load_data", lambda: few, raising=False)
    monkeypatch.setattr(style, "png", lambda figure: b"")
    above = [cell for cell in CELLS[: CELLS.index(TRAINING)] if "check(" not in cell or "def " in cell]
    return run_cells(*above, TRY_OUT)


def interrupted(step, batches, validate, **options):
    def stop():
        raise KeyboardInterrupt

    return train(step, batches, stop, **options)


def test_the_model_is_loaded_next_day_and_an_interrupted_run_does_not_replace_it(notebook, capsys):
    run_cells(TRAINING, names=notebook)
    good, weights = SAVED.read_bytes(), notebook["params"]["output_bias"]
    notebook["train"] = None
    run_cells(TRAINING, names=notebook)
    assert "Loaded the model that you trained" in capsys.readouterr().out
    notebook["train"] = interrupted
    run_cells(TRAINING.replace("= False", "= True", 1), names=notebook)
    assert SAVED.read_bytes() == good and (notebook["params"]["output_bias"] == weights).all()


def test_an_interrupted_first_run_is_kept_but_not_taken_for_finished(notebook):
    notebook["train"] = interrupted
    run_cells(TRAINING, names=notebook)
    assert load_model("my_model_unfinished.mat").params["output_bias"].any() and my_model() is None


def test_an_interrupted_run_goes_on_to_the_same_weights_and_curve(notebook, capsys):
    cell, steps = TRAINING.replace("epochs=10", "epochs=3, batch_size=1, hidden_size=4"), []

    def counted(step, *arguments, **options):
        def half_done(*batch):
            steps.append(step(*batch))
            if len(steps) == 150:
                raise KeyboardInterrupt
            return steps[-1]

        return train(half_done, *arguments, **options)

    whole = run_cells(cell, names=notebook)["model"]
    SAVED.unlink()
    notebook["train"] = counted
    run_cells(cell, "say_if_unfinished(model)", names=notebook)
    assert "uses your unfinished model" in capsys.readouterr().out and not SAVED.exists()
    resumed = run_cells(cell, "say_if_unfinished(model)", names=notebook)["model"]
    out, err = capsys.readouterr()
    assert "goes on" in err and "unfinished model" not in out and len(steps) <= 350
    assert resumed.history.train_curve == whole.history.train_curve
    assert all((resumed.params[name] == whole.params[name]).all() for name in whole.params)
    assert not list(Path(".unfinished_runs").iterdir())


def test_the_loss_curve_is_there_on_the_next_day(notebook, capsys):
    curve = run_cells(TRAINING, names=notebook).pop("history").valid_curve
    capsys.readouterr()
    notebook["train"] = None
    assert run_cells(TRAINING, names=notebook)["history"].valid_curve == curve
    assert "After 10 epochs the loss is" in capsys.readouterr().out


def test_a_model_that_the_notebook_cannot_use_is_passed_over(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    SAVED.write_bytes(b"cut short")
    assert my_model() is None and "not used" in capsys.readouterr().out
    save_model(SAVED, Model(initial_params(2, 3), ["yes", "no"]))
    assert my_model() is None and "other data" in capsys.readouterr().out


def test_try_out_follows_a_corrected_blank(notebook, capsys):
    run_cells(WRONG, "try_out(hidden_size=2)", names=notebook)
    assert capsys.readouterr().out.endswith("○ This cell waits for logistic (not right yet).\n")
    run_cells(RIGHT, "try_out(hidden_size=2)", names=notebook)
    assert "After epoch 1" in capsys.readouterr().out


def test_try_out_refuses_what_it_cannot_honour(notebook):
    for changes, reason in [
        ({"activation": "tanh"}, "logistic units"),
        ({"direct": True}, "no direct connections"),
        ({"weight_decay": 0.1}, "no setting weight_decay"),
        ({"batch_size": 0}, "batch_size must be a whole number, 1 or more"),
        ({"learning_rate": "0.1"}, "learning_rate must be a number"),
    ]:
        with pytest.raises(KitError, match=reason):
            notebook["try_out"](**changes)
