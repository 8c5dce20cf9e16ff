"""experiments.json: the recorded runs of each data set, keyed by the SHA-256 of its data.mat."""

import functools
import json
import math
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from nnlm_lab.errors import KitError
from nnlm_lab.files import DATA_FILE, data_folder, sha256, write_atomically
from nnlm_lab.language import _
from nnlm_lab.quiz.grid import DEFAULTS, GRID, REPEATED, ZERO

RECORD_FILE = "experiments.json"
FORMAT_VERSION = 1

Split = Literal["training", "validation"]
SPLITS: tuple[Split, Split] = ("training", "validation")
Curve = list[tuple[float, float]]


@dataclass(frozen=True)
class Pair:
    """Two words: how often each is in a training context, how far each moved, and how far apart they end."""

    words: list[str]
    counts: list[int]
    moved: list[float]
    start_distance: float
    distance: float


@dataclass(frozen=True)
class Geometry:
    """What training did to the embedding table. "Typical" is the median over the commonest words.

    A likeness is the share of common words that are less like a word, by one measure, than its partner is,
    so chance gives 0.5. `twins_likeness` is that of the twins; `neighbour_likeness` is the mean for common
    words and their nearest common neighbours. `travel` is (count, distance moved) for a sample of words.
    """

    common_words: int
    typical_distance: float
    typical_move: float
    probe: str
    neighbours: dict[str, float]
    rare: Pair
    twins: Pair
    twins_likeness: dict[str, float]
    neighbour_likeness: dict[str, float]
    travel: list[tuple[int, float]]


@dataclass(frozen=True)
class RecordedRun:
    """`losses` are per epoch (or, with no epochs, that of the start), and None once not finite."""

    name: str
    settings: dict[str, float]
    data_sha256: str
    cpu_seconds: float
    losses: dict[Split, list[float | None]]
    curves: dict[Split, Curve]
    geometry: Geometry | None

    def loss(self, split: Split, epoch: int) -> float:
        """The loss after so many epochs; infinite if the run had overflowed by then."""
        losses, index = self.losses[split], max(epoch - 1, 0)
        loss = losses[index] if index < len(losses) else None
        return math.inf if loss is None else float(loss)


@dataclass(frozen=True)
class ExperimentLog:
    """All the runs on one data set. `inputs` is a hash of the data and the settings that made them."""

    inputs: str
    vocab_size: int
    runs: list[RecordedRun]

    def seeds(self, name: str) -> list[RecordedRun]:
        """The runs of one setting. The first is from the default seed."""
        return [run for run in self.runs if run.name == name]

    def loss(self, name: str, split: Split, epoch: int) -> float:
        return self.seeds(name)[0].loss(split, epoch)

    def noise(self, split: Split, epoch: int) -> float:
        return noise([run.loss(split, epoch) for run in self.seeds(name)] for name in REPEATED)

    @property
    def guessing(self) -> float:
        """The loss of the zero network, which finds all words equally likely."""
        return self.loss(ZERO, "validation", 0)

    @property
    def geometries(self) -> list[Geometry]:
        """The tables of the default network, one per seed."""
        return [run.geometry for run in self.seeds(DEFAULTS) if run.geometry]


def noise(repeats: Iterable[list[float]]) -> float:
    """Twice the widest gap between seeds of one measurement: each of two values may be off by that gap."""
    return 2 * max((max(values) - min(values) for values in repeats if max(values) < math.inf), default=0)


def load_record(folder: Path | None = None) -> ExperimentLog:
    """The record of the data.mat in a data folder; by default the one in use."""
    folder = (folder or data_folder()).resolve()
    data_file, record_file = folder / DATA_FILE, folder / RECORD_FILE
    if not data_file.is_file():
        raise KitError(_("There is no {path}, so the quiz has no data to ask about.", path=data_file))
    if record_file.is_file() and (record := _lookup(_stamped(data_file), _stamped(record_file))):
        return record
    raise KitError(
        _(
            "The experiments have not been recorded for this data yet. To record them, you or your "
            "instructor must run:\n"
            'nnlm experiments --data "{path}"',
            path=data_file,
        )
    )


def read_records(path: Path) -> dict[str, ExperimentLog]:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > FORMAT_VERSION:
            raise KitError(
                _("{path} was written by a newer version of the kit. Upgrade the kit to use it.", path=path)
            )
        return {checksum: _as_record(fields) for checksum, fields in stored["records"].items()}
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise KitError(
            _(
                "{path} is damaged, or is not a record of experiments. Move it away and run: nnlm "
                "experiments",
                path=path,
            )
        ) from None


def write_records(path: Path, records: dict[str, ExperimentLog]) -> None:
    stored = {"version": FORMAT_VERSION, "records": {key: asdict(record) for key, record in records.items()}}
    text = json.dumps(stored, indent=1, ensure_ascii=False, allow_nan=False)
    write_atomically(path, re.sub(r"\n *(?=[-\d\[\]n])", "", text) + "\n")  # A list of numbers is one line.


def _stamped(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path, status.st_mtime_ns, status.st_size


@functools.lru_cache(maxsize=4)  # Grading asks for the record once per question and student.
def _lookup(data_file: tuple[Path, int, int], record_file: tuple[Path, int, int]) -> ExperimentLog | None:
    return read_records(record_file[0]).get(sha256(data_file[0]))


def _as_record(fields: dict[str, Any]) -> ExperimentLog:
    runs = [RecordedRun(**{**run, "geometry": _as_geometry(run["geometry"])}) for run in fields["runs"]]
    record = ExperimentLog(**{**fields, "runs": runs})
    if not record.geometries or not GRID.keys() <= {run.name for run in runs}:
        raise ValueError("runs are missing")
    if any(math.isnan(run.loss(split, epoch)) for run in runs for split in SPLITS for epoch in (1, 5, 10)):
        raise ValueError("a loss is not a number")
    return record


def _as_geometry(fields: dict[str, Any] | None) -> Geometry | None:
    if fields is None:
        return None
    pairs = {name: Pair(**fields[name]) for name in ("rare", "twins")}
    neighbours = dict(sorted(fields["neighbours"].items(), key=lambda item: (item[1], item[0])))
    return Geometry(**{**fields, **pairs, "neighbours": neighbours})
