"""The program that runs jobs: each in a fork of itself, or only one where forks are not safe.

It is run as a script, with its settings as JSON. Each line that it reads names a job's folder, and is
answered once the job has begun. The job is a file there, so no student's code stays in this process.
"""

import contextlib
import ctypes
import gc
import importlib.util
import json
import os
import runpy
import signal
import site
import sys
from pathlib import Path
from typing import Any

_NOT_DUMPABLE = (4, 0, 0, 0, 0)  # So that a job cannot read or change the memory of this process.


def main(settings: dict[str, Any]) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    gc.disable()  # Importing makes no garbage, and a fork that searched it would have to copy it all.
    load_kit(settings)
    forbid_forks = runpy.run_path(settings["filter"])["forbid_forks"] if "filter" in settings else bool
    if sys.platform == "linux":
        ctypes.pythonapi.prctl(*_NOT_DUMPABLE)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    child = 0
    for folder, libraries in map(json.loads, requests):
        if child:
            os.waitpid(child, 0)  # Not before: it must be there to be watched, however soon it ends.
        for library in libraries:
            with contextlib.suppress(Exception):
                importlib.import_module(library)
        gc.freeze()
        child = os.fork() if settings["fork"] else 0
        if child or not settings["fork"]:
            replies.write(b"begun\n")
        if not child:
            try:
                requests.close()
                replies.close()
                set_limits(settings["limits"])
                forbid_forks()
                run(Path(folder))
            finally:
                os._exit(0)
    if child:
        with contextlib.suppress(OSError):
            os.kill(child, signal.SIGKILL)
    os._exit(0)


def load_kit(settings: dict[str, Any]) -> None:
    """Make nnlm_lab importable without the folder around it, which may hold the solutions."""
    sys.path += settings.get("libraries", [])
    spec = importlib.util.spec_from_file_location("nnlm_lab", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["nnlm_lab"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["nnlm_lab"])
    importlib.import_module("nnlm_lab.run.job")
    site.setquit()


def run(folder: Path) -> None:
    from nnlm_lab.run.job import run_job

    gc.enable()
    job = json.loads((folder / "job.json").read_bytes())
    with (folder / "report").open("ab", buffering=0) as report:
        run_job(job, folder / "work", lambda line: report.write(f"{line}\n".encode()))


def set_limits(limits: dict[str, Any]) -> None:
    """What the system can enforce by itself. Time and memory are watched from outside as well."""
    if sys.platform == "win32":
        return
    import resource

    wanted = {
        resource.RLIMIT_CPU: 180,  # In case the watcher is gone.
        resource.RLIMIT_FSIZE: limits["file_bytes"],
        resource.RLIMIT_NOFILE: 64,
        resource.RLIMIT_CORE: 0,
    }
    if sys.platform == "linux":
        # Libraries reserve addresses that they never fill, so the watcher holds the exact limit.
        wanted[resource.RLIMIT_DATA] = limits["memory_bytes"] + (1 << 30)
    for kind, most in wanted.items():
        with contextlib.suppress(ValueError, OSError):  # The limit is lower already.
            resource.setrlimit(kind, (most, most))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
