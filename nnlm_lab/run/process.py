"""Starting a worker, giving it jobs, and holding each job to the limits."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

from nnlm_lab.errors import KitError
from nnlm_lab.language import _
from nnlm_lab.run.job import IMPORTING
from nnlm_lab.run.limits import Limits
from nnlm_lab.run.notebook import answer_tried

if sys.platform != "emscripten":  # A browser has no processes. See student/browser.py.
    import psutil

WORKER = Path(__file__).resolve().with_name("worker.py")
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
ENVIRONMENT = dict.fromkeys(_THREADS, "1") | {"MPLBACKEND": "agg", "PYTHONBREAKPOINT": "0"}

# Imported before the fork, and so only once. Any other library might leave something for the next job.
FOR_THE_DATA = ("scipy.io", "nnlm_lab.model.data", "nnlm_lab.model.training", "nnlm_lab.student.examples")
_SHARED = (*FOR_THE_DATA, "scipy.special", "scipy.sparse", "matplotlib.pyplot", "nnlm_lab.checker.spot")
_POLL_SECONDS = 0.01
_RUN_SECONDS = 60  # For all the steps of a job.
_PYTHON_BYTES = 150 << 20  # For Python itself and the usual libraries.
_IDLE_SHARE = 0.01  # A process that uses less of a processor than this is taken to be asleep.


@dataclass
class Report:
    """What a job said last of each answer. If it did not finish, `stop` says why, and `step` where."""

    answers: dict[str, dict[str, Any]] = field(default_factory=dict)
    step: str = ""
    stop: str = ""
    done: bool = False

    def read(self, line: bytes) -> None:
        """A student's code could have written the line, so one that makes no sense is passed over."""
        with contextlib.suppress(ValueError, RecursionError):
            match json.loads(line):
                case {"step": str(step)}:
                    self.step = step
                case {"name": str(name), "at": str(), "uses": list(), "failures": list()} as facts:
                    self.answers[name] = facts
                case {"done": True}:
                    self.done = True

    def allowed(self, for_answer: float, for_statement: float) -> float:
        """The seconds that its step may take."""
        return for_answer if answer_tried(self.step) else for_statement


class Worker:
    """Runs one job at a time. This one is for one's own work; grading's has another `command`."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        # On macOS, NumPy uses Accelerate, which is not safe to use after a fork.
        self._forks = hasattr(os, "fork") and sys.platform != "darwin"
        self._process: subprocess.Popen[bytes] | None = None

    def command(self, scratch: Path) -> tuple[list[str], dict[str, str], dict[str, Any]]:
        """How to start Python, its environment, and the worker's own settings."""
        return [sys.executable, "-P", "-X", "utf8", str(WORKER)], dict(os.environ), {}

    def start(self) -> subprocess.Popen[bytes]:
        """It returns at once, so that Python starts while the caller does something else."""
        if self._process is None or self._process.poll() is not None:
            self.close()
            self._scratch = Path(tempfile.mkdtemp(prefix="nnlm-")).resolve()
            command, environment, own = self.command(self._scratch)
            settings = {"fork": self._forks, "limits": asdict(self.limits)} | own
            self._process = subprocess.Popen(
                [*command, json.dumps(settings)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self._scratch,
                env=environment | ENVIRONMENT,
                # Ctrl-C is for the caller. In a worker it would look like a student's crash.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            self._end = weakref.finalize(self, _end, self._process, self._scratch)
        return self._process

    def run(
        self, job: dict[str, Any], files: Mapping[str, bytes | Path], seconds: tuple[float, float]
    ) -> Report:
        """Run a job in a new folder with these files. `seconds` are for one answer, and for one statement."""
        process, is_reusable = self.start(), False
        try:
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            write_files(folder, {"job.json": json.dumps(job).encode(), "report": b""})
            write_files(folder / "work", files)
            _hand_over(folder, self._scratch)
            with (folder / "report").open("rb") as lines:
                runner = self._begin(process, folder, [each for each in _SHARED if each in job["imports"]])
                report = self._watch(runner, lines, seconds)
            is_reusable = self._forks and bool(runner) and _clear(runner, self._scratch)
            return report
        finally:
            if not is_reusable:
                self.close()

    def close(self) -> None:
        if self._process:
            self._end()
            self._process = None

    def _begin(self, process: subprocess.Popen[bytes], folder: Path, libraries: list[str]) -> Any:
        """The process in which the job runs, unless that has ended and is gone already."""
        assert process.stdin and process.stdout and process.stderr
        with contextlib.suppress(OSError):  # A worker that has died is known by its silence.
            process.stdin.write(json.dumps([str(folder), libraries]).encode() + b"\n")
            process.stdin.flush()
        if not process.stdout.readline():
            words = process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise KitError(_("Python could not be started to try the answers: {error}", error=words))
        with contextlib.suppress(psutil.Error):
            return [first := psutil.Process(process.pid), *first.children(recursive=True)][-1]
        return None

    def _watch(self, runner: psutil.Process | None, lines: IO[bytes], seconds: tuple[float, float]) -> Report:
        report, unread, clock, step_began = Report(), b"", _Clock(), 0.0
        while not report.stop:
            time.sleep(_POLL_SECONDS)
            usage = _usage(runner) if runner else None  # One that is gone may have finished.
            *new, unread = (unread + lines.read(self.limits.file_bytes + 1)).split(b"\n")
            for line in new:
                report.read(line)
            if report.done:
                break
            now = clock.tick(usage) if usage else 0
            step_began = now if new else step_began
            if usage is None or lines.tell() > self.limits.file_bytes:
                report.stop = "crash"
            elif now > _RUN_SECONDS:
                report.step, report.stop = "", "time_limit"  # No one step is to blame.
            elif report.step != IMPORTING and now - step_began > report.allowed(*seconds):
                report.stop = "time_limit"
            elif usage["memory_info"].rss > self.limits.memory_bytes + _PYTHON_BYTES:
                report.stop = "memory_limit"
            elif usage["num_threads"] > self.limits.threads:
                report.stop = "thread_limit"
        return report


class _Clock:
    """Counts computing and sleeping. It reads no clock, so suspending the caller costs a student nothing."""

    def __init__(self) -> None:
        self._slept = self._idle = self._computed_when_busy = 0.0

    def tick(self, usage: dict[str, Any]) -> float:
        computed = sum(usage["cpu_times"][:2])
        if sys.platform == "linux":
            is_awake = usage["status"] in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
            self._slept += 0 if is_awake or computed > self._computed_when_busy else _POLL_SECONDS
            self._computed_when_busy = computed
        # Windows and macOS report every process as running, so there only its processor time tells.
        elif computed - self._computed_when_busy <= _IDLE_SHARE * self._idle:
            self._idle += _POLL_SECONDS
        else:
            self._computed_when_busy, self._idle = computed, 0.0
        return computed + self._slept + self._idle


def write_files(folder: Path, files: Mapping[str, bytes | Path]) -> None:
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.read_bytes())


def _usage(process: psutil.Process) -> dict[str, Any] | None:
    """None once it has ended."""
    with contextlib.suppress(psutil.Error):
        usage = process.as_dict(["cpu_times", "memory_info", "num_threads", "status"])
        return usage if usage["status"] != psutil.STATUS_ZOMBIE and all(usage.values()) else None
    return None


def _hand_over(folder: Path, scratch: Path) -> None:
    """A confinement that runs the worker as another user has given it the scratch folder."""
    if (owner := scratch.stat()).st_uid != folder.stat().st_uid:
        for path in (folder, *folder.rglob("*")):
            shutil.chown(path, owner.st_uid, owner.st_gid)


def _clear(runner: psutil.Process, scratch: Path) -> bool:
    """End a job's process, and remove all that it wrote. False if the next job might find any of it."""
    with contextlib.suppress(psutil.Error):
        runner.kill()
        while runner.status() != psutil.STATUS_ZOMBIE or runner.num_threads() > 1:
            time.sleep(_POLL_SECONDS / 10)
        with contextlib.suppress(OSError):
            for path in scratch.iterdir():
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
            return runner.parent().status() != psutil.STATUS_STOPPED
    return False


def _end(process: subprocess.Popen[bytes], scratch: Path) -> None:
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []:
            child.kill()
    process.kill()
    with contextlib.suppress(OSError), process:  # It closes the pipes, and waits.
        pass
    shutil.rmtree(scratch, ignore_errors=True)
