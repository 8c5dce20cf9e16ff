"""The optional warm-up of from_scratch."""

import numpy as np
import pytest

import notebook_edits as edits
from nnlm_course.course.workspace import kit_assignment
from own_exercises import answer, handed_out, in_folder


def slope(f, x):
    return (f(x + 1e-6) - f(x - 1e-6)) / 2e-6


def test_its_answers_are_what_a_nudge_or_numpy_gives():
    with pytest.raises(ValueError, match="broadcast"):  # Option c.
        np.ones((3, 5)) + np.ones(3)
    expected = {
        "slope_of_cube": (2.1**3 - 2**3) / 0.1,
        "predicted_value": np.polyval([-3, 35], 5.1),
        "slope_of_exp": slope(lambda x: 3 * np.exp(x) + 5, np.log(2)),
        "slope_of_loss": slope(lambda p: -np.log(p), 0.25),
        "two_partials": (slope(lambda u: u * 3 + 3**2, 2), slope(lambda v: 2 * v + v**2, 3)),
        "slope_along_path": slope(lambda w: np.log(3 * w + 1), 1),
        "slope_along_two_paths": slope(lambda w: (2 * w) ** 2 + 3 * (5 * w), 1),
        "shape_of_product": (np.ones((5, 3)).T @ np.ones((5, 2))).shape,
        "sums_along_axis": np.array([[1, 2, 3], [4, 5, 6]]).sum(axis=0),
        "shape_with_keepdims": np.ones((4, 7)).max(axis=0, keepdims=True).shape,
        "flat_plus_matrix": "c",
        "column_plus_flat": np.array([[10], [20]]) + np.array([1, 2]),
    }
    assert expected.keys() == kit_assignment("from_scratch").asked_in("0_warm_up")
    master = edits.master("0_warm_up")
    for name, value in expected.items():
        exec(edits.source_of(edits.find_cell(master, f"{name}_answer")), names := {})
        assert names[name]() == pytest.approx(value), name


@pytest.mark.slow
def test_it_is_checked_but_never_counted_or_missed(course, tmp_path):
    folder = handed_out(course, "from_scratch", tmp_path)
    before = in_folder(folder, "progress(); hand_in()")
    assert "0 of 21" in before and "slope_" not in before
    answer(folder / "0_warm_up.ipynb", slope_of_loss="return 4")
    said = in_folder(
        folder, "def slope_of_loss():\n    return 4\ncheck(slope_of_loss); progress(); hand_in()"
    )
    assert said.startswith("✗ slope_of_loss: the sign is wrong.") and said.count("✗") == 1
    (folder / "0_warm_up.ipynb").unlink()
    assert "warm_up" not in in_folder(folder, "progress(); hand_in()")
