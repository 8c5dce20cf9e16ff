"""The masters' outputs. They differ between machines, so they are judged by a hash of their inputs."""

import ast
import functools
import hashlib
import io
import json
import subprocess
import tempfile
import tokenize
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from nnlm_course.course.catalogue import read_catalogue
from nnlm_course.course.workspace import SPEECH_FILES, SPEECHES, assemble
from nnlm_course.exercises.catalogue import NOTEBOOKS
from nnlm_lab.assignment import Assignment
from nnlm_lab.errors import KitError
from nnlm_lab.files import sha256, write_atomically
from nnlm_lab.syntax import as_python, modules_imported

HASHES = Path("solutions", "inputs.json")
CELL_SECONDS = 900
_DRAWING_CODE = ("nnlm_lab/plots/*.py", "nnlm_lab/quiz/*.py")
_WIDGET = "application/vnd.jupyter.widget-view+json"


def require_cells(root: Path) -> None:
    """Refuse to build while a declared exercise lacks its answer cell or its test cell."""
    cells = {
        (master.stem, cell.metadata.get("nbgrader", {}).get("grade_id"))
        for master in root.glob("solutions/*/*.ipynb")
        for cell in _code_cells(nbformat.read(master, 4))
    }
    missing = [
        f"{stem}.ipynb needs a code cell with the grade id {grade_id}"
        for notebook, exercises in NOTEBOOKS.items()
        for exercise in exercises
        for stem in ([notebook, "classic"] if exercise.classic else [notebook])
        for grade_id in (f"{exercise.name}_answer", exercise.name)
        if (stem, grade_id) not in cells
    ]
    if missing:
        raise KitError("\n  ".join(["the masters lack cells for exercises that are declared:", *missing]))


def outputs_are_stale(root: Path, master: Path) -> bool:
    cells = _code_cells(nbformat.read(master, 4))
    ran_in_order = [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    return not ran_in_order or _hashes(root).get(_key(master)) != _inputs(root, master)


def refresh_outputs(root: Path, master: Path) -> None:
    # A cell may go on without an optional library, but the prose speaks of its whole output.
    cells = _code_cells(nbformat.read(master, 4))
    libraries = {
        name.partition(".")[0] for cell in cells for name in modules_imported(as_python(cell.source))
    }
    if missing := sorted(name for name in libraries - {"google"} if not find_spec(name)):
        raise KitError(f"{master} imports {', '.join(missing)}. Install that, and build again.")
    write_atomically(master, nbformat.writes(executed(root, master)) + "\n")
    hashes = {**_hashes(root), _key(master): _inputs(root, master)}
    write_atomically(root / HASHES, json.dumps(hashes, indent=1, sort_keys=True) + "\n")


def executed(root: Path, path: Path) -> nbformat.NotebookNode:
    """A notebook after a run from top to bottom, in a working folder with its neighbours."""
    notebook = nbformat.read(path, 4)
    metadata = notebook.metadata.copy()
    exercises = read_catalogue(root / "solutions" / path.parent.name).for_students
    with tempfile.TemporaryDirectory() as folder:
        assemble(
            Path(folder),
            replace(Assignment.read(path.parent), exercises=exercises),
            {other.name: other.read_bytes() for other in path.parent.glob("*.ipynb")},
            root / "data",
        )
        client = NotebookClient(
            notebook,
            timeout=CELL_SECONDS,
            record_timing=False,
            store_widget_state=False,
            coalesce_streams=True,
        )
        try:
            client.execute(cwd=folder, stderr=subprocess.DEVNULL)  # The kernel's own log, not a cell's.
        except CellExecutionError as error:
            raise KitError(f"{path} does not run. {error}") from error
    notebook.metadata = metadata  # The kernel adds its own version.
    for cell in _code_cells(notebook):
        for output in cell.outputs:
            output.get("data", {}).pop(_WIDGET, None)  # Without its kernel, a widget shows only an error.
    return notebook


def _code_cells(notebook: nbformat.NotebookNode) -> list[nbformat.NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _key(master: Path) -> str:
    return f"{master.parent.name}/{master.name}"


def _hashes(root: Path) -> dict[str, str]:
    return json.loads((root / HASHES).read_bytes()) if (root / HASHES).exists() else {}


def _inputs(root: Path, master: Path) -> str:
    """The hash of a master's code, the answers that it may load, the data and the code that draws."""
    texts = [cell.source for cell in _code_cells(nbformat.read(master, 4))]
    for earlier in sorted(path for path in master.parent.glob("*.ipynb") if path.name < master.name):
        cells = _code_cells(nbformat.read(earlier, 4))
        texts += [cell.source for cell in cells if cell.metadata.get("nbgrader", {}).get("solution")]
    texts += [_code(path.read_bytes()) for pattern in _DRAWING_CODE for path in sorted(root.glob(pattern))]
    texts += [
        sha256(path) for pattern in ("data/*.json", "data/*.mat") for path in sorted(root.glob(pattern))
    ]
    if any(SPEECHES in cell.source for cell in _code_cells(nbformat.read(master, 4))):
        texts += [sha256(root / "data" / name) for name in SPEECH_FILES]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


@functools.cache
def _code(source: bytes) -> str:
    """Python without comments and docstrings. It stays text, as syntax trees differ between versions."""
    lines = source.decode().split("\n")
    for token in tokenize.tokenize(io.BytesIO(source).readline):
        if token.type == tokenize.COMMENT:
            lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            lines[node.lineno - 1 : node.end_lineno] = [""] * len(lines[node.lineno - 1 : node.end_lineno])
    return "\n".join(line.rstrip() for line in lines if line.strip())
