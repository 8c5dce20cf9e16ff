"""Running the quiz's experiments on a data set, and saving their results in experiments.json."""

import hashlib
import json
import math
import shutil
from pathlib import Path

import numpy as np
from joblib import cpu_count

from nnlm_course.experiments.geometry import WordStudy
from nnlm_course.experiments.running import Result, read_result, run_all
from nnlm_lab.arrays import Array
from nnlm_lab.errors import KitError
from nnlm_lab.files import DATA_FILE, sha256
from nnlm_lab.model.data import Dataset, load_data
from nnlm_lab.model.settings import Settings
from nnlm_lab.model.weights import initial_params
from nnlm_lab.quiz.experiment_log import (
    RECORD_FILE,
    Curve,
    ExperimentLog,
    RecordedRun,
    read_records,
    write_records,
)
from nnlm_lab.quiz.grid import DEFAULTS, planned_runs

# Raise this when a change to training or to a measurement changes the results. All records are then stale.
METHOD = 1
CURVE_POINTS = 200
# Named one by one, so that a setting added to the kit leaves the records that users hold valid.
_SETTINGS = "epochs batch_size learning_rate momentum embedding_size hidden_size init_scale seed".split()  # noqa: SIM905


def record_is_stale(folder: Path) -> bool:
    """Whether a data folder lacks a record made from its data.mat with today's experiments."""
    return current_record(folder / DATA_FILE, folder) is None


def rebuild_record(folder: Path) -> None:
    """Record the experiments on a data folder's data.mat, and drop the records of any other data."""
    record = record_experiments(folder / DATA_FILE, folder)
    write_records(folder / RECORD_FILE, {record.runs[0].data_sha256: record})


def current_record(data_file: Path, folder: Path) -> ExperimentLog | None:
    """The folder's record of the experiments on `data_file`, or None if it is missing or out of date."""
    checksum = sha256(data_file)
    record = _records_in(folder).get(checksum)
    return record if record and record.inputs == _inputs_hash(checksum) else None


def record_experiments(data_file: Path, folder: Path, jobs: int | None = None) -> ExperimentLog:
    """Run the experiments that an earlier call did not finish, and add their record to `folder`."""
    data, checksum = load_data(data_file), sha256(data_file)
    if data.train.shape[1] < Settings.batch_size:
        raise KitError(
            f"the experiments need at least one batch of {Settings.batch_size} training cases, "
            f"and {data_file} has {data.train.shape[1]}."
        )
    # Both may raise an error, which should come before the long training.
    study, _ = WordStudy(data), _records_in(folder)
    inputs = _inputs_hash(checksum)
    unfinished = folder / f".experiments-{inputs[:12]}"
    unfinished.mkdir(parents=True, exist_ok=True)
    plan = {unfinished / f"{index}.npz": run for index, run in enumerate(planned_runs())}
    run_all({path: settings for path, (_, settings) in plan.items()}, data, jobs or cpu_count())
    results = [read_result(path) for path in plan]
    if None in results:
        raise KitError(f"{unfinished} changed during the runs. Run the command again.")
    runs = [
        _recorded_run(name, settings, result, data, checksum, study)
        for (name, settings), result in zip(plan.values(), filter(None, results), strict=True)
    ]
    record = ExperimentLog(inputs, len(data.vocab), runs)
    write_records(folder / RECORD_FILE, {**_records_in(folder), checksum: record})
    shutil.rmtree(unfinished)
    return record


def _records_in(folder: Path) -> dict[str, ExperimentLog]:
    return read_records(folder / RECORD_FILE) if (folder / RECORD_FILE).exists() else {}


def _as_fields(settings: Settings) -> dict[str, float]:
    return {name: getattr(settings, name) for name in _SETTINGS}


def _inputs_hash(checksum: str) -> str:
    inputs = [METHOD, checksum, [[name, _as_fields(settings)] for name, settings in planned_runs()]]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


def _recorded_run(
    name: str, settings: Settings, result: Result, data: Dataset, checksum: str, study: WordStudy
) -> RecordedRun:
    geometry, repeat = None, settings.seed != Settings.seed
    if name == DEFAULTS:
        if not np.isfinite([*result["train"], *result["valid"]]).all():
            raise KitError("training at the default settings overflows on this data, so it can have no quiz.")
        start = initial_params(len(data.vocab), data.context_size, seed=settings.seed)
        geometry = study.measure(start["word_embedding_weights"], result["table"])
    return RecordedRun(
        name=name,
        settings=_as_fields(settings),
        data_sha256=checksum,
        cpu_seconds=round(float(result["cpu_seconds"]), 1),
        losses={"training": _rounded(result["train"]), "validation": _rounded(result["valid"])},
        curves={}
        if repeat
        else {"training": _thinned(result["train_curve"]), "validation": _thinned(result["valid_curve"])},
        geometry=geometry,
    )


def _rounded(losses: Array) -> list[float | None]:
    return [round(loss, 4) if math.isfinite(loss) else None for loss in losses.tolist()]


def _thinned(curve: Array) -> Curve:
    """At most CURVE_POINTS points, each the mean of a stretch of the curve."""
    points = curve[np.isfinite(curve[:, 1])]
    stride = max(math.ceil(len(points) / CURVE_POINTS), 1)
    stretches = (points[start : start + stride] for start in range(0, len(points), stride))
    return [(round(float(part[-1, 0]), 3), round(float(part[:, 1].mean()), 3)) for part in stretches]
