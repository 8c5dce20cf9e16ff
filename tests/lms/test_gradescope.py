"""The Gradescope zip, unpacked and run as Gradescope does, under a temporary root."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from lms_samples import notebook, write_tree, zipped
from nnlm_course.cli import main
from nnlm_course.course.folder import SEED_FILE

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs Linux, as root"),
]
# In place of downloading, this uv gives the image a copy of this Python and of the libraries it asks for.
UV = """#!/bin/sh
root=$AUTOGRADER_ROOT
case $1 in
    venv) exec "$root/python/bin/python$3" -m venv --without-pip "$4" ;;
    pip) test -f "$7" && mv "$root"/downloads/* "$root"/venv/lib/python*/site-packages/ ;;
esac
"""


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def required(root):
    """The names in the image's requirements.txt, and of all that those libraries need."""
    lines = (root / "source" / "requirements.txt").read_text(encoding="utf-8").split()
    names = [Requirement(line).name for line in lines]
    for name in names:
        for need in map(Requirement, metadata.requires(name) or []):
            if need.name not in names and (not need.marker or need.marker.evaluate({"extra": ""})):
                names.append(need.name)
    return names


def stage_downloads(root):
    leave_out = shutil.ignore_patterns("site-packages", "test", "tests", "config-*", "*.opt-?.pyc")
    python = f"python{sysconfig.get_python_version()}"
    trees = {Path(sysconfig.get_path("stdlib")): root / "python" / "lib" / python}
    for library in map(metadata.distribution, required(root)):
        tops = {file.parts[0] for file in library.files} - {"..", "__pycache__"}
        trees |= {library.locate_file(top): root / "downloads" / top for top in tops}
    (root / "downloads").mkdir()
    for source, target in trees.items():
        if source.is_dir():
            shutil.copytree(source, target, ignore=leave_out, copy_function=link_or_copy)
        else:
            link_or_copy(source, target)
    write_tree(root, {"python/bin/": b"", "tools/uv": UV.encode()})
    (root / "tools" / "uv").chmod(0o755)
    shutil.copy(sys.executable, root / "python" / "bin" / python)
    for library in Path(sys.base_prefix, "lib").glob("libpython*.so*"):
        shutil.copy(library, root / "python" / "lib")


def run_script(root, *command):
    environment = {
        "AUTOGRADER_ROOT": str(root),
        "PATH": f"{root}/tools:/usr/bin:/bin",
        "LD_LIBRARY_PATH": f"{root}/python/lib",
    }
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    # pytest's own folders are closed to other users, which would hide the seed by accident.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        root = Path(folder)
        root.chmod(0o755)
        assert main(["init", str(course)]) == 0
        patch.chdir(course)
        assert main(["export", "classic", "--gradescope", "--out", "autograder.zip"]) == 0
        patch.undo()
        with zipfile.ZipFile(course / "autograder.zip") as archive:
            for member in archive.infolist():
                Path(archive.extract(member, root / "source")).chmod(member.external_attr >> 16)
        shutil.copy(root / "source" / "run_autograder", root)
        stage_downloads(root)
        run_script(root, "bash", "source/setup.sh")
        yield root


def submit(root, files):
    shutil.rmtree(root / "submission", ignore_errors=True)
    write_tree(root / "submission", files)
    printed = run_script(root, root / "run_autograder")
    return json.loads((root / "results" / "results.json").read_bytes()), printed


def test_it_installs_the_libraries_that_it_runs_on_and_not_the_kit(image):
    names = required(image)
    assert "numpy" in names and not any("nnlm" in name or "nbgrader" in name for name in names)


def test_work_is_graded_and_no_case_reaches_the_student(image):
    answers = {
        "logistic": "def logistic(z):\n    return 1 / (1 + np.exp(z))",
        "affine": "def affine(weights, state, bias):\n    while np.ones(65_000_000).any(): pass",
        "bias_gradient": "def bias_gradient(deriv):\n    raise ValueError('leak' + str(deriv))",
    }
    results, printed = submit(image, {"work.zip": zipped({"classic (1).ipynb": notebook(answers=answers)})})
    tests = {test["name"]: test for test in results["tests"]}
    assert {name for name, test in tests.items() if test["status"] == "failed"} == set(answers)
    assert all(test["score"] == test["max_score"] * (name not in answers) for name, test in tests.items())
    assert results["score"] == sum(test["score"] for test in tests.values()) > 0
    assert "300 MB" in tests["affine"]["output"]
    assert "sign" in tests["logistic"]["output"] and "classic (1).ipynb" in results["output"]
    assert "leak" not in json.dumps(results) + printed and "it raised ValueError" in printed
    assert results["stdout_visibility"] == "hidden"


def test_students_code_runs_as_a_user_who_cannot_see_the_seed_or_the_reference(image):
    answers = {
        "affine": "def affine(*given):\n    import nnlm_ref\n    return nnlm_ref.affine(*given)",
        "logistic": "import os\ndef logistic(z):\n    return (os.getuid() == 65534) / (1 + np.exp(-z))",
    }
    results, _ = submit(image, {"classic.ipynb": notebook(answers=answers)})
    statuses = {test["name"]: test["status"] for test in results["tests"]}
    assert (statuses["affine"], statuses["logistic"]) == ("failed", "passed")

    def readable(path):
        assert (image / path).is_file()
        return not subprocess.call(["test", "-r", image / path], user=65534, group=65534, extra_groups=[])

    assert readable("venv/pyvenv.cfg") and readable("source/nnlm_lab/__init__.py")
    assert not any(
        map(readable, [f"source/{SEED_FILE}", "source/nnlm_ref/forward.py", "results/results.json"])
    )


def test_unreadable_work_is_told_why(image):
    results, _ = submit(image, {"classic.pdf": b"%PDF"})
    assert "NOT GRADED" in results["output"] and "only classic.pdf" in results["output"]
    assert results["extra_data"] == {"status": "needs_review"} and not results["tests"]


@pytest.fixture
def without_landlock(image):
    """As in gVisor. Yields the script that Gradescope runs."""
    script, launcher = image / "run_autograder", image / "source/nnlm_course/confinement/launcher.py"
    before = {path: path.read_bytes() for path in (script, launcher)}
    launcher.write_bytes(before[launcher].replace(b"444, 445, 446", b"-1, -1, -1"))
    yield script
    for path, content in before.items():
        path.write_bytes(content)


def test_an_open_network_is_only_reported(image, without_landlock):
    results, printed = submit(image, {"classic.ipynb": notebook()})
    assert results["score"] == sum(test["max_score"] for test in results["tests"]) > 0
    assert "can use the network" in printed and "network" not in results["output"]


def test_nothing_is_graded_if_the_solutions_can_be_read(image, without_landlock):
    without_landlock.write_bytes(without_landlock.read_bytes().replace(b"-R go= ", b"-R go=rX "))
    results, printed = submit(image, {"classic.ipynb": notebook()})
    assert "NOT GRADED" in results["output"] and not results["tests"]
    assert "another user: it left files open" in printed
