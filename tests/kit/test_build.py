import json
import shutil

import pytest

from nnlm_course.building.masters import outputs_are_stale, refresh_outputs
from nnlm_lab.errors import KitError
from nnlm_lab.files import kit_path
from notebook_edits import delete_cell, find_cell, load, save, source_of

ROOT = kit_path("solutions").parent


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A copy of all that the build reads."""
    for name in ("nnlm_lab", "data", "solutions", "assignments"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "autograder" / "nnlm_course").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def scale_a_result(path, factor):
    exam = load(path)
    exam["cases"][0]["result"]["values"][0] *= factor
    path.write_text(json.dumps(exam), encoding="utf-8")


@pytest.mark.slow
def test_rounding_in_stored_cases_is_not_stale(nnlm, checkout):
    scale_a_result(checkout / "nnlm_lab/checker/stored/softmax.json", 1 + 1e-8)
    assert nnlm("build", "--check").code == 0


def test_code_makes_outputs_stale_but_comments_and_docstrings_do_not(checkout):
    module, master = checkout / "nnlm_lab/quiz/typed.py", checkout / "solutions/classic/classic.ipynb"
    source = module.read_text(encoding="utf-8")
    reworded = source.replace('"""', '"""New\n\nwords. ', 1).replace(
        "\nimport re\n", "\n# é\nimport re  # é\n"
    )
    module.write_text(reworded, encoding="utf-8")
    assert reworded != source and not outputs_are_stale(checkout, master)
    module.write_text(f'{source}\nCOLOUR = "#000"', encoding="utf-8")
    assert outputs_are_stale(checkout, master)


def test_a_changed_answer_makes_the_later_masters_stale(checkout):
    path = checkout / "solutions/from_scratch/1_data.ipynb"
    answer = find_cell(notebook := load(path), "one_hot_answer")
    answer["source"] = source_of(answer) + " * 2"
    save(notebook, path)
    assert outputs_are_stale(checkout, path) and outputs_are_stale(checkout, path.with_stem("2_forward"))


@pytest.mark.parametrize(
    ("master", "cell"),
    [("from_scratch/2_forward.ipynb", "softmax_answer"), ("classic/classic.ipynb", "affine")],
)
def test_a_declared_exercise_needs_its_cells(nnlm, checkout, master, cell):
    path = checkout / "solutions" / master
    save(delete_cell(load(path), cell), path)
    for refused in (nnlm("build"), nnlm("build", "--check")):
        assert (refused.code, refused.out) == (1, "")
        assert f"{path.name} needs a code cell with the grade id {cell}\n" in refused.err


@pytest.mark.slow
def test_check_names_what_is_stale_and_build_renews_it(nnlm, checkout):
    scale_a_result(checkout / "nnlm_lab/checker/stored/softmax.json", 1.001)
    path = checkout / "solutions/from_scratch/1_data.ipynb"
    test = find_cell(notebook := load(path), "one_hot")
    test["source"] = "# Make each id a column.\n" + source_of(test)
    save(notebook, path)
    stale = nnlm("build", "--check")
    assert stale.code == 1 and stale.err.split()[-3:] == [
        "nnlm_lab/checker/stored/softmax.json",
        "assignments/from_scratch/1_data.ipynb",
        "solutions/from_scratch/1_data.ipynb",
    ]
    assert nnlm("build").code == nnlm("build", "--check").code == 0
    assert "Make each id" in (checkout / "assignments/from_scratch/1_data.ipynb").read_text(encoding="utf-8")


def test_outputs_are_not_renewed_without_a_library_that_a_cell_can_do_without(checkout):
    path = checkout / "solutions/from_scratch/1_data.ipynb"
    test = find_cell(notebook := load(path), "one_hot")
    test["source"] = "try:\n    import absent.part\nexcept ImportError:\n    pass\n" + source_of(test)
    save(notebook, path)
    with pytest.raises(KitError, match="imports absent. Install"):
        refresh_outputs(checkout, path)


def test_build_outside_a_checkout_says_so(nnlm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finished = nnlm("build")
    assert finished.code == 1 and "checkout" in finished.err
