"""nbgrader's blocks in a master's cell."""

from nnlm_lab.notebooks.markers import (
    HIDDEN_TESTS,
    MARK_SCHEME,
    SOLUTION,
    blocks,
    solved_text,
    without_blocks,
)

CELL = """def f(x):
    ### BEGIN SOLUTION
    === BEGIN MARK SCHEME ===
    One point.
    === END MARK SCHEME ===
    return x
    ### END SOLUTION
check(f)
### BEGIN HIDDEN TESTS
assert f(1)"""


def test_blocks_may_be_nested_or_left_open():
    assert blocks(CELL, MARK_SCHEME) == ["    One point.\n"]
    assert blocks(CELL, HIDDEN_TESTS) == ["assert f(1)"]
    assert solved_text(CELL) == "def f(x):\n    return x\ncheck(f)\n"
    assert without_blocks(CELL, SOLUTION, HIDDEN_TESTS) == "def f(x):\ncheck(f)\n"
    assert without_blocks(CELL, SOLUTION, stub="pass").startswith("def f(x):\n    pass\ncheck(f)\n### BEGIN")
