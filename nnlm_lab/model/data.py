"""The data set: n-grams of word ids and their vocabulary, in the format of the original data.mat."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy  # It loads its parts on first use.

from nnlm_lab.arrays import Array
from nnlm_lab.errors import KitError
from nnlm_lab.files import DATA_FILE, data_folder
from nnlm_lab.language import _
from nnlm_lab.model.matfile import as_matrix, as_words, read_struct, write_struct

_SPLITS = ("trainData", "validData", "testData")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Three (C+1, N) arrays with one n-gram per column. Ids are 1-based, as in the file."""

    train: Array
    valid: Array
    test: Array
    vocab: list[str]

    @property
    def context_size(self) -> int:
        return len(self.train) - 1


def data_path() -> Path:
    """The data.mat in use in this folder."""
    return data_folder() / DATA_FILE


def load_data(path: str | Path | None = None) -> Dataset:
    """Load a data.mat; by default the one in use in this folder."""
    path = Path(path or data_path())
    fields = read_struct(path, "data", [*_SPLITS, "vocab"])
    vocab = as_words(fields["vocab"], path)
    splits = {name: as_matrix(fields[name], path, name) for name in _SPLITS}
    for name, ngrams in splits.items():
        _require_ids(ngrams, len(vocab), f"{path}: {name}")
    train, valid, test = (ngrams.astype(np.int32, copy=False) for ngrams in _as_columns(splits, path))
    return Dataset(train, valid, test, vocab)


def save_data(path: str | Path, data: Dataset) -> None:
    splits = zip(_SPLITS, (data.train, data.valid, data.test), strict=True)
    fields = {name: ngrams.astype(np.int32, copy=False) for name, ngrams in splits}
    write_struct(Path(path), "data", {**fields, "vocab": list(data.vocab)})


def has_original_layout(path: Path, data: Dataset) -> bool:
    """Whether SciPy alone finds `data` in the file as in the original, and not in a re-saved form."""
    try:
        struct = scipy.io.loadmat(path, appendmat=False)["data"][0, 0]
        return [cell.item() for cell in struct["vocab"][0]] == data.vocab and all(
            struct[name].dtype == np.int32 and np.array_equal(struct[name], ngrams)
            for name, ngrams in zip(_SPLITS, (data.train, data.valid, data.test), strict=True)
        )
    except (LookupError, ValueError, TypeError, AttributeError):
        return False


def _require_ids(ngrams: Array, vocab_size: int, where: str) -> None:
    if ngrams.size == 0:
        raise KitError(_("{place} is empty.", place=where))
    if ngrams.dtype.kind == "f" and (fractions := ngrams[ngrams % 1 != 0]).size:
        raise KitError(
            _("{place} holds {value:g}, but word ids are whole numbers.", place=where, value=fractions[0])
        )
    for extreme in (int(ngrams.min()), int(ngrams.max())):
        if not 1 <= extreme <= vocab_size:
            advice = (
                _("If your ids start at 0, add 1 to them and save again with -v7.")
                if extreme == 0
                else _("Fix the ids or vocab and save again with -v7.")
            )
            problem = _(
                "{place} holds the word id {id}, which is out of range: ids run from 1 to "
                "{size}, the length of vocab.",
                place=where,
                id=extreme,
                size=vocab_size,
            )
            raise KitError(f"{problem} {advice}")


def _as_columns(splits: dict[str, Array], path: Path) -> list[Array]:
    """Turn splits saved with one case per row. The n-gram's length is the side that all of them share."""
    shared = set.intersection(*(set(ngrams.shape) for ngrams in splits.values()))
    if not shared or shared == {1}:
        shapes = ", ".join(
            _("{name} is {shape}", name=name, shape=ngrams.shape) for name, ngrams in splits.items()
        )
        raise KitError(
            _(
                "{path}: the splits must hold n-grams of one length, at least 2, but {shapes}.",
                path=path,
                shapes=shapes,
            )
        )
    length = min(shared - {1})
    by_rows = any(len(ngrams) != length for ngrams in splits.values())
    return [ngrams.T if by_rows and ngrams.shape[1] == length else ngrams for ngrams in splits.values()]
