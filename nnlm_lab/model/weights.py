"""A model's weights: their starting values, and the file that holds them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nnlm_lab.arrays import Params
from nnlm_lab.errors import KitError
from nnlm_lab.files import MODEL_FILE, data_folder
from nnlm_lab.language import _
from nnlm_lab.model.matfile import as_matrix, as_words, read_struct, write_struct
from nnlm_lab.model.settings import ACTIVATIONS, Settings

PARAMETER_NAMES = (
    "word_embedding_weights",
    "embed_to_hid_weights",
    "hid_to_output_weights",
    "hid_bias",
    "output_bias",
)
DIRECT_WEIGHTS = "embed_to_output_weights"
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Model:
    params: Params
    vocab: list[str]
    activation: str = Settings.activation

    def __post_init__(self) -> None:
        if self.activation not in ACTIVATIONS:
            raise KitError(_("The activation must be logistic or tanh, not {name!r}.", name=self.activation))

    @property
    def context_size(self) -> int:
        return len(self.params["embed_to_hid_weights"]) // self.params["word_embedding_weights"].shape[1]


def is_original(params: Params, activation: str) -> bool:
    """Whether this is the original assignment's network: logistic units, and no direct connections."""
    return activation == "logistic" and DIRECT_WEIGHTS not in params


def initial_params(
    vocab_size: int,
    context_size: int,
    embedding_size: int = Settings.embedding_size,
    hidden_size: int = Settings.hidden_size,
    *,
    seed: int = Settings.seed,
    scale: float = Settings.init_scale,
    direct: bool = Settings.direct,
) -> Params:
    """The five arrays before training, in float32: weights drawn from N(0, scale²), and biases of 0.

    `direct` adds a sixth, `embed_to_output_weights` (C·D, V), and leaves the other five the same.
    """
    rng = np.random.default_rng(seed)
    shapes = _shapes(vocab_size, context_size, embedding_size, hidden_size)
    return {
        name: (np.zeros(shape) if name.endswith("bias") else rng.normal(0, scale, shape)).astype(np.float32)
        for name, shape in shapes.items()
        if direct or name != DIRECT_WEIGHTS
    }


def load_model(path: str | Path | None = None) -> Model:
    """Load a model saved by this kit or the Octave original; by default the one that comes with the data."""
    path = Path(path or data_folder() / MODEL_FILE)
    _require_known_format(path)
    fields = read_struct(path, "model", [*PARAMETER_NAMES, "vocab"], [DIRECT_WEIGHTS, "activation"])
    activation = " ".join(as_words(fields.pop("activation", "logistic"), path, "activation")).lower()
    vocab = as_words(fields.pop("vocab"), path)
    params = {name: as_matrix(value, path, name).astype(float) for name, value in fields.items()}
    for name in ("hid_bias", "output_bias"):
        params[name] = params[name].reshape(-1, 1)
    _require_shapes(params, len(vocab), path)
    return Model(params, vocab, activation)


def save_model(path: str | Path, model: Model, **notes: str) -> None:
    """Save as the original does: a struct `model` with the weights, as doubles, and `vocab`.

    Any network but the original's also gets the fields `activation` and `format_version`.
    `notes` are more fields, of text.
    """
    weights = {name: np.asarray(values, dtype=float) for name, values in model.params.items()}
    fields: dict[str, object] = {**weights, "vocab": list(model.vocab), **notes}
    if not is_original(model.params, model.activation):
        fields |= {"activation": model.activation, "format_version": float(FORMAT_VERSION)}
    write_struct(Path(path), "model", fields)


def _require_known_format(path: Path) -> None:
    """Asked before anything else, since a newer format need not have today's fields."""
    for name, version in read_struct(path, "model", [], ["format_version"]).items():
        if (as_matrix(version, path, name) > FORMAT_VERSION).any():
            raise KitError(
                _("{path} was saved by a newer version of the kit. Upgrade the kit to load it.", path=path)
            )


def _shapes(vocab: int, context: int, embedding: int, hidden: int) -> dict[str, tuple[int, int]]:
    shapes = [(vocab, embedding), (context * embedding, hidden), (hidden, vocab), (hidden, 1), (vocab, 1)]
    return {**dict(zip(PARAMETER_NAMES, shapes, strict=True)), DIRECT_WEIGHTS: (context * embedding, vocab)}


def _require_shapes(params: Params, vocab_size: int, path: Path) -> None:
    embedding_size = max(params["word_embedding_weights"].shape[1], 1)
    inputs, hidden_size = params["embed_to_hid_weights"].shape
    expected = _shapes(vocab_size, max(inputs // embedding_size, 1), embedding_size, max(hidden_size, 1))
    for name, values in params.items():
        if values.shape != expected[name]:
            raise KitError(
                _(
                    "{path}: {name} has shape {shape}, but vocab and the other arrays call for {expected}.",
                    path=path,
                    name=name,
                    shape=values.shape,
                    expected=expected[name],
                )
            )
