"""The settings of a training run."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from nnlm_lab.errors import KitError
from nnlm_lab.language import N_, _

ACTIVATIONS = ("logistic", "tanh")
_NOT_WHOLE = N_("{name} must be a whole number, {least} or more, and not {value!r}.")
_NOT_NUMBER = N_("{name} must be a number, {least} or more, and not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults are those of the original assignment."""

    epochs: int = 1
    batch_size: int = 100
    learning_rate: float = 0.1
    momentum: float = 0.9
    embedding_size: int = 50
    hidden_size: int = 200
    init_scale: float = 0.01
    seed: int = 0
    activation: str = "logistic"
    direct: bool = False

    @classmethod
    def with_changes(cls, **changes: Any) -> "Settings":
        """The defaults with these changes, for the network that learners write."""
        known = [field.name for field in fields(cls) if field.name not in ("activation", "direct")]
        if unknown := changes.keys() - {field.name for field in fields(cls)}:
            raise KitError(
                _(
                    "There is no setting {name}. There are: {known}.",
                    name=min(unknown),
                    known=", ".join(known),
                )
            )
        (settings := cls(**changes)).require_original()
        return settings

    def require_original(self) -> None:
        """Refuse what the network that learners write could not honour."""
        if type(self) is not Settings or self.activation != "logistic" or self.direct:
            raise KitError(
                _(
                    "This network has logistic units and no direct connections, and trains with momentum. "
                    "For the others, see from_scratch's notebook 6, or `nnlm train --help`."
                )
            )
        least = {"epochs": 1, "batch_size": 1, "embedding_size": 1, "hidden_size": 1, "seed": 0}
        for name in (*least, "learning_rate", "momentum", "init_scale"):
            kind, problem = (Integral, _NOT_WHOLE) if name in least else (Real, _NOT_NUMBER)
            if not (isinstance(value := getattr(self, name), kind) and float(value) >= least.get(name, 0)):
                raise KitError(_(problem, name=name, least=least.get(name, 0), value=value))


@dataclass(frozen=True, kw_only=True)
class ModernSettings(Settings):
    """Asks for the modern recipe of `nnlm_lab.model.adamw`. Its defaults were tuned on the original data."""

    batch_size: int = 512
    learning_rate: float = 0.01
    weight_decay: float = 0.1
    init_scale: float = 0.1
    # Near 0 a tanh unit is almost linear, and a layer of such units is slow to learn how words combine.
    init_hid_bias: float = -3.0
