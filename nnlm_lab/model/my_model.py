"""The model that a learner trained, kept from one day to the next."""

from dataclasses import dataclass, field
from pathlib import Path

from nnlm_lab.display import show
from nnlm_lab.errors import KitError
from nnlm_lab.language import _
from nnlm_lab.model.data import load_data
from nnlm_lab.model.history import History
from nnlm_lab.model.matfile import as_words, read_struct
from nnlm_lab.model.weights import Model, is_original, load_model, save_model

FINISHED, UNFINISHED = Path("my_model.mat"), Path("my_model_unfinished.mat")


@dataclass(frozen=True, eq=False)
class TrainedModel(Model):
    """`history` is empty if the model was saved without one."""

    history: History = field(default_factory=History)


def my_model() -> TrainedModel | None:
    """Your saved model, or None if there is none that the notebooks can use."""
    if not FINISHED.exists():
        if UNFINISHED.exists():
            show(_("○ Your last training run did not finish, so you have no model of your own yet."))
        return None
    try:
        model, data = load_model(FINISHED), load_data()
    except KitError as error:
        show(_("○ Your saved model is not used. {reason}", reason=error))
        return None
    same_data = (model.vocab, model.context_size) == (data.vocab, data.context_size)
    if not (same_data and is_original(model.params, model.activation)):
        show(_("○ {file} is not used: it is for other data, or another kind of network.", file=FINISHED))
        return None
    show(_("Loaded the model that you trained, from {file}.", file=FINISHED))
    return TrainedModel(model.params, model.vocab, history=_saved_history())


def keep_model(model: Model, history: History) -> TrainedModel:
    """Save a run's model, and return the one to go on with. An unfinished run replaces no finished one."""
    trained = TrainedModel(model.params, model.vocab, model.activation, history)
    if history.interrupted or history.diverged:
        save_model(UNFINISHED, model)
        show(
            _(
                "○ This run did not finish, so it is saved as {file}, and not as {finished}.",
                file=UNFINISHED,
                finished=FINISHED,
            )
        )
        return (my_model() if FINISHED.exists() else None) or trained
    save_model(FINISHED, model, history=history.as_json())
    show(_("Saved as {file}.", file=FINISHED))
    return trained


def say_if_unfinished(model: Model | None) -> None:
    """For a cell whose text describes a trained network."""
    if isinstance(model, TrainedModel) and (model.history.interrupted or model.history.diverged):
        show(
            _(
                "○ This cell uses your unfinished model, so its results may differ from the text. "
                "Run the training cell again to finish it."
            )
        )


def _saved_history() -> History:
    try:
        [text] = as_words(read_struct(FINISHED, "model", ["history"])["history"], FINISHED)
        return History.from_json(text)
    except (KitError, ValueError, LookupError, TypeError):
        return History()
