"""The lessons' prose against the masters' outputs, and those against the models that come with the kit."""

import re

import numpy as np
import pytest

from nnlm_lab.files import kit_path
from notebook_edits import load, source_of


def says(stem, *sentences):
    """The text of the notebook's outputs, if its prose has these sentences."""
    cells = load(kit_path("solutions") / "transformer" / f"{stem}.ipynb")["cells"]
    prose = "\n".join(source_of(cell) for cell in cells if cell["cell_type"] == "markdown").replace("*", "")
    assert [sentence for sentence in sentences if sentence not in prose] == []
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return "\n".join("".join(output.get("text") or output["data"]["text/plain"]) for output in outputs)


def rows(pattern, text):
    """The numbers that follow the pattern, in each line that starts with it."""
    lines = re.findall(rf"^{pattern}(.*)", text, re.M)
    return np.array([re.findall(r"-?\d+(?:\.\d+)?", line) for line in lines], float)


def test_autograd_gives_the_numbers_by_hand():
    text = says("1_autograd", "You get 36 and 45 again.", "These are the five gradients")
    assert rows("[aw] +value", text).tolist() == [[3, 36], [2, 45]]
    assert "[[-0.48], [0.66], [-0.18]]" in text and "on its example: True" in text


def test_attention_reaches_back_and_learns_where_to_look():
    text = says(
        "2_attention", "many times as often", "Tokens 0, 1 and 2 did not move", "nearly all the weight"
    )
    (_, near), (_, far) = rows("  one of the", text)
    assert far > 5 * near and rows("  256", text)[0, 1] > 0.9 and rows("step 40", text)[0, 0] > 0.9
    assert (rows("Token 3", text)[0] > 0).tolist() == [False] * 3 + [True] * 3


def test_a_block_ignores_order_and_needs_its_residuals():
    text = says("3_block", "The two are the same!", "it is lost after one", "All ten agree.")
    assert np.array_equal(*rows(r"\w+ bites", text))
    assert rows(" +12 ", text)[0, 0] > 0.95 and abs(rows(" +1 ", text)[1, 0]) < 0.1
    checked = rows(r"\w+ +measured", text)
    assert len(checked) == 10 and checked[:, 0] == pytest.approx(checked[:, 1], abs=1e-4)


def test_the_gpt_wins_by_a_little():
    text = says(
        "4_gpt", "about 62 against 70", "two thirds", "one target in a hundred", "more than half of its"
    )
    gpt, old, short = (rows(rf"{name} +(?=\d\.)", text)[0] for name in ("gpt", "three_words", "gpt_on_three"))
    assert (gpt[1], old[1]) == pytest.approx((62, 70), abs=1)
    assert (gpt[0] + old[0]) / 2 < short[0] < old[0]
    assert np.argmax(old[2:] - gpt[2:]) == 1 and old[2] - gpt[2] < 0.1
    assert rows("share of the targets", text)[0] == pytest.approx([67, 1, 32])


def test_what_the_gpt_has_not_learned_and_where_its_heads_look():
    text = says("4_gpt", "prefers schools even after homes", "most heads put over half", "much further back")
    gpt, old = rows("gpt +after", text), rows("three_words +after", text)
    assert np.array_equal(*old) and not np.array_equal(*gpt) and gpt[1, 1] < gpt[1, 0] < old[1, 0]
    first, second = (rows(rf"block {n}, head \d", text)[:, -1] for n in (0, 1))
    assert np.median(first) < 0.5 and second.min() > 0.7


@pytest.mark.slow
def test_the_models_that_come_with_the_kit_are_those_of_the_notebook(lessons):
    text = says("4_gpt", "trained by this same code", "ahead on validation for the first 1,000 steps")
    for model in (lessons.gpt, lessons.three_words):
        loss = lessons.held_out_loss(model, lessons.trained[model], lessons.ids["test"])
        assert loss == pytest.approx(rows(rf"{model.__name__} +(?=\d\.)", text)[0, 0], abs=0.01)
    gpt, old = lessons.curves[lessons.gpt], lessons.curves[lessons.three_words]
    assert np.array_equal(old[:, 2] < gpt[:, 2], gpt[:, 0] <= 1000)
    assert (kit_path("data") / "speeches.txt").stat().st_size < 2_000_000
