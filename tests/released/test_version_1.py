"""What users stored with version 1 opens whole. `make_version_1.py` says what each folder holds."""

import ast
import csv
import json
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

import notebook_edits as edits
import stories
from courses import editing, grade, gradebook, new_course, run_in
from nnlm_course.building.masters import executed
from nnlm_lab.files import kit_path, sha256

DATA_SHA256 = "57af26302ca353bdb712336c2234f10a9b5d2b3394b7316b4231e09660fbd7f4"
ASSIGNMENTS = ["classic", "from_scratch"]
each_assignment = pytest.mark.parametrize("assignment", ASSIGNMENTS)


def unpack(top):
    data = kit_path("data") / "data.mat"
    assert sha256(data) == DATA_SHA256, "The bundled data has changed: store version 1's beside this test."
    with tarfile.open(Path(__file__).with_name("version_1.tar.xz")) as archive:
        archive.extractall(top, filter="data")
    for folder in top.glob("**/data/"):
        shutil.copy(data, folder)
    for assignment in ASSIGNMENTS:
        path = shutil.make_archive(top / "course" / assignment, "zip", top / "course/assignments", assignment)
        with zipfile.ZipFile(path, "a") as release:
            release.comment = b"nnlm release"
    return top


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Only for reading."""
    return unpack(tmp_path_factory.mktemp("version_1"))


@pytest.fixture
def course(original, tmp_path):
    return shutil.copytree(original / "course", tmp_path / "course")


@pytest.fixture
def learner(original, tmp_path):
    return shutil.copytree(original / "my-course", tmp_path / "my-course")


@pytest.fixture(scope="module")
def new_releases(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("today"))
    for assignment in ASSIGNMENTS:
        run_in(course, "release", assignment)
    return course


def table(path):
    """Each student's row, but for the remarks, whose wording may change."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row | {"remarks": None} for row in csv.DictReader(file)}


def assert_exports_as_before(original, course, assignment):
    run_in(course, "export", assignment)
    before = table(original / "expected" / f"{assignment}.csv")
    now = table(course / "results" / assignment / "grades.csv")
    assert now.keys() == before.keys()
    for student, row in before.items():
        # The one change: a blank beside other text now waits for a marker, where it was a 0.
        waits = [c for c in row if c.startswith("written_") and (row[c], now[student][c]) == ("0", "")]
        same = [c for c in row if not (waits and c in (*waits, "score"))]
        assert {column: now[student][column] for column in same} == {column: row[column] for column in same}


def hand_marks(course):
    from nbgrader.api import Comment, Grade

    with gradebook(course) as book:
        scores = {(each.student.id, each.name): each.manual_score for each in book.db.query(Grade)}
        comments = {(each.student.id, each.name): each.manual_comment for each in book.db.query(Comment)}
    return [{key: given for key, given in kind.items() if given is not None} for kind in (scores, comments)]


def in_folder(folder, code):
    """What Python prints in a student's folder, where it must use that folder's own nnlm_lab."""
    own = "import nnlm_lab, pathlib; assert pathlib.Path(nnlm_lab.__file__).parents[1].samefile('.')\n"
    command = [sys.executable, "-X", "utf8", "-c", own + code]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_checks_as_before(nnlm, original, folder):
    before = json.loads((original / "expected" / f"{folder.name}.json").read_bytes())
    now = json.loads(nnlm("check", folder, "--json").out)
    assert now.keys() >= before.keys()
    for group in ("exercises", "quiz"):
        for name, verdict in before[group].items():
            assert now[group][name].keys() >= verdict.keys()
            assert now[group][name]["status"] == verdict["status"], name
            assert now[group][name]["mistake"] == verdict["mistake"] or not verdict["mistake"], name


def assert_runs_on_todays_lab(nnlm, original, folder):
    for path in kit_path("nnlm_lab").rglob("*.py"):
        assert (
            folder / "nnlm_lab" / path.relative_to(kit_path("nnlm_lab"))
        ).read_bytes() == path.read_bytes()
    assert_checks_as_before(nnlm, original, folder)
    said = in_folder(folder, "nnlm_lab.progress(); nnlm_lab.hand_in()")
    right, wrong = ("affine", "logistic") if folder.name == "classic" else ("logistic", "affine")
    assert f"✓ {right}" in said and f"✗ {wrong}" in said
    with zipfile.ZipFile(folder / f"{folder.name}-hand-in.zip") as archive:
        handed_in = b"".join(map(archive.read, archive.namelist()))
    assert b"A note by the learner." in handed_in
    assert folder.name == "classic" or b"What the learner thinks about written_forward." in handed_in


@each_assignment
def test_a_course_exports_the_same_scores(original, course, assignment):
    assert_exports_as_before(original, course, assignment)


def test_feedback_has_the_markers_comments(course):
    run_in(course, "export", "from_scratch")
    page = (course / "results/from_scratch/feedback/wrong_2.html").read_text(encoding="utf-8")
    assert "Only the sign is wrong." in page and "Comment 3 for wrong_2, café" in page
    assert "np.exp(z)" in run_in(course, "show", "from_scratch", "wrong_2", "logistic")


@pytest.mark.parametrize("assignment", ["classic", pytest.param("from_scratch", marks=pytest.mark.slow)])
def test_a_regrade_changes_no_score_and_no_mark(original, course, assignment):
    marks = hand_marks(course)
    assert all(marks)
    assert grade(course, assignment, "--force")["changes"] == []
    assert_exports_as_before(original, course, assignment)
    assert hand_marks(course) == marks


@pytest.mark.slow
def test_a_new_release_and_the_first_download_undo_nothing(original, course):
    """The replacement, the accepted work and the later attempt all stand."""
    run_in(course, "release", "from_scratch")
    assert grade(course, "from_scratch", original / "downloads" / "from_scratch.zip")["changes"] == []
    assert_exports_as_before(original, course, "from_scratch")
    assert list(course.glob("records/from_scratch/attempts/replaced_7/*/2_forward.ipynb"))


@pytest.mark.slow
def test_an_old_hand_in_grades_in_a_new_course(original, tmp_path):
    (tmp_path / "class").mkdir()
    shutil.copy(original / "my-course/from_scratch/from_scratch-hand-in.zip", tmp_path / "class" / "one.zip")
    now = grade(new_course(tmp_path), "from_scratch", tmp_path / "class")["students"]["one"]["exercises"]
    before = json.loads((original / "expected" / "from_scratch.json").read_bytes())["exercises"]
    assert {name: now[name]["status"] for name in before} == {name: v["status"] for name, v in before.items()}


@each_assignment
def test_a_learners_answers_get_the_same_verdicts(nnlm, original, learner, assignment):
    assert_checks_as_before(nnlm, original, learner / assignment)


def test_a_learners_model_gives_the_same_answer(original, learner):
    said = run_in(learner / "from_scratch", "nearest", "could", "--model", "my_model.mat")
    assert said == (original / "expected" / "nearest.txt").read_text(encoding="utf-8")


@pytest.mark.slow
@each_assignment
def test_start_resumes_a_learners_folder(nnlm, original, learner, assignment):
    folder = learner / assignment
    work = {path: path.read_bytes() for path in folder.glob("*.*")}
    run_in(learner.parent, "start", "--assignment", assignment, "--no-lab")
    assert {path: path.read_bytes() for path in work} == work
    assert_runs_on_todays_lab(nnlm, original, folder)


@pytest.mark.slow
@each_assignment
@pytest.mark.parametrize("updater", ["version 1", "today's"])
def test_update_takes_in_a_new_release(nnlm, original, learner, new_releases, assignment, updater):
    folder, release = learner / assignment, new_releases / f"{assignment}.zip"
    update = f"nnlm_lab.update({str(release)!r})"
    in_folder(folder, update) if updater == "version 1" else run_in(folder, "update", release)
    for path in new_releases.glob(f"assignments/{assignment}/*.ipynb"):
        if updater == "version 1" and path.name == "0_warm_up.ipynb":
            continue  # That code takes only the notebooks that it knows.
        cells = {edits.source_of(cell) for cell in edits.load(folder / path.name)["cells"]}
        given = [
            c for c in edits.load(path)["cells"] if not c["metadata"].get("nbgrader", {}).get("solution")
        ]
        assert {edits.source_of(cell) for cell in given} <= cells
    assert_runs_on_todays_lab(nnlm, original, folder)
    in_folder(folder, update)
    assert assignment == "classic" or (folder / "0_warm_up.ipynb").exists()
    assert_checks_as_before(nnlm, original, folder)


def test_update_alone_asks_for_the_zip(nnlm, learner, monkeypatch):
    monkeypatch.chdir(learner / "classic")
    assert (done := nnlm("update")).code == 1 and "Give the course's zip" in done.err


@pytest.mark.slow
def test_corrections_arrive_after_the_old_update_was_overwritten(course, learner):
    """The old update() keeps no record of the release before."""
    with editing(course / "solutions/classic/classic.ipynb") as master:
        master["cells"][0]["source"] = "# A new title"
        cell = edits.find_cell(master, "affine_answer")
        cell["source"] = edits.source_of(cell).replace('"""', '"""Corrected. ', 1)
    run_in(course, "release", "classic")
    path, update = learner / "classic/classic.ipynb", f"nnlm_lab.update({str(course / 'classic.zip')!r})"
    in_tab = edits.load(path)
    in_folder(path.parent, update)
    edits.save(in_tab, path)
    in_folder(path.parent, update)
    now = edits.load(path)
    assert edits.source_of(now["cells"][0]) == "# A new title" and len(now["cells"]) == len(in_tab["cells"])
    assert "Corrected. " in edits.source_of(edits.find_cell(now, "affine_answer"))


def test_an_old_release_restores_a_deleted_notebook(original, learner):
    (lost := learner / "from_scratch" / "3_backward.ipynb").unlink()
    run_in(lost.parent, "update", original / "course" / "from_scratch.zip")
    released = original / "course" / "assignments" / "from_scratch" / lost.name
    assert edits.load(lost)["cells"] == edits.load(released)["cells"]


def test_all_that_old_notebooks_and_settings_import_is_there(original):
    sources = [(original / "course" / "nbgrader_config.py").read_text(encoding="utf-8")]
    for path in original.glob("course/solutions/*/*.ipynb"):
        sources += [edits.source_of(c) for c in edits.load(path)["cells"] if c["cell_type"] == "code"]
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    imports = {ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)}
    ours = sorted(line for line in imports if "nnlm" in line)
    assert len(ours) > 5
    exec("\n".join(ours), {})


@pytest.mark.slow
def test_old_notebooks_run_on_todays_lab(original, tmp_path):
    """On a small text, so that training takes no time. Its quiz has other answers than the masters'."""
    (tmp_path / "text.txt").write_text(stories.chinese(" "), encoding="utf-8")
    run_in(tmp_path, "start", "--no-lab")
    run_in(tmp_path, "data", "build", "text.txt", "--out", "own.mat", "--context-size", 2)
    run_in(tmp_path, "data", "use", "own.mat")
    for path in sorted(original.glob("course/solutions/*/*.ipynb")):
        cells = executed(tmp_path / "my-course" / "classic", path).cells
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        text = "\n".join(output.get("text") or output.data["text/plain"] for output in outputs)
        assert "✓" in text and not re.search("^○|^✗ (?!quiz_)|Warning", text, re.M), path.name
