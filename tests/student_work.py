"""What the tests of the student's side share."""

import linecache

from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_lab.answers import read_answers
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.files import kit_path
from nnlm_lab.run.verdicts import Runner
from nnlm_lab.student.saved_work import own_worker
from notebook_edits import save, solved

NOTEBOOKS = ("1_data", "2_forward", "3_backward", "4_training", "5_exploring")
RIGHT = "def logistic(z):\n    return 0.5 + 0.5 * np.tanh(z / 2)"
WRONG = "def logistic(z):\n    return 1 / (1 + np.exp(z))"
BLANK = "def logistic(z):\n    # YOUR CODE HERE\n    raise NotImplementedError()"


def verdicts(answers, names, pieces=None):
    """On the visible cases. `pieces` are the sources of correct functions."""
    runner = Runner(answers, own_worker(), kit_path("data"), list(EXERCISES), pieces or {}, pieces or {})
    return runner.verdicts({name: stored_exam(name) for name in names})


def verdict(answers, name, pieces=None):
    return verdicts(answers, [name], pieces)[name]


def not_passed(answers):
    return [name for name, each in verdicts(answers, answers.exercises).items() if each.status != "passed"]


def read(notebook, folder, name="2_forward"):
    return read_answers(save(notebook, folder / f"{name}.ipynb"))


def save_solved(folder, names=NOTEBOOKS):
    for name in names:
        save(solved(name), folder / f"{name}.ipynb")
    return folder


def run_cells(*sources, names=None):
    """Run cells as a kernel does, so that their source can be found again."""
    names = {"__name__": "__main__"} if names is None else names
    for source in sources:
        place = f"<cell {hash(source)}>"
        linecache.cache[place] = (len(source), None, source.splitlines(keepends=True), place)
        exec(compile(source, place, "exec"), names)
    return names
