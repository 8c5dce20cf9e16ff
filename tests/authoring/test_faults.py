"""What `nnlm release` refuses, with the notebook, the cell and the cause."""

import pytest

import notebook_edits as edits
from nnlm_course.exercises import master_code
from own_exercises import CASES, FLAT, LEAKY, exercise, tagged, write_master

pytestmark = pytest.mark.slow

ANSWER, TEST = "cell 2 (leaky_answer)", "cell 3 (leaky)"


def with_cases(returned):
    return exercise(hidden=f"def cases(rng):\n    return {returned}")


def changed(number, old, new):
    cells = exercise()
    assert old in cells[number]["source"]
    cells[number]["source"] = cells[number]["source"].replace(old, new)
    return cells


def skipped(source):
    return edits.new_cell(source) | {"metadata": {"tags": ["skip-in-grading"]}}


SCALED = exercise(solution="return scale * np.where(z > 0, z, slope * z)")
NEEDS_SKIPPED = "from cell 2, which is tagged skip-in-grading"
FAULTS = {
    "skipped": ([skipped("scale = 2"), *SCALED], "cell 3 (leaky_answer)", f"`scale` {NEEDS_SKIPPED}"),
    "skipped, through a cell": (
        [skipped("trained = 2"), edits.new_cell("scale = trained + 1"), *SCALED],
        "cell 4 (leaky_answer)",
        f"`trained` {NEEDS_SKIPPED}",
    ),
    "changed in a skipped cell": (
        [edits.new_cell("scale = 1"), skipped("for step in range(3):\n    scale += 1"), *SCALED],
        "cell 4 (leaky_answer)",
        "`scale` from cell 3",
    ),
    "skipped, for one of ours": (
        [
            skipped("from numpy import exp"),
            exercise("logistic", "return 1 / (1 + exp(-z))", "", "z")[0],
            tagged("logistic", "check(logistic)", 1),
        ],
        "cell 3 (logistic_answer)",
        f"`exp` {NEEDS_SKIPPED}",
    ),
    "solution raises": (exercise(solution="return z[9]"), f"{ANSWER}, line 3", "IndexError"),
    "syntax": (exercise(solution="return (z"), ANSWER, "SyntaxError"),
    "no return": (exercise(solution="z * slope"), ANSWER, "returns None"),
    "NaN": (exercise(solution="return np.log(z)"), ANSWER, "NaN"),
    "complex": (exercise(solution="return z * 1j"), ANSWER, "complex"),
    "in place": (exercise(solution="z[z < 0] *= slope\nreturn z"), ANSWER, "changes its argument"),
    "random": (exercise(solution="return z * np.random.rand()"), ANSWER, "does not pass"),
    "endless": (exercise(solution="while True:\n    z = +z"), ANSWER, "runs for over"),
    "exits": (exercise(solution="raise SystemExit"), ANSWER, "SystemExit"),
    "our reference": (
        exercise(solution="import nnlm_ref\nreturn nnlm_ref.logistic(z)"),
        ANSWER,
        "when it is graded",
    ),
    "other name": (changed(0, "def leaky", "def leak"), TEST, "the function leaky must be defined"),
    "blank passes": (changed(0, "    ### BEGIN", f"    {LEAKY}\n    ### BEGIN"), ANSWER, "the blank passes"),
    "right mistake": (
        exercise(hidden=CASES + 'mistakes = {"fine": lambda z, s: np.maximum(z, s * z)}'),
        TEST,
        '"fine" passes',
    ),
    "mistake's typo": (exercise(hidden=CASES + FLAT.replace("np.", "pn.")), TEST, "cannot be run"),
    "mistake's arguments": (exercise(hidden=CASES + FLAT.replace(", slope", "")), TEST, "cannot be run"),
    "mistakes as a list": (exercise(hidden=CASES + "mistakes = [abs]"), TEST, "must be a dict"),
    "open block": (changed(1, "### END HIDDEN TESTS", ""), TEST, "hidden tests"),
    "hints as text": (exercise(hidden=CASES + 'hints = "Look."'), TEST, "must be a list"),
    "misspelt": (exercise(hidden=CASES + 'hint = ["Look."]'), TEST, "`hints`"),
    "global random": (with_cases("[(np.random.randn(3), rng.random())]"), TEST, "`rng` alone"),
    "constant": (with_cases("[(np.arange(-2.0, 2), 0.1)]"), TEST, "whatever `rng` is"),
    "no cases": (with_cases("[]"), TEST, "list of tuples"),
    "no tuples": (with_cases("[rng.normal(size=2)]"), TEST, "list of tuples"),
    "too few": (with_cases("[(rng.normal(size=2),)]"), TEST, "leaky(z, slope)"),
    "a generator": (with_cases("[(rng.normal(size=2), rng)]"), TEST, "Generator"),
    "too large": (with_cases("[(rng.normal(size=30_000), 0.1)]"), TEST, "20,000"),
    "cases raises": (with_cases("[(rng.nromal(), 1)]"), f"{TEST}, line 4", "AttributeError"),
    "cases missing": (exercise(hidden=FLAT), TEST, "no cases"),
    "cases shown": (
        changed(1, "### BEGIN HIDDEN TESTS\n" + CASES, CASES + "### BEGIN HIDDEN TESTS\n"),
        TEST,
        "see",
    ),
    "no check": (changed(1, "check(leaky)", ""), TEST, "check(leaky)"),
    "assert": (exercise(hidden=CASES + "assert leaky(1, 1) == 1"), TEST, "`assert`"),
    "testing": (exercise(hidden=CASES + "np.testing.assert_equal(leaky(1, 1), 1)"), TEST, "`assert`"),
    "ordinary cell": ([*exercise(), tagged("t1", "assert leaky(1, 1)", 1)], "cell 4 (t1)", "`assert`"),
    "assert on ours": (
        [exercise("logistic")[0], tagged("logistic", "check(logistic)\nassert logistic(0) == 0.5", 1)],
        "cell 3 (logistic)",
        "`assert`",
    ),
    "our name": (exercise("softmax"), "cell 3 (softmax)", "belongs to the kit"),
    "no answer cell": (exercise()[1:], "cell 2 (leaky)", "leaky_answer"),
    "later piece": ([*exercise(solution="return other(z, slope)"), *exercise("other")], ANSWER, "later"),
}


@pytest.mark.parametrize(("cells", "cell", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_and_nothing_is_released(bare_course, nnlm, monkeypatch, cells, cell, cause):
    monkeypatch.setattr(master_code, "SECONDS", 0.3 if cause == "runs for over" else 5)
    write_master(bare_course, cells)
    done = nnlm("release", "hw")
    assert done.code == 1 and f"solutions/hw/hw.ipynb, {cell}" in done.err and cause in done.err, done.err
    assert not (bare_course / "hw.zip").exists() and not any(bare_course.glob("assignments/*"))


def test_a_skipped_cell_that_no_answer_needs_is_never_run(bare_course, nnlm):
    write_master(bare_course, [skipped("import numpy as np\nwhile True:\n    z = slope = 1"), *exercise()])
    assert nnlm("release", "hw").code == 0


def test_what_may_surprise_is_said_and_released(bare_course, nnlm, caplog):
    twin = FLAT.replace("}", ', "twin": lambda z, slope: z * (z > 0)}')
    logistic = [
        exercise("logistic", "return np.tanh(z)", parameters="z")[0],
        tagged("logistic", "check(logistic)", 1),
    ]
    write_master(
        bare_course,
        [edits.new_cell('embed = earlier_answers("embed")'), *logistic, *exercise(hidden=CASES + twin)],
    )
    done = nnlm("release", "hw")
    assert done.code == 0 and "Given to students, for no points: embed." in done.out
    assert '"twin" will be told instead that the negative side is flat' in caplog.text
    assert "(logistic_answer): the solution fails" in caplog.text
