"""Exercises that are random, are a class or have many right answers, and questions with one answer."""

import json
import shutil
import textwrap

import pytest

import notebook_edits as edits
from courses import editing
from nnlm_lab.notebooks.markers import solved_text
from own_exercises import blocks, exercise, handed_out, in_folder, tagged, write_master

pytestmark = pytest.mark.slow

(DOCUMENTED,) = [block for block in blocks("python") if "def judge" in block]
DROPOUT = "MARGIN = 0.06\n" + DOCUMENTED.replace("> 0.06", "> MARGIN + bool(print(p))")
MEAN = """class Mean:
    def __init__(self, total):
        self.total, self.count = total, 1

    def add(self, x):
        ### BEGIN SOLUTION
        self.total += x
        self.count += 1
        return self.total / self.count
        ### END SOLUTION
"""
MEAN_BLOCK = """
def cases(rng):
    return [(rng.normal(size=3), rng.normal(size=(4, 3)))]
def run(answer, first, rest):
    mean = answer(first)
    return [mean.add(x) for x in rest]
class Forgetful(Mean):
    def add(self, x):
        return (self.total + x) / 2
class Newest(Mean):
    def add(self, x):
        return x
mistakes = {"it forgets earlier calls": [Forgetful, Newest]}
"""
LAST = """
def cases(rng):
    return [(rng.normal(size=3), rng.normal(size=3))]
def run(answer, first, x):
    return answer(Mean(first.copy()), x)
"""


def dropout(hidden=DROPOUT):
    return exercise(
        "dropout", "return state * (rng.random(state.shape) >= p) / (1 - p)", hidden, "state, p, rng"
    )


def question(name="size", solution="return 123456", hidden='mistakes = {"the biases are left out": 654321}'):
    return exercise(name, solution, hidden, "")


def cells():
    return [
        *dropout(),
        tagged("Mean_answer", MEAN),
        exercise("Mean", hidden=MEAN_BLOCK)[1],
        *exercise("twice", "assert isinstance(mean, Mean)\nmean.add(x)\nreturn mean.add(x)", LAST, "mean, x"),
        *question(),
        *question("loss", "return np.log(250)", "tolerance = 0.01"),
        *question("shape", "return (3, 4)", ""),
        *question("choice", 'return "rises"', 'mistakes = {"look at the sign": "falls"}'),
    ]


@pytest.fixture(scope="module")
def released(new_folder, tmp_path_factory):
    top = tmp_path_factory.mktemp("released")
    course = shutil.copytree(new_folder, top / "course", ignore=shutil.ignore_patterns("solutions"))
    write_master(course, cells())
    return course, handed_out(course, "hw", top / "students")


def drop(body):
    return f"def dropout(state, p, rng):\n    return {body}"


def mean(body):
    return MEAN.partition("        ###")[0] + textwrap.indent(body, " " * 8)


SHAPE = "state.shape"
# The answer, its status, its mistake, and some of its message.
ANSWERS = [
    (drop(f"state * rng.binomial(1, 1 - p, {SHAPE}) / (1 - p)"), "passed", None, ""),
    (drop(f"np.where(rng.random({SHAPE}) < 1 - p, state / (1 - p), 0).tolist()"), "passed", None, ""),
    (drop(f"state * (rng.random({SHAPE}) >= p)"), "failed", "it does not scale", ""),
    (
        drop(f"state * (rng.random({SHAPE}) < 1 - p)"),
        "failed",
        "the units that are kept have the wrong size",
        "this effect: it does not scale.",
    ),
    (drop("state / (1 - p)"), "failed", "the share of zeros is not p", ""),
    (drop(f"state * (np.random.rand(*{SHAPE}) >= p) / (1 - p)"), "failed", "keeps_state", "generator"),
    (drop(f"state * (rng.random({SHAPE}) >= p) * np.nan"), "failed", None, "NaN"),
    (drop(f"(state * (rng.random({SHAPE}) >= p)).T"), "failed", None, "cannot read its result"),
    (drop("print(state)"), "failed", "returns_none", ""),
    (drop("stat"), "failed", "undefined_name", "`stat`"),
    ("def dropout(state, p):\n    return state", "failed", "wrong_signature", ""),
    (
        mean("self.count += 1\nself.total = self.total + x\nreturn self.total / self.count"),
        "passed",
        None,
        "",
    ),
    (mean("return (x + self.total) * 0.5"), "failed", "it forgets earlier calls", ""),
    (
        mean("x += self.total\nself.total = x\nself.count += 1\nreturn x / self.count"),
        "failed",
        "changed_argument",
        "",
    ),
    (mean("return x * 1"), "failed", "it forgets earlier calls", ""),
    (mean("return self.totl"), "failed", None, "AttributeError"),
    (mean("raise NotImplementedError()"), "unattempted", None, ""),
    ("def size():\n    return 123_000 + 456", "passed", None, ""),
    ("def size():\n    return 123457", "failed", None, "not the right answer"),
    ("def size():\n    return 654321", "failed", "the biases are left out", ""),
    ("def size():\n    return [1, 2]", "failed", None, "one number"),
    ("def size():\n    123456", "failed", "missing_return", ""),
    ("def size():\n    raise NotImplementedError()", "unattempted", None, ""),
    ("def loss():\n    return '５.52'", "passed", None, ""),
    ("def loss():\n    return 5.5", "failed", None, ""),
    ("def loss():\n    return float('nan')", "failed", None, ""),
    ("def shape():\n    return [3, 4]", "passed", None, ""),
    ("def shape():\n    return 4, 3", "failed", None, ""),
    ("def choice():\n    return ' Rises.'", "passed", None, ""),
    ("def choice():\n    return 'falls'", "failed", "look at the sign", ""),
]


def name_of(source):
    return source.split()[1].partition("(")[0].rstrip(":")


def with_answers(folder, target, sources):
    shutil.copytree(folder, target)
    with editing(target / "hw.ipynb") as notebook:
        for source in sources:
            edits.set_answer(notebook, name_of(source), source)
    return target


def test_grading_gives_each_answer_its_status_and_cause(released, nnlm, tmp_path, monkeypatch):
    course, folder = released
    monkeypatch.chdir(shutil.copytree(course, tmp_path / "course"))
    students = []  # Each has at most one answer to each exercise.
    for row in ANSWERS:
        free = [each for each in students if name_of(row[0]) not in each]
        if not free:
            students.append({})
        (free or students[-1:])[0][name_of(row[0])] = row
    for number, rows in enumerate(students):
        with_answers(folder, tmp_path / "class" / f"s{number}", [row[0] for row in rows.values()])
    done = nnlm("grade", "hw", tmp_path / "class", "--json")
    graded = json.loads(done.out)["students"]
    for number, rows in enumerate(students):
        for name, (source, status, mistake, words) in rows.items():
            found = graded[f"s{number}"]["exercises"][name]
            assert (found["status"], found["mistake"]) == (status, mistake), (source, found)
            assert words in found["message"] and "123456" not in found["message"], (source, found)


def test_a_release_shows_run_and_judge_but_no_mistake_and_no_answer(released):
    files = (path for path in released[1].rglob("*") if path.suffix in (".json", ".ipynb"))
    texts = "".join(path.read_text(encoding="utf-8") for path in files if "stored" not in path.parts)
    assert "def judge" in texts and "MARGIN = 0.06" in texts and "def run" in texts
    assert not [
        each for each in ("Forgetful", "rng.random", "def cases", "rises", "123456,") if each in texts
    ]


def test_the_notebooks_helpers_work_with_a_class(released, tmp_path, nnlm, monkeypatch):
    monkeypatch.chdir(shutil.copytree(released[0], tmp_path / "course"))
    assert "Students can read `run` and `judge` of dropout" in nnlm("release", "hw", "--solutions").out
    shutil.unpack_archive("hw.zip", tmp_path)
    code = """
Mean, twice = borrow("Mean"), borrow("twice")
check(Mean), check(twice)
with my_functions():
    print("mean", Mean(1.0).add(3.0), isinstance(Mean(1.0), Mean))
print(len(example("dropout")[0]))
solution("size"), hint("size")
"""
    out = in_folder(tmp_path / "hw", code)
    assert "○ Mean: it is borrowed" in out and "○ twice: it is borrowed" in out and "mean 2.0 True" in out
    assert "def run(answer, state, p, seed)" in out and "one of many" in out and "return 123456" in out
    assert 'solution("size") shows the answer.' in out and 'example("size")' not in out


def test_a_class_may_be_blank_as_a_whole(bare_course, nnlm, tmp_path):
    header, body = solved_text(MEAN).split("\n", 1)
    whole = f"{header}\n    ### BEGIN SOLUTION\n{body}    ### END SOLUTION"
    write_master(bare_course, [tagged("Mean_answer", whole), exercise("Mean", hidden=MEAN_BLOCK)[1]])
    checked = json.loads(nnlm("check", handed_out(bare_course, "hw", tmp_path), "--json").out)
    assert checked["exercises"]["Mean"]["status"] == "unattempted"


def test_a_result_on_which_the_judge_never_ends_fails_alone(bare_course, nnlm, tmp_path):
    hidden = """
def cases(rng):
    return [(int(rng.integers(1, 9)),)]
def judge(result, n):
    while result != 0:
        result -= n
"""
    write_master(bare_course, [*exercise("multiple", "return 3 * n", hidden, "n"), *question()])
    answers = ["def multiple(n):\n    return -n", "def size():\n    return 123456"]
    work = with_answers(handed_out(bare_course, "hw", tmp_path), tmp_path / "work", answers)
    found = json.loads(nnlm("check", work, "--json").out)["exercises"]
    assert (found["multiple"]["status"], found["size"]["status"]) == ("failed", "passed")


def changed(old, new):
    assert old in DROPOUT
    return dropout(DROPOUT.replace(old, new))


FAULTS = {
    "rarely rejects": (changed("MARGIN = 0.06", "MARGIN = 0.032"), "one of the 200"),
    "accepts a mistake": (changed("if not np.allclose", "if False and np.allclose"), "for 0 of 100 seeds"),
    "True": (changed('wrong size"\n', 'wrong size"\n    return True\n'), "Return None if right"),
    "judge raises": (changed("np.mean(", "np.maen("), "line 13: AttributeError"),
    "run raises": (changed("np.random.default", "np.default"), "line 9: AttributeError"),
    "judge's arguments": (
        changed("judge(result, state, p, seed)", "judge(result, state, p, seed, more)"),
        "`judge` must take",
    ),
    "judge calls the solution": (changed("> MARGIN", "> MARGIN * bool(dropout)"), "`judge` uses `dropout`"),
    "no seed": (changed("default_rng(seed)", "default_rng()"), "put a seed in each case"),
    "class, no run": (
        [tagged("Mean_answer", MEAN), exercise("Mean", hidden=MEAN_BLOCK.replace("def run", "def use"))[1]],
        "is a class",
    ),
    "edge by luck": (
        exercise(
            "sign",
            "return float(np.sign(x))",
            'def cases(rng):\n    return [(int(rng.integers(30)),)]\nmistakes = {"zero": lambda x: 1.0}',
            "x",
        ),
        "fails the hidden ones for 22 of 100",
    ),
    "wrong answer passes": (question(hidden='tolerance = 1e6\nmistakes = {"near": 1}'), '"near" passes'),
    "tolerance": (question(hidden='tolerance = "1%"'), "must be a number"),
    "no answer": (question(solution="return {}"), "several numbers or text"),
}


def test_many_seeds_together_may_take_longer_than_the_limit_of_one(bare_course, nnlm):
    hidden = """
import time
def cases(rng):
    end = time.process_time() + 0.015
    while time.process_time() < end:
        pass
    return [(rng.normal(),)]
mistakes = {"no mistake": lambda x: x + x}
"""
    write_master(bare_course, exercise("double", "return 2 * x", hidden, "x"))
    assert "for 0 of 100 seeds" in nnlm("release", "hw").err


@pytest.mark.parametrize(("cells", "cause"), FAULTS.values(), ids=FAULTS)
def test_release_refuses(bare_course, nnlm, cells, cause):
    write_master(bare_course, cells)
    done = nnlm("release", "hw")
    assert done.code == 1 and "solutions/hw/hw.ipynb, cell" in done.err and cause in done.err, done.err
