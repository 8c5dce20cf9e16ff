"""What is found among one student's files."""

import json
import random
import zipfile

import pytest

from lms_samples import STEMS, collect, collect_student, notebook, write_tree, zipped
from nnlm_course.course.readme import readme
from nnlm_course.lms.identity import Identity
from nnlm_lab.files import kit_path

WORKED, BLANK = notebook(), notebook(solved=False)
DATA_README = (kit_path("data") / "README.md").read_bytes()
PARTLY = notebook(solved=False, answers={"logistic": "def logistic(z):\n    return z"})


@pytest.fixture
def read(tmp_path):
    def run(files, assignment="classic"):
        folder = write_tree(tmp_path / "work", files)
        return collect_student(folder, kit_path("solutions") / assignment, Identity("student_1", "student_1"))

    return run


def stripped(content, *, reworded=False):
    cells = [{**cell, "metadata": {}, "id": "x"} for cell in json.loads(content)["cells"]]
    for cell in cells:
        if reworded and cell["cell_type"] == "markdown":
            cell["source"] = "An older release said otherwise."
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}).encode()


@pytest.mark.parametrize(
    "name", ["classic (1).ipynb", "classic.ipynb.txt", "homework", "work.py", "work.zip"]
)
def test_a_renamed_notebook_is_a_repair(read, name):
    work = read({name: WORKED})
    assert work.notebooks == {"classic": WORKED}
    assert work.repairs == (f"{name} was graded as classic.ipynb.",)


@pytest.mark.parametrize("reworded", [False, True])
def test_content_outweighs_names_and_needs_no_metadata(read, reworded):
    contents = {stem: stripped(notebook(stem), reworded=reworded) for stem in STEMS}
    files = {f"{name}.ipynb": contents[stem] for name, stem in zip(STEMS[::-1], STEMS, strict=True)}
    work = read(files | {"6.ipynb": stripped(WORKED, reworded=reworded)}, "from_scratch")
    assert work.notebooks == contents and not work.problem
    assert work.notes == ("6.ipynb belongs to classic, not to from_scratch.",)


@pytest.mark.parametrize(
    "files",
    [
        {"classic.ipynb": BLANK, "a.ipynb": WORKED, "z.ipynb": BLANK},
        {"classic.ipynb": PARTLY, "old/classic.ipynb": WORKED},
        {"classic.ipynb": BLANK, ".ipynb_checkpoints/classic-checkpoint.ipynb": WORKED},
        {"classic.ipynb": WORKED, "backup/classic.ipynb": notebook(by="earlier"), "._classic.ipynb": b"\0"},
        {"work.zip": zipped({"in.zip": zipped({"c\\classic.ipynb": WORKED, "nnlm_lab/x.py": b""})})},
    ],
)
def test_the_worked_copy_counts(read, files):
    work = read(files)
    assert work.notebooks == {"classic": WORKED} and not work.problem and not work.scripts


def test_the_kit_s_own_solutions_never_count(read):
    work = read(
        {"kit/assignments/classic/classic.ipynb": PARTLY, "kit/solutions/classic/classic.ipynb": WORKED}
    )
    assert work.notebooks == {"classic": PARTLY} and "solutions" in work.notes[0]


def test_an_unused_copy_is_noted(read):
    assert "not b.ipynb" in read({"a.ipynb": WORKED, "b.ipynb": PARTLY}).notes[0]


def test_missing_notebooks_are_named_unless_their_answers_are_elsewhere(read):
    merged = json.loads(notebook("2_forward"))
    merged["cells"] += json.loads(notebook("3_backward"))["cells"]
    work = read(
        {"1_data.ipynb": notebook("1_data"), "all.ipynb": json.dumps(merged).encode()}, "from_scratch"
    )
    assert work.missing == ("4_training", "5_exploring") and not work.problem


def test_a_pasted_function_does_not_hide_that_its_notebook_is_missing(read):
    pasted = notebook("3_backward", answers={"bprop": "def logistic(z):\n    return z"})
    assert "2_forward" in read({"3_backward.ipynb": pasted}, "from_scratch").missing


def test_work_done_in_a_copy_of_another_notebook_counts(read):
    copy = notebook("2_forward", solved=False, answers={"embed": "def one_hot(ids, size):\n    return 0"})
    work = read({"2_forward.ipynb": notebook("2_forward"), "Copy1.ipynb": copy}, "from_scratch")
    assert work.notebooks == {"Copy1": copy, "2_forward": notebook("2_forward")}


def test_answers_in_a_script_are_work(read):
    work = read({"answers.py": b"def logistic(z):\n    return z\n"})
    assert list(work.scripts) == ["answers.py"] and work.repairs and not work.problem


def patched(content, offset, value):
    """Change a field of the last entry in a zip's directory."""
    at = content.rindex(b"PK\1\2") + offset
    return content[:at] + value + content[at + len(value) :]


PACKED = zipped({"classic.ipynb": WORKED})
UNUSABLE = {
    "only work.pdf": {"work.pdf": b"%PDF"},
    "only numpy.py": {"numpy.py": b"pass"},
    "is a PDF": {"classic.ipynb": b"%PDF"},
    "is empty": {"classic.ipynb": b""},
    "cut short": {"classic.ipynb": WORKED[:900], "download/classic.ipynb": BLANK},
    "final.ipynb is cut short": {"final.ipynb": WORKED[:900], "classic.ipynb": PARTLY},
    "belongs to from_scratch": {"classic.ipynb": stripped(notebook("2_forward"))},
    "not a notebook of classic": {"classic.ipynb": b'{"cells": [{"cell_type": "code", "source": "1"}]}'},
    "damaged or is not a zip": {"work.zip": PACKED[:-30]},
    "classic.ipynb is damaged": {"work.zip": patched(PACKED, 16, b"\0\0\0\0")},
    "password": {"work.zip": patched(PACKED, 8, b"\1")},
    "limit of 250 MB": {"work.zip": patched(PACKED, 24, (2**31).to_bytes(4, "little"))},
    "Deflate": {"work.zip": zipped({"classic.ipynb": WORKED}, zipfile.ZIP_BZIP2)},
    "inside 3 others": {"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": PACKED})})})},
    "folders deep": {"work.zip": zipped({"a/" * 40 + "classic.ipynb": WORKED})},
    "one kind of archive": {"work.rar": b"Rar!"},
}


@pytest.mark.parametrize("reason", UNUSABLE)
def test_unusable_work_needs_review_with_the_reason(read, reason):
    assert reason in read(UNUSABLE[reason]).problem


def test_too_many_files_need_review(read, monkeypatch):
    monkeypatch.setattr("nnlm_course.grading.unpack.MAX_FILES", 10)
    assert (
        "work.zip takes the submission past"
        in read({"work.zip": zipped({f"{n}": b"" for n in range(11)})}).problem
    )


def test_an_unreadable_file_matters_only_if_work_is_lacking(read):
    files = {f"{stem}.ipynb": notebook(stem) for stem in STEMS}
    assert read(files | {"Untitled.ipynb": b""}, "from_scratch").notes == ("Untitled.ipynb is empty.",)
    assert "3_backward.ipynb is cut" in read({"3_backward.ipynb": b'{"cells": ['}, "from_scratch").problem


def test_a_link_to_the_solutions_is_not_followed(read, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "classic.ipynb").symlink_to(kit_path("solutions") / "classic" / "classic.ipynb")
    work = read({})
    assert "is a link" in work.problem and not work.notebooks


def test_a_zip_damaged_anywhere_is_read_rightly_or_needs_review(read):
    rng = random.Random(0)
    for _ in range(30):
        at = rng.choice([rng.randrange(50), len(PACKED) - 1 - rng.randrange(90)])
        work = read({"work.zip": PACKED[:at] + rng.randbytes(1) + PACKED[at + 1 :]})
        assert work.problem or work.notebooks == {"classic": WORKED}


@pytest.mark.parametrize(
    ("name", "content", "counts"),
    [
        ("onlinetext.html", b"<p>Order is lost.", True),
        ("README.md", b"# My answers", True),
        ("README.md", readme("en").replace("{assignment}", "classic").encode(), False),
        ("README.md", readme("en").encode() + b"My answer.", True),
        ("data/speeches.txt", b"My fellow citizens", False),
        ("data/README.md", b"# The data", False),
        ("data/README.md", DATA_README, False),
        ("data/README.md", DATA_README + b"My answer.", True),
        ("experiments-rates.png", b"", False),
        ("experiments-notes.md", b"My answer.", True),
        ("slides.pptx", b"PK\3\4", True),
    ],
    ids=range(11),
)
def test_a_document_that_may_hold_a_written_answer_is_listed(read, name, content, counts):
    assert read({"classic.ipynb": WORKED, name: content}).documents == (name,) * counts


def test_a_folder_that_gives_its_name_to_a_new_student_is_pointed_out(tmp_path):
    late, masters = (
        write_tree(tmp_path / "late", {"classic.ipynb": WORKED}),
        kit_path("solutions") / "classic",
    )
    assert "--student late --remove" in collect(late, masters, known=[Identity("one", "one")]).strays[0]
    assert not collect(late, masters, known=[Identity("late", "late")]).strays
