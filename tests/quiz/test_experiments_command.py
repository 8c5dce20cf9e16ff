import json
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from nnlm_course.experiments import recording
from nnlm_course.experiments.recording import record_is_stale
from nnlm_lab.files import kit_path, sha256
from nnlm_lab.model.data import Dataset, load_data, save_data
from nnlm_lab.model.settings import Settings
from nnlm_lab.quiz import grid
from nnlm_lab.quiz.experiment_log import load_record, read_records
from nnlm_ref import train_model

pytestmark = pytest.mark.slow


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def no_training(monkeypatch, toy_course):
    """For the tests of where a record goes: each run's result is the same cheap one."""

    def run_all(runs, data, workers):
        table = np.random.default_rng(0).normal(size=(len(data.vocab), 50))
        for path in runs:
            curves = {"train_curve": [[1, 2.0]], "valid_curve": [[1, 2.0]]}
            np.savez(path, train=[2.0], valid=[2.0], table=table, cpu_seconds=0, **curves)

    monkeypatch.setattr(recording, "run_all", run_all)
    monkeypatch.setattr("nnlm_lab.plots.experiments.overview", lambda record: None)
    monkeypatch.setattr("nnlm_lab.plots.style.png", lambda figure: b"")


def test_a_shorter_run_is_the_start_of_the_recorded_one(toy_course):
    data_file, record = toy_course / "data" / "data.mat", load_record(toy_course / "data")
    history = train_model(load_data(data_file), Settings(epochs=5), quiet=True).history
    assert record.loss("defaults", "training", 5) == pytest.approx(history.epoch_train[-1], abs=1e-3)
    assert record.loss("defaults", "validation", 5) == pytest.approx(history.epoch_valid[-1], abs=1e-3)
    assert {run.data_sha256 for run in record.runs} == {sha256(data_file)}
    assert [run.settings["seed"] for run in record.seeds("defaults")] == [0, 1, 2]


def test_an_interrupted_grid_goes_on_to_the_same_record(nnlm, toy_course, here):
    (here / "data").mkdir()
    shutil.copy(toy_course / "data" / "data.mat", here / "data")
    command = [sys.executable, "-m", "nnlm_course", "experiments", "--jobs", "1"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        while not (finished := list(here.glob("data/.experiments-*/*.npz"))):
            assert process.poll() is None, process.communicate()
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        out, err = (
            process.communicate()
        )  # Returns only when the worker, which shares the pipes, has ended too.
    assert process.returncode == 130 and "Finished runs are kept" in out and "Traceback" not in err
    assert not (here / "data" / "experiments.json").exists()

    with np.load(finished[0]) as result:
        marked = {**result, "cpu_seconds": 999}
    np.savez(finished[0], **marked)
    finished[0].with_name("0.npz").write_bytes(b"PK cut off by a power failure")
    resumed = nnlm("experiments", "--jobs", 1)

    record, whole = load_record(here / "data"), load_record(toy_course / "data")
    assert resumed.code == 0 and "Resuming after" in resumed.err and "100%" in resumed.err
    assert [run.cpu_seconds for run in record.runs].count(999) == 1
    assert [(run.losses, run.geometry) for run in record.runs] == [(r.losses, r.geometry) for r in whole.runs]
    assert {path.name for path in (here / "data").iterdir()} == {"data.mat", "experiments.json"}
    (picture,) = here.glob("*.png")
    assert picture.read_bytes().startswith(b"\x89PNG") and str(picture) in resumed.out


@pytest.mark.usefixtures("no_training")
def test_other_data_is_recorded_here_beside_the_records_of_others(nnlm, toy_course, here):
    shutil.copy(kit_path("data") / "experiments.json", here)
    before = read_records(here / "experiments.json")
    other = shutil.copy(toy_course / "data" / "data.mat", here / "mine.mat")
    assert "Recorded in" in nnlm("experiments", "--data", other).out
    after = read_records(here / "experiments.json")
    assert after.pop(sha256(other)).vocab_size == 16 and after == before
    assert "Already recorded" in nnlm("experiments", "--data", other).out
    assert "Recorded in" in nnlm("experiments", "--data", other, "--again").out


@pytest.mark.usefixtures("no_training")
def test_an_installed_kit_is_never_written_to(nnlm, toy_course, here, monkeypatch):
    installed = here / "site-packages" / "nnlm_kit" / "data"
    installed.mkdir(parents=True)
    shutil.copy(toy_course / "data" / "data.mat", installed)
    monkeypatch.setattr("nnlm_lab.files.__file__", str(here / "site-packages" / "nnlm_lab" / "files.py"))
    assert nnlm("experiments").code == 0
    assert [path.name for path in installed.iterdir()] == ["data.mat"]
    assert list(read_records(here / "experiments.json")) == [sha256(installed / "data.mat")]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "damaged"),
        ("[1, 2]", "damaged"),
        ('{"version": 1, "records": {"a": {"inputs": "", "vocab_size": 1, "runs": []}}}', "damaged"),
        ('{"version": 2}', "newer version"),
    ],
)
def test_a_file_that_is_no_record_is_kept_and_named(nnlm, toy_course, here, content, said):
    (here / "experiments.json").write_text(content, encoding="utf-8")
    other = shutil.copy(toy_course / "data" / "data.mat", here / "mine.mat")
    result = nnlm("experiments", "--data", other, "--again")
    assert result.code == 1 and said in result.err and "experiments.json" in result.err
    assert (here / "experiments.json").read_text(encoding="utf-8") == content


@pytest.mark.parametrize(("cases", "words", "said"), [(99, 10, "one batch"), (200, 5, "6 different words")])
def test_too_little_data_is_refused(nnlm, here, cases, words, said):
    ngrams = 1 + np.arange(4 * cases).reshape(4, cases) % words
    save_data("small.mat", Dataset(ngrams, ngrams, ngrams, list("abcdefghij")))
    result = nnlm("experiments", "--data", "small.mat")
    assert result.code == 1 and said in result.err
    assert [path.name for path in here.iterdir()] == ["small.mat"]


def test_a_record_is_stale_when_its_data_or_the_grid_changes(toy_course, tmp_path, monkeypatch):
    folder = shutil.copytree(toy_course / "data", tmp_path / "data")
    assert not record_is_stale(folder) and not record_is_stale(kit_path("data"))
    with monkeypatch.context() as patch:
        patch.setitem(grid.GRID, "rate 10", Settings(epochs=10, learning_rate=11))
        assert record_is_stale(folder)
    shutil.copy(kit_path("data") / "data.mat", folder)
    assert record_is_stale(folder)


def test_a_record_saved_again_on_windows_is_the_same(toy_course, tmp_path):
    folder = shutil.copytree(toy_course / "data", tmp_path / "data")
    text = json.dumps(json.loads((folder / "experiments.json").read_bytes()), indent=4, sort_keys=True)
    (folder / "experiments.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_record(folder) == load_record(toy_course / "data")
    neighbours = load_record(folder).geometries[0].neighbours
    assert list(neighbours) == list(load_record(toy_course / "data").geometries[0].neighbours)
