"""The student's side of the kit. `__all__` is what is public."""

import importlib
import shutil
import sys
from pathlib import Path
from typing import Any

# Imported on first use, so that checking an answer never waits for SciPy or Matplotlib.
_HOMES = {
    "AdamW": "model.adamw",
    "BestEpoch": "model.adamw",
    "Checkpoint": "model.history",
    "KneserNey": "model.baselines",
    "Model": "model.weights",
    "ModernSettings": "model.settings",
    "Settings": "model.settings",
    "ShuffledBatches": "model.adamw",
    "borrow": "student.solutions",
    "check": "student.check",
    "compare_models": "model.comparison",
    "context_ids": "model.vocabulary",
    "data_path": "model.data",
    "earlier_answers": "student.earlier",
    "example": "student.example",
    "example_contexts": "model.vocabulary",
    "example_words": "model.vocabulary",
    "hand_in": "student.hand_in",
    "hint": "student.check",
    "initial_params": "model.weights",
    "keep_model": "model.my_model",
    "load_data": "model.data",
    "load_model": "model.weights",
    "mean_loss": "model.training",
    "my_functions": "student.examples",
    "my_model": "model.my_model",
    "progress": "student.progress",
    "ready": "student.examples",
    "save_model": "model.weights",
    "say_if_unfinished": "model.my_model",
    "solution": "student.solutions",
    "tiny_network": "model.tiny",
    "train": "model.training",
    "training_progress": "model.training_bar",
    "update": "student.update",
}
__all__ = list(_HOMES)
INCOMING = ".incoming"


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nnlm_lab' has no attribute {name!r}")
    return getattr(importlib.import_module(f"nnlm_lab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def finish_update(package: Path) -> None:
    """Move into place what an update left in INCOMING. Until then, no module of ours is safe to import."""
    if (incoming := package / INCOMING).is_dir():
        for path in sorted(filter(Path.is_file, incoming.rglob("*"))):
            (target := package / path.relative_to(incoming)).parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
        shutil.rmtree(incoming)


def _on_name_error(*arguments: Any, **options: Any) -> None:
    importlib.import_module("nnlm_lab.student.not_run").on_name_error(*arguments, **options)


finish_update(Path(__file__).parent)
_shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
if hasattr(_shell, "kernel"):
    _shell.set_custom_exc((NameError,), _on_name_error)
