"""Each means of confinement, for real. It is tried only on files, processes and listeners made here."""

import ctypes
import json
import os
import pickle
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import nnlm_ref
from courses import new_course
from lms_samples import notebook, write_tree
from nnlm_course import confinement as package
from nnlm_course.confinement import (
    NotConfined,
    best_confinement,
    confinement,
    prefixes,
    seccomp,
    unconfined,
    view,
)
from nnlm_course.confinement.view import environment, library_folders, python_command
from nnlm_lab.run.guard import LAB

MEANS = {"linux": ["bubblewrap", "Landlock"], "darwin": ["sandbox-exec"]}.get(sys.platform, [])
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
TRY_EACH = """
import json, os, sys
sys.path += json.loads(sys.argv[2])
done = []
for name, code in json.loads(sys.argv[1]).items():
    try:
        exec(code)
        done.append(name)
    except Exception as error:
        print(name, repr(error), file=sys.stderr)
print(json.dumps(done))
"""


def has_landlock():
    return ctypes.CDLL(None).syscall(444, None, 0, 1) > 0


def succeeding(confined, **tries):
    """The names of the pieces of code that run to their end."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        shutil.copy(seccomp.__file__, scratch)
        libraries = json.dumps([*map(str, view.library_folders()), folder])
        words = [*confined.command(scratch), *python_command(), "-c", TRY_EACH, json.dumps(tries), libraries]
        return set(json.loads(subprocess.check_output(words, cwd=scratch, env=environment(scratch))))


@pytest.fixture
def no_bubblewrap(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.fixture(params=MEANS)
def confine(request):
    """`confinement`, on a computer where this means comes first. Without Landlock, it must refuse."""
    if request.param == "Landlock":
        request.getfixturevalue("no_bubblewrap")

    def make(*hidden):
        if request.param == "Landlock" and not has_landlock():
            with pytest.raises(NotConfined, match="Landlock: this kernel does not offer it"):
                confinement(hidden)
            return None
        made = pickle.loads(pickle.dumps(confinement(hidden)))
        if request.param == "bubblewrap" and made.name != "bubblewrap":
            pytest.skip("needs a bubblewrap that may run")
        assert (made.name, made.network_is_open) == (request.param, False)
        return made

    return make


def test_nothing_outside_is_read_changed_or_reached(confine, tmp_path):
    (course := tmp_path / "course").mkdir()
    database, beside = course / "gradebook.db", tmp_path / "letter.txt"
    beside.write_text("private", encoding="utf-8")
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("create table marks (score)")

    def state():
        return [(path.read_bytes(), path.stat().st_mode, path.stat().st_mtime) for path in (database, beside)]

    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
    ):
        datagrams.bind(("127.0.0.1", 0))
        datagrams.setblocking(False)
        refused = {
            "sqlite": f"import sqlite3; sqlite3.connect({str(database)!r}).execute('drop table marks')",
            "beside": f"open({str(beside)!r}).read()",
            "ctypes": f"import ctypes; assert ctypes.CDLL(None).open({bytes(beside)!r}, 0) >= 0",
            "link": f"os.symlink({str(beside)!r}, 'link'); open('link').read()",
            "listing": f"assert os.listdir({str(course)!r})",
            "new_file": f"open({str(course / 'new')!r}, 'w')",
            "truncate": f"os.truncate({str(beside)!r}, 1)",
            "reference": f"open({nnlm_ref.__file__!r})",
            "grader": f"open({package.__file__!r})",
            "library": f"open({str(LAB / '__init__.py')!r}, 'a')",
            "tcp": f"import socket; socket.create_connection({listener.getsockname()!r}).close()",
            "signal": f"assert os.getpid() != {os.getpid()}; os.kill({os.getpid()}, 0)",
        }
        if sys.platform == "linux":
            refused["variables"] = f"assert os.getpid() != {os.getpid()}; open('/proc/{os.getpid()}/environ')"
        without_effect = {
            "chmod": f"os.chmod({str(beside)!r}, 0o777)",
            "utime": f"os.utime({str(beside)!r}, (1, 1))",
            "udp": f"import socket; socket.socket(type=2).sendto(b'x', {datagrams.getsockname()!r})",
        }
        before = state()
        if confined := confine(course):
            assert not succeeding(confined, **refused, **without_effect) & refused.keys()
            assert state() == before
            with pytest.raises(BlockingIOError):
                datagrams.recv(1)
        if os.access(LAB / "__init__.py", os.W_OK):  # Each of them works where nothing stops it.
            assert succeeding(unconfined(), **refused, **without_effect) == {*refused, *without_effect}


@pytest.mark.slow
def test_what_a_notebook_needs_works(confine):
    tries = {
        "libraries": "import numpy, scipy.special, sqlite3, IPython",
        "lab": f"open({str(LAB / '__init__.py')!r}); os.listdir({str(LAB)!r})",
        "files": "import pathlib; os.mkdir('a'); pathlib.Path('a/b').touch(); os.stat('a/b')",
        "copying": "import shutil; shutil.copytree('a', 'c'); shutil.move('c/b', 'd'); shutil.rmtree('c')",
        "database": "import sqlite3; sqlite3.connect('own.db').execute('create table t (x)')",
        "asyncio": "import asyncio; asyncio.run(asyncio.sleep(0))",
        "nowhere": "open(os.devnull, 'w').write('x')",
        "limits": "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))",
    }
    if sys.platform == "linux":
        tries["fork"] = (
            "if not os.fork(): os._exit(not open('/proc/self/statm').read())\nassert not os.wait()[1]"
        )
    if confined := confine():
        assert succeeding(confined, **tries) == set(tries)


def test_a_library_folder_shows_its_packages_but_not_the_kit_or_a_course_around_it(
    confine, tmp_path, monkeypatch
):
    """As when the kit is installed from a wheel, into a venv inside the course folder."""
    library = tmp_path / "course" / ".venv" / "site-packages"
    secrets = ("nnlm_ref/__init__.py", "nnlm_kit/solutions/a.ipynb", "../../gradebook.db")
    for name in ("harmless.py", *secrets):
        (library / name).parent.mkdir(parents=True, exist_ok=True)
        (library / name).touch()
    (library / "shortcut").symlink_to(library / "nnlm_ref")
    folders = [*library_folders(), library]
    for module in (view, prefixes):
        monkeypatch.setattr(module, "library_folders", lambda: folders)
    tries = {name: f"open({str(library / name)!r})" for name in (*secrets, "shortcut/__init__.py")}
    if confined := confine(tmp_path / "course"):
        assert succeeding(confined, harmless="import harmless", **tries) == {"harmless"}


@on_linux
def test_the_filters_allow_threads_but_no_process_and_no_signal():
    tries = {
        "filters": "import seccomp; assert seccomp.close_gaps(signals=True) and seccomp.forbid_forks()",
        "thread": "import threading; (thread := threading.Thread()).start(); thread.join()",
        "fork": "os.fork() or os._exit(0)",
        "program": "import subprocess; subprocess.run([sys.executable, '-V'])",
        "signal": "os.kill(os.getpid(), 0)",
        "emptying": "open('a', 'w').close(); os.open('a', os.O_RDONLY | os.O_TRUNC)",
    }
    assert succeeding(unconfined(), **tries) == {"filters", "thread"}


@on_linux
@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("", "bubblewrap: it is not installed"),
        ("echo 'bwrap: No permissions' >&2; exit 1", "bubblewrap: bwrap: No permissions"),
        (
            f'while [ "$1" != {python_command()[0]} ] || [ "$2" != -S ]; do shift; done; exec "$@"',
            "files open",
        ),
    ],
)
def test_the_self_test_decides_and_a_refusal_says_what_to_do(
    no_bubblewrap, tmp_path, monkeypatch, script, reason
):
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}", encoding="utf-8")
        (tmp_path / "bwrap").chmod(0o755)
    assert best_confinement().name == ("Landlock" if has_landlock() else "")
    # The filter for forks also hides Landlock, as an old kernel does.
    hide_landlock = f"import sys, os; sys.path.append({str(Path(seccomp.__file__).parent)!r}); import seccomp"
    old_kernel = [
        sys.executable,
        "-c",
        f"{hide_landlock}; seccomp.forbid_forks(); os.execv(sys.argv[1], sys.argv[1:])",
    ]
    landlock = prefixes.landlock
    monkeypatch.setattr(prefixes, "landlock", lambda *given: old_kernel + landlock(*given))
    with pytest.raises(NotConfined) as refusal:
        confinement([], network_may_be_open=True)
    for words in (reason, "Landlock: this kernel does not offer it", "WSL", "--unconfined"):
        assert words in str(refusal.value)


@on_linux
def test_an_open_network_refuses_unless_it_is_allowed(confined, monkeypatch):
    closed = prefixes.bubblewrap
    for means in ("bubblewrap", "landlock"):
        monkeypatch.setattr(prefixes, means, lambda *given: [*closed(*given), "--share-net"])
    with pytest.raises(NotConfined, match="it left the network open"):
        confinement([])
    assert confinement([], network_may_be_open=True).network_is_open


def test_windows_refuses_but_runs_ones_own_code(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(NotConfined, match="WSL"):
        confinement([])
    assert best_confinement().command(tmp_path) == []


@pytest.mark.slow
def test_grading_runs_inside_it(confine, nnlm, tmp_path, monkeypatch):
    """The answer is right only if it cannot open a file beside the course."""
    (beside := tmp_path / "letter.txt").touch()
    answer = f"""def logistic(z):
    import ctypes
    assert ctypes.CDLL(None).open({bytes(beside)!r}, 0) < 0
    return 1 / (1 + np.exp(-z))"""
    work = write_tree(tmp_path / "class", {"ann/classic.ipynb": notebook(answers={"logistic": answer})})
    monkeypatch.chdir(new_course(tmp_path))

    def status(*options):
        done = nnlm("grade", "classic", work, "--json", *options)
        return json.loads(done.out)["students"]["ann"]["exercises"]["logistic"]["status"]

    if confine():
        assert status() == "passed"
    monkeypatch.setattr(package, "_means", dict)
    refused = nnlm("grade", "classic", work, "--force")
    assert refused.code == 1 and "--unconfined" in refused.err
    assert status("--force", "--unconfined") == "failed"
