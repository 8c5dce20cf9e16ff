"""Recording what the right functions return in the notebooks' examples, on one folder's data."""

import ast
import hashlib
import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_lab.assignment import ANSWER_SUFFIX, assignments_in
from nnlm_lab.files import DATA_FILE, MODEL_FILE, sha256
from nnlm_lab.model.data import load_data
from nnlm_lab.model.weights import load_model
from nnlm_lab.student.stored_results import results_label, write_results
from nnlm_lab.syntax import as_python, statements

_EXAMPLE = "with my_functions():"


def examples_are_stale(folder: Path, masters: Path) -> bool:
    return results_label(folder) != _label(folder, masters)


def record_examples(folder: Path, masters: Path) -> None:
    """Run the examples of the assignments in `masters` on the data and model in `folder`, and store them."""
    recorder = _Recorder(folder)
    for cells in _given_code(masters):
        names: dict[str, Any] = dict(recorder.stand_ins)
        for solved, source in cells:
            for statement in statements(as_python(source)):
                # An example that is not to be stored, or that this data does not suit, is left out.
                with suppress(Exception), redirect_stdout(io.StringIO()):
                    exec(compile(ast.Module([statement], []), "<example>", "exec"), names)
                names |= recorder.stand_ins
            if solved in names:
                names[solved] = recorder.recorded(solved, names[solved])
    write_results(folder, recorder.calls, _label(folder, masters))


class _Recorder:
    def __init__(self, folder: Path) -> None:
        self.calls: list[tuple[str, tuple[Any, ...], Any]] = []
        self._recording = False
        data, model = load_data(folder / DATA_FILE), load_model(folder / MODEL_FILE)
        self.stand_ins = {name: self.recorded(name, each.reference) for name, each in EXERCISES.items()} | {
            "load_data": lambda: data,
            "load_model": lambda: model,
            "my_model": lambda: None,
            "my_functions": self._example,
            "plots": _NoPlots(),
            **dict.fromkeys(["check", "ready", "earlier_answers"], lambda *names: None),
        }

    @contextmanager
    def _example(self, *, stored: bool = True) -> Iterator[None]:
        self._recording = stored
        with suppress(NotImplementedError):
            yield
        self._recording = False

    def recorded(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            if not self._recording:
                raise NotImplementedError
            self.calls.append((name, arguments, result := function(*arguments)))
            return result

        return call


class _NoPlots:
    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments, **options: None


def _given_code(masters: Path) -> Iterator[list[tuple[str, str]]]:
    """For each notebook, its code down to its last example: the exercise that a cell solves, and its Python.

    The kit's own exercises are left out, as their references stand in for them. So are all checks.
    """
    for assignment in assignments_in(masters):
        for notebook in assignment.notebooks.values():
            cells = [
                (solved, cell.source)
                for cell in notebook.cells
                if cell.kind == "code" and not cell.is_skipped and cell.grade_id not in assignment.homes
                if (solved := cell.grade_id.removesuffix(ANSWER_SUFFIX) if cell.is_solution else "")
                not in EXERCISES
            ]
            yield cells[: max((n for n, cell in enumerate(cells, 1) if _EXAMPLE in cell[1]), default=0)]


def _label(folder: Path, masters: Path) -> str:
    inputs = [sha256(folder / DATA_FILE), sha256(folder / MODEL_FILE), *_given_code(masters)]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:32]
