"""The one guard around code that is run for its answers. It stops accidents; grading is confined as well."""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from nnlm_lab.language import _

LAB = Path(__file__).resolve().parents[1]
SECRET_PACKAGES = ("nnlm_ref", "nnlm_course", "nnlm_kit")  # They hold the solutions.
_SYSTEM = ("/usr", "/lib", "/etc", "/proc", "/sys", "/dev", "/System", "/Library", "/nix", "C:/Windows")
_STARTS_A_PROGRAM = {"os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.startfile", "os.system"}
_STARTS_A_PROGRAM |= {"os.exec", "subprocess.Popen", "_winapi.CreateProcess"}
_USES_THE_NETWORK = {"socket.connect", "socket.getaddrinfo"}
_READS = {"open", "os.chdir", "os.listdir", "os.scandir"}
# For each event that changes files: how many of its arguments are paths.
_WRITES = {"os.mkdir": 1, "os.remove": 1, "os.rename": 2, "os.rmdir": 1, "os.truncate": 1, "os.chmod": 1}
_WRITES |= {"os.utime": 1, "os.link": 2, "os.symlink": 2, "shutil.rmtree": 1, "sqlite3.connect": 1}
_WATCHED = {*_STARTS_A_PROGRAM, *_USES_THE_NETWORK, *_READS, *_WRITES}
_guarded: list[tuple[Path, list[Path]]] = []  # The folder, and what else may be read.


class OutOfTime(KeyboardInterrupt):
    """Like an interrupt, it passes through `except Exception`."""


@contextlib.contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Run in this folder, with its modules. No other file is changed, and only Python's own are read."""
    _install_hook()
    folder = folder.resolve()
    python = [Path(each) for each in sys.path if "-packages" in each or each.startswith(sys.base_prefix)]
    python += [Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    readable = [path.resolve() for path in (*python, *map(Path, _SYSTEM), LAB)]
    before, loaded = (sys.path[:], tempfile.tempdir, sys.dont_write_bytecode), set(sys.modules)
    # The student's modules come last, so a numpy.py hides nothing.
    sys.path[:] = [*(each for each in sys.path if _is_inside(Path(each).resolve(), readable)), str(folder)]
    tempfile.tempdir, sys.dont_write_bytecode = str(folder), True
    with contextlib.chdir(folder):
        _guarded.append((folder, readable))
        try:
            yield
        finally:
            _guarded.pop()
            sys.path[:], tempfile.tempdir, sys.dont_write_bytecode = before
            for name in sys.modules.keys() - loaded:
                if folder.name in str(getattr(sys.modules[name], "__spec__", None)):
                    del sys.modules[name]


@contextlib.contextmanager
def time_limit(
    seconds: float, watches: Callable[[str], bool] = lambda file: "-packages" not in file
) -> Iterator[None]:
    """Raise OutOfTime in a loop that has computed for this long, where no other process can watch it."""
    stop_at, give_up_at = time.process_time() + seconds, time.monotonic() + 10 * seconds

    def trace(frame: FrameType, event: str, value: Any) -> Any:
        if event == "call" and not watches(frame.f_code.co_filename):
            return None
        if time.process_time() > stop_at or time.monotonic() > give_up_at:
            raise OutOfTime
        return trace

    debugger = sys.gettrace()
    sys.settrace(debugger or trace)
    try:
        yield
    finally:
        sys.settrace(debugger)


def _is_inside(path: Path, folders: list[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if not _guarded or event not in _WATCHED:
        return
    if event in _STARTS_A_PROGRAM:
        raise PermissionError(_("an answer may not start another program"))
    if event in _USES_THE_NETWORK:
        raise PermissionError(_("an answer may not use the network"))
    folder, readable = _guarded[-1]
    writes = _WRITES.get(event, event == "open" and bool(args[2] & (os.O_WRONLY | os.O_RDWR)))
    for given in args[: writes or 1]:
        if not isinstance(given, str | bytes | os.PathLike) or given == os.devnull:
            continue
        path = Path(os.path.realpath(os.fsdecode(given)))
        if path.is_relative_to(folder):
            continue
        if writes or not _is_inside(path, readable) or set(path.parts).intersection(SECRET_PACKAGES):
            raise PermissionError(_("an answer may not use {path}, which is outside its folder", path=path))


@cache
def _install_hook() -> None:
    sys.addaudithook(_audit)  # Python cannot remove a hook, so it stays, and does nothing.
