"""`nnlm init` and `nnlm release`."""

import errno
import json
import subprocess
import sys
import zipfile

import pytest

import notebook_edits as edits
from courses import editing, run_in
from nnlm_course.confinement.view import library_folders
from nnlm_lab.files import write_atomically
from nnlm_lab.notebooks.package_copy import files_under

# Without `site`, so that an editable install of the kit is not found either.
AS_A_STUDENT = """
import json, sys
sys.path += json.loads(sys.argv[1])
sys.modules.update(dict.fromkeys(["nnlm_ref", "nnlm_course", "nbgrader"]))
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.enable_gui = lambda gui=None: None
for cell in json.load(open("classic.ipynb", encoding="utf-8"))["cells"]:
    if cell["cell_type"] == "code":
        shell.run_cell("".join(cell["source"])).raise_error()
import nnlm_lab
print(nnlm_lab.__file__, nnlm_lab.data_path(), len(nnlm_lab.load_data().vocab))
"""


@pytest.fixture(scope="module")
def released(fresh_course):
    run_in(course := fresh_course(), "release", "classic")
    return course


def test_init_works_without_the_venv_on_the_path_and_never_overwrites(nnlm, tmp_path, monkeypatch, released):
    monkeypatch.setenv("PATH", "")
    assert nnlm("init", tmp_path / "new").code == 0
    seed = (tmp_path / "new" / "secret_seed.json").read_bytes()
    assert seed != (released / "secret_seed.json").read_bytes()
    assert "already" in nnlm("init", tmp_path / "new").err
    assert (tmp_path / "new" / "secret_seed.json").read_bytes() == seed
    (tmp_path / "nbgrader_config.py").write_text("mine", encoding="utf-8")
    assert "of its own" in nnlm("init", tmp_path).err and not (tmp_path / "solutions").exists()
    monkeypatch.chdir(tmp_path)
    assert "nnlm init" in nnlm("release", "classic").err


def test_the_zip_is_the_folder_and_holds_no_secret(released):
    with zipfile.ZipFile(released / "classic.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    folder = released / "assignments"
    assert files == {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }
    assert {name.split("/")[1] for name in files} == {"classic.ipynb", "README.md", "nnlm_lab", "data"}
    seed = str(json.loads((released / "secret_seed.json").read_bytes())["seed"]).encode()
    assert not any(seed in content for content in files.values())
    assert b"BEGIN SOLUTION" not in files["classic/classic.ipynb"]


@pytest.mark.slow
def test_the_zip_runs_where_only_its_own_nnlm_lab_can_be_imported(released, tmp_path):
    with zipfile.ZipFile(released / "classic.zip") as archive:
        archive.extractall(tmp_path)
    with editing(tmp_path / "classic" / "classic.ipynb") as notebook:
        edits.set_answer(notebook, "logistic", "def logistic(z):\n    return 1 / (1 + np.exp(-z))")
    command = [
        sys.executable,
        "-S",
        "-X",
        "utf8",
        "-c",
        AS_A_STUDENT,
        json.dumps(list(map(str, library_folders()))),
    ]
    done = subprocess.run(command, cwd=tmp_path / "classic", capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "✓ logistic" in done.stdout and "○ affine" in done.stdout
    assert done.stdout.splitlines()[-1].count(str(tmp_path)) == 2


def test_a_release_that_fails_changes_nothing(released, nnlm, monkeypatch, tmp_path):
    def refused(*args):
        before = [
            path.read_bytes()
            for path in (released / "classic.zip", released / "assignments/classic/classic.ipynb")
        ]
        done = nnlm("release", "classic", *args)
        assert before == [
            path.read_bytes()
            for path in (released / "classic.zip", released / "assignments/classic/classic.ipynb")
        ]
        assert done.code == 1
        return done.err

    monkeypatch.chdir(released)
    zipfile.ZipFile(tmp_path / "submissions.zip", "w").close()
    assert "not a release" in refused("--out", tmp_path / "submissions.zip")
    master = released / "solutions" / "classic" / "classic.ipynb"
    original = master.read_bytes()
    for change, said in (
        ({"grade_id": "sigmoid"}, "no exercise"),
        ({"grade_id": "affine"}, "twice"),
        ({"points": -1}, "0 or more"),
    ):
        with editing(master) as notebook:
            edits.find_cell(notebook, "logistic")["metadata"]["nbgrader"].update(change)
        assert said in refused()
        master.write_bytes(original)
    with editing(master) as notebook:
        edits.set_answer(notebook, "logistic", "def logistic(z):\n    ### BEGIN SOLUTION\n    return z")
    assert "nbgrader cannot release" in refused()
    master.write_bytes(original)


def test_a_release_holds_only_what_is_listed(course, nnlm):
    with editing(course / "solutions/classic/classic.ipynb") as master:
        text = "![](attachment:a%20b.png)\nBEGIN SOLUTION\n![](attachment:a)\nEND SOLUTION"
        pasted = {"a b.png": "U0hPV04=", "a": "U0VDUkVU", "unused.png": "U0VDUkVU"}
        tags = {"grade": True, "solution": True, "locked": False, "schema_version": 3, "points": 1}
        master["cells"].append(
            edits.new_cell(text, "markdown")
            | {"id": "why", "attachments": {name: {"image/png": each} for name, each in pasted.items()}}
            | {"metadata": {"nbgrader": tags | {"grade_id": "why"}, "note": "U0VDUkVU"}}
        )
        master["metadata"]["widgets"] = {"state": "U0VDUkVU"}
    for name in ("data/grades.csv", "data/exam/key.txt", "solutions/classic/key.txt"):
        write_atomically(course / name, "U0VDUkVU")
    assert "data/exam, data/grades.csv, solutions/classic/key.txt." in nnlm("release", "classic").out
    with zipfile.ZipFile(course / "classic.zip") as archive:
        assert not [name for name in archive.namelist() if b"U0VDUkVU" in archive.read(name)]
        assert b"U0hPV04=" in archive.read("classic/classic.ipynb")


def test_what_a_person_put_in_the_release_moves_to_backups(course, nnlm):
    run_in(course, "release", "classic")
    folder = course / "assignments" / "classic"
    with editing(course / "solutions/classic/classic.ipynb") as master:
        master["cells"][0]["source"] = "A new title"
    assert nnlm("release", "classic").code == 0 and not (course / "backups").exists()
    released = files_under(folder)
    mine = {"classic.ipynb": b"edited", "slides/week 1.pdf": b"%PDF", "data/notes.txt": b"", ".hidden": b"1"}
    for name, content in mine.items():
        write_atomically(folder / name, content)
    said = nnlm("release", "classic").out
    (backup,) = course.glob("backups/classic/*")
    assert {
        p.relative_to(backup).as_posix(): p.read_bytes() for p in backup.rglob("*") if p.is_file()
    } == mine
    assert all(name in said for name in (*mine, str(backup)))
    assert files_under(folder) == released and list(folder.parent.iterdir()) == [folder]


def test_a_release_that_cannot_be_written_leaves_the_last_one(course, nnlm, monkeypatch):
    run_in(course, "release", "classic")
    before = files_under(folder := course / "assignments" / "classic")
    with editing(course / "solutions/classic/classic.ipynb") as master:
        master["cells"][0]["source"] = "A new title"

    def until_the_disk_is_full(path, content):
        if path.name == "model.mat":
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        write_atomically(path, content)

    monkeypatch.setattr("nnlm_course.term.release_folder.write_atomically", until_the_disk_is_full)
    assert "No space left" in nnlm("release", "classic").err
    assert files_under(folder) == before and list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("own_rules", [None, b"*.log\r\n!*.json"])
def test_git_sees_only_masters_data_and_settings(tmp_path, own_rules):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    if own_rules:
        (tmp_path / ".gitignore").write_bytes(own_rules)
    run_in(tmp_path, "init", ".")
    wanted = {".gitignore", "nbgrader_config.py", "course.toml", *files_under(tmp_path)}
    wanted -= {"secret_seed.json", "gradebook.db"}
    for name in (
        "course.toml",
        "in.zip",
        "data/grades.csv",
        "solutions/classic/kim.xlsx",
        "ann/classic.ipynb",
    ):
        write_atomically(tmp_path / name, "")
    rules = (tmp_path / ".gitignore").read_bytes()
    run_in(tmp_path, "release", "classic")
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=tmp_path, text=True)
    assert set(listed.splitlines()) == wanted and "solutions/classic/classic.ipynb" in wanted
    assert rules.startswith(own_rules or b"") and rules == (tmp_path / ".gitignore").read_bytes()


def test_grading_against_other_data_than_was_released_is_pointed_out(course, nnlm):
    (released := course / "assignments" / "classic" / "data").mkdir(parents=True)
    (released / "data.mat").write_bytes(b"the data of an earlier release")
    assert "not the data that was released" in nnlm("grade", "classic").err


@pytest.mark.parametrize("command", ["release", "grade"])
def test_a_quiz_without_a_record_of_the_data_is_refused(course, nnlm, command):
    (course / "data" / "experiments.json").unlink()
    done = nnlm(command, "classic")
    assert done.code == 1 and "nnlm experiments" in done.err
