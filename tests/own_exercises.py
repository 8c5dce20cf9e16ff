"""An instructor's own exercises, for tests: those of docs/authoring.md, and any other."""

import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import notebook_edits as edits
from courses import editing, run_in

DOCS = (Path(__file__).parents[1] / "docs" / "authoring.md").read_text(encoding="utf-8")
LEAKY = "return np.where(z > 0, z, slope * z)"
CASES = "def cases(rng):\n    return [(rng.normal(size=(4, 5)), rng.uniform(0.1, 0.3)) for _ in range(3)]\n"
FLAT = 'mistakes = {"the negative side is flat": lambda z, slope: np.maximum(z, 0)}\n'
RELU_BACK = """
def cases(rng):
    shapes = [(4, 5), (2, 7), (6, 3)]
    return [(np.maximum(rng.normal(size=shape), 0), rng.normal(size=shape)) for shape in shapes]
mistakes = {
    "units that are off pass the derivative back too": lambda h, deriv: deriv * (h >= 0),
    "it uses the logistic's slope": lambda h, deriv: deriv * h * (1 - h),
}
"""


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", DOCS, re.S)


def tagged(id, source, points=None):
    is_test = points is not None
    tags = {"grade": is_test, "grade_id": id, "locked": is_test, "schema_version": 3, "task": False}
    tags |= {"solution": not is_test} | ({"points": points} if is_test else {})
    return edits.new_cell(source) | {"id": id, "metadata": {"nbgrader": tags}}


def documented_cells():
    found = re.findall(r"with the id `(\w+)`(?: and (\d) points)?:\n\n```python\n(.*?)\n```", DOCS, re.S)
    cells = [tagged(id, source, int(points) if points else None) for id, points, source in found]
    return cells + exercise(
        "relu_derivative", "return deriv * (layer_state > 0)", RELU_BACK, "layer_state, deriv"
    )


def add_documented(course):
    with editing(course / "solutions" / "from_scratch" / "2_forward.ipynb") as master:
        below = edits.index_of(master, "fprop") + 1
        master["cells"][below:below] = documented_cells()


def exercise(name="leaky", solution=LEAKY, hidden=CASES + FLAT, parameters="z, slope"):
    body = textwrap.indent(f"### BEGIN SOLUTION\n{solution}\n### END SOLUTION", "    ")
    test = f"check({name})\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    return [tagged(f"{name}_answer", f"def {name}({parameters}):\n{body}"), tagged(name, test, 2)]


def write_master(course, cells, name="hw"):
    imports = edits.new_cell("import numpy as np\nfrom nnlm_lab import check, earlier_answers")
    numbered = [{"id": f"cell-{number}"} | cell for number, cell in enumerate([imports, *cells])]
    notebook = edits.master("1_data") | {"cells": numbered}
    del notebook["metadata"]["nnlm"]
    return edits.save(notebook, course / "solutions" / name / f"{name}.ipynb")


def handed_out(course, assignment, top, solved=()):
    """A student's folder. The notebooks in `solved` get the masters' answers."""
    run_in(course, "release", assignment)
    shutil.unpack_archive(course / f"{assignment}.zip", top)
    for stem in solved:
        master = edits.load(course / "solutions" / assignment / f"{stem}.ipynb")
        with editing(top / assignment / f"{stem}.ipynb") as notebook:
            for cell in notebook["cells"]:
                if cell["metadata"].get("nbgrader", {}).get("solution"):
                    source = edits.source_of(edits.find_cell(master, edits.grade_id(cell)))
                    cell["source"] = re.sub(r".* SOLUTION.*\n?", "", source)
    return top / assignment


def answer(path, **bodies):
    with editing(path) as notebook:
        for name, body in bodies.items():
            first = edits.source_of(edits.find_cell(notebook, f"{name}_answer")).partition("\n")[0]
            edits.set_answer(notebook, name, f"{first}\n{textwrap.indent(body, '    ')}")


def in_folder(folder, code):
    """What code prints when it runs on the folder's own copy of nnlm_lab."""
    command = [sys.executable, "-X", "utf8", "-c", f"import numpy as np\nfrom nnlm_lab import *\n{code}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_notebook(path):
    """What a notebook shows when it is run from the top, in its folder."""
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(path, 4)
    NotebookClient(notebook).execute(cwd=path.parent, stderr=subprocess.DEVNULL)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "\n".join(output.get("text") or output.data["text/plain"] for output in outputs)
