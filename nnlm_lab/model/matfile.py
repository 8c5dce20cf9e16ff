"""Reading and writing the MATLAB structs that hold data and models."""

import io
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # It loads its parts on first use.

from nnlm_lab.arrays import Array
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically
from nnlm_lab.language import N_, _
from nnlm_lab.model.mat_unicode import widen_text

MAX_FILE_BYTES = 2 * 2**30
_MAKER = b"MATLAB 5.0 MAT-file, written by the NNLM course kit "
_TEXT_BYTES = 116  # A file opens with this much free text.
_HEADER_BYTES = 128
_COMPRESSED = 15
_BYTE_ORDERS = {b"IM": "utf-16-le", b"MI": "utf-16-be"}
_OTHER_KIND = {
    "data": N_("{path} holds a data set, where a model is needed."),
    "model": N_("{path} holds a model, where a data set is needed."),
}
_RESAVE = N_("Load it in Octave or MATLAB and save it again with -v7: save('-v7', 'FILE.mat', '{struct}')")
_FETCH_AGAIN = N_("Copy or download it again, or re-save it with -v7.")
_OTHER_FORMATS = {
    rb"MATLAB 7\.3": [N_("{path} is in MATLAB's v7.3 (HDF5) format, which SciPy cannot read."), _RESAVE],
    rb"\x89HDF": [N_("{path} is in HDF5 format, which SciPy cannot read."), _RESAVE],
    rb"(\xef\xbb\xbf)?# (Created|name:)": [
        N_("{path} is in Octave's text format, which SciPy cannot read."),
        _RESAVE,
    ],
    rb"Octave-1-": [N_("{path} is in Octave's binary format, which SciPy cannot read."), _RESAVE],
    rb"\x1f\x8b": [
        N_("{path} is compressed with gzip (Octave's -zip format), which SciPy cannot read."),
        _RESAVE,
    ],
    rb"PK\x03\x04": [N_("{path} is a zip archive. Unpack it and use the .mat file inside.")],
    rb"(\xef\xbb\xbf)?\s*<": [
        N_("{path} is a web page (HTML), not a .mat file. Download the raw file, not its page.")
    ],
    rb"version https://git-lfs": [
        N_("{path} is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`.")
    ],
    rb"\Z": [N_("{path} is empty."), _FETCH_AGAIN],
}


def _refusal(*sentences: str, **fields: object) -> KitError:
    return KitError(" ".join(_(sentence, **fields) for sentence in sentences))


def read_struct(
    path: Path, struct: str, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Any]:
    """Read fields from a struct, whatever its name, or from variables saved without one."""
    variables = _load(path, struct)
    spelling = {name.lower(): name for name in [*required, *optional]}
    found = max(_namespaces(variables), key=lambda fields: sum(name.lower() in spelling for name in fields))
    fields = {spelling[name.lower()]: value for name, value in found.items() if name.lower() in spelling}
    if missing := [name for name in required if name not in fields]:
        if struct not in variables and (other := variables.keys() & _OTHER_KIND.keys()) and len(missing) > 2:
            raise _refusal(_OTHER_KIND[other.pop()], path=path)
        if _is_struct(variables.get(struct)) and variables[struct].size > 1:
            raise KitError(
                _(
                    "{path}: {struct} is an array of structs, as struct(..., 'vocab', vocab) makes. "
                    "Write struct(..., 'vocab', {{vocab}}) and save again with -v7.",
                    path=path,
                    struct=struct,
                )
            )
        raise KitError(
            _(
                "{path} is missing {missing} (it holds {found}). "
                "Save a struct `{struct}` with the fields {required}, using -v7.",
                path=path,
                struct=struct,
                missing=", ".join(missing),
                found=", ".join(found) or _("nothing"),
                required=", ".join(required),
            )
        )
    return fields


def write_struct(path: Path, struct: str, fields: dict[str, Any]) -> None:
    """Write a struct that Octave and MATLAB can load. A list of words becomes a (1, V) cell."""
    cells = {
        name: np.array([value], dtype=object) if isinstance(value, list) else value
        for name, value in fields.items()
    }
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, {struct: cells})
    saved = buffer.getbuffer()
    packed = zlib.compress(widen_text(saved[_HEADER_BYTES:]))
    # SciPy's header holds the time, which would give equal contents different checksums.
    header = _MAKER.ljust(_TEXT_BYTES) + saved[_TEXT_BYTES:_HEADER_BYTES]
    write_atomically(path, header + np.array([_COMPRESSED, len(packed)], np.uint32).tobytes() + packed)


def write_label(path: Path, label: str) -> None:
    """Put a short label in the file's free text, where it disturbs no reader."""
    text = (_MAKER + label.encode()).ljust(_TEXT_BYTES)
    write_atomically(path, text + path.read_bytes()[_TEXT_BYTES:])


def read_label(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(_TEXT_BYTES).removeprefix(_MAKER).decode(errors="replace").strip()


def as_matrix(value: Any, path: Path, name: str) -> Array:
    """A field as a 2-D array of finite numbers."""
    matrix = value.toarray() if scipy.sparse.issparse(value) else np.asarray(value)
    if matrix.dtype.kind not in "iuf" or matrix.ndim != 2:
        raise KitError(_("{path}: {name} must be a 2-D array of real numbers.", path=path, name=name))
    if not np.isfinite(matrix).all():
        raise KitError(_("{path}: {name} holds NaN or infinity.", path=path, name=name))
    return matrix


def as_words(value: Any, path: Path, name: str = "vocab") -> list[str]:
    """A field as distinct words, from a cell of strings in any orientation or a padded character matrix."""
    words = []
    for entry in np.asarray(value).ravel(order="F"):
        if isinstance(entry, str):
            if "\ufffd" in entry and np.size(value) > 1:
                raise KitError(
                    _(
                        "{path}: {name} is a character matrix with letters outside ASCII, "
                        "which SciPy garbles. Convert it with cellstr({name}) and save again with -v7.",
                        path=path,
                        name=name,
                    )
                )
            words.append(entry.strip(" \0"))
        elif isinstance(entry, np.ndarray) and entry.dtype.kind in "UO":
            words += as_words(entry, path, name) or [""]
        else:
            raise KitError(
                _(
                    "{path}: {name} must hold text, as a cell of strings or a character matrix. "
                    "In MATLAB, convert it with cellstr({name}) and save with -v7.",
                    path=path,
                    name=name,
                )
            )
    if repeated := [word for word, count in Counter(words).items() if count > 1]:
        raise KitError(
            _("{path}: {name} holds {word!r} more than once.", path=path, name=name, word=repeated[0])
        )
    return words


def _is_struct(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.names is not None


def _namespaces(fields: dict[str, Any], depth: int = 2) -> Iterator[dict[str, Any]]:
    """The structs among `fields`, and `fields` itself. Saving `x = load(file)` nests one in another."""
    for value in fields.values():
        if depth and _is_struct(value) and value.size == 1:
            yield from _namespaces({name: value.flat[0][name] for name in value.dtype.names}, depth - 1)
    yield fields


def _load(path: Path, struct: str) -> dict[str, Any]:
    if not path.is_file():
        problem = (
            N_("{path} is a folder, not a .mat file.") if path.is_dir() else N_("{path} does not exist.")
        )
        raise _refusal(problem, path=path)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise KitError(
            _("{path} is larger than the limit of {size} GB.", path=path, size=MAX_FILE_BYTES // 2**30)
        )
    with path.open("rb") as file:
        start = file.read(_HEADER_BYTES)
    for pattern, sentences in _OTHER_FORMATS.items():
        if re.match(pattern, start):
            raise _refusal(*sentences, path=path, struct=struct)
    cut_short = _refusal(N_("{path} is truncated or damaged."), _FETCH_AGAIN, path=path)
    is_mat = b"MATLAB".startswith(start[:6])
    if is_mat and path.stat().st_size <= _HEADER_BYTES:
        raise cut_short
    # MATLAB stores text as 16-bit numbers, of which SciPy would keep only the low bytes.
    options = {"uint16_codec": _BYTE_ORDERS[start[-2:]]} if start[-2:] in _BYTE_ORDERS else {}
    try:
        with warnings.catch_warnings(action="ignore"):
            variables = scipy.io.loadmat(path, appendmat=False, **options)
    except MemoryError:
        raise
    except Exception as error:  # SciPy raises a dozen kinds, depending on where the bytes stop making sense.
        if "buffer is too small" in str(error) and isinstance(error, TypeError):
            raise KitError(
                _(
                    "{path} is damaged, or holds a word that SciPy cannot decode, such as an emoji "
                    "saved by Octave. Respell that word and save again with -v7.",
                    path=path,
                )
            ) from error
        if is_mat:
            raise cut_short from error
        if path.suffix.lower() in (".txt", ".text", ".md"):
            raise KitError(
                _("{path} is text, not a .mat file. `nnlm data build` makes data from text.", path=path)
            ) from error
        raise _refusal(N_("{path} is not a .mat file."), _RESAVE, path=path, struct=struct) from error
    return {name: value for name, value in variables.items() if not name.startswith("__")}
