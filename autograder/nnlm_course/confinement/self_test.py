"""Trying, from inside a confinement, what students' code must not be able to do."""

import json
import socket
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import nnlm_ref
from nnlm_course.confinement.view import environment, library_folders, python_command
from nnlm_lab.run.guard import LAB

_SECONDS = 120
_PROBE = """
import json, socket, sys
marker, reference, lab, port, *libraries = sys.argv[1:]
sys.path += libraries
import numpy
open(lab).close(), open("own file", "w").close()

def can(action, *arguments):
    try:
        action(*arguments).close()
    except OSError:
        return False
    return True

reads, writes = can(open, marker) or can(open, reference), can(open, marker, "a")
print(json.dumps([reads, writes, can(socket.create_connection, ("127.0.0.1", int(port)), 10)]))
"""


def self_test(prefix: Callable[[Path], list[str]]) -> tuple[str, bool]:
    """Why the files are not safe or nothing could be run, if so; and whether the network may be open."""
    try:
        with (
            tempfile.TemporaryDirectory(prefix="nnlm-") as scratch,
            tempfile.NamedTemporaryFile(prefix="nnlm-") as marker,
            socket.create_server(("127.0.0.1", 0)) as listener,
        ):
            given = [marker.name, nnlm_ref.__file__, LAB / "__init__.py", listener.getsockname()[1]]
            probe = [*python_command(), "-c", _PROBE, *map(str, given + library_folders())]
            done = subprocess.run(
                prefix(Path(scratch)) + probe,
                cwd=scratch,
                env=environment(Path(scratch)),
                input=b"",
                capture_output=True,
                timeout=_SECONDS,
            )
    except FileNotFoundError:
        return "it is not installed", True
    except subprocess.TimeoutExpired:
        return f"it gave no reply in {_SECONDS} s", True
    except OSError as error:
        return f"it could not be tested ({error.strerror})", True
    if done.returncode or not done.stdout.startswith(b"["):
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return last_words or "Python did not start in it", True
    reads, writes, connects = json.loads(done.stdout)
    return "it left files open" if reads or writes else "", connects
