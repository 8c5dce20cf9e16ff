"""For each means of confinement, the words that go before a command."""

import json
import os
import shutil
import sysconfig
from collections.abc import Callable
from pathlib import Path

from nnlm_course.confinement.view import LINUX, View, library_folders, python_command

Prefix = Callable[[View, Path], list[str]]
RUN_AS = "NNLM_RUN_AS"  # A user's number. Gradescope's script sets it, as it runs as root.


def nothing(view: View, scratch: Path) -> list[str]:
    return []


def bubblewrap(view: View, scratch: Path) -> list[str]:
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--cap-drop", "ALL", "--new-session"]
    command += ["--die-with-parent", "--as-pid-1", "--proc", "/proc", "--dev", "/dev"]
    frozen = ["/", "/dev"]
    for path in sorted(view):  # A folder comes before what is inside it.
        seen_so_far = next((view[parent] for parent in path.parents if parent in view), False)
        if view[path] and not seen_so_far:
            command += ["--ro-bind", str(path), str(path)]
        elif seen_so_far and not view[path] and path.is_dir():
            command += ["--tmpfs", str(path)]
            frozen.append(str(path))
        elif seen_so_far and not view[path]:
            command += ["--ro-bind", "/dev/null", str(path)]
    for link in filter(Path.is_symlink, map(Path, LINUX)):  # A second mount would show what the first hides.
        command += ["--symlink", str(link.resolve()), str(link)]
    command += ["--bind", str(scratch), str(scratch)]
    return command + [word for path in frozen for word in ("--remount-ro", path)]


def landlock(view: View, scratch: Path) -> list[str]:
    listed = [Path(sysconfig.get_path("stdlib")).resolve(), *library_folders()]
    return _launcher(scratch, view={str(path): seen for path, seen in view.items()}, listed=listed)


def another_user(view: View, scratch: Path) -> list[str]:
    """The files' modes must do the hiding, and the network stays open."""
    return _launcher(scratch)


def _launcher(scratch: Path, **settings: object) -> list[str]:
    settings |= {"scratch": scratch, "user": os.environ.get(RUN_AS)}
    script = Path(__file__).with_name("launcher.py")
    return [python_command()[0], "-S", str(script), json.dumps(settings, default=str)]


def sandbox_exec(view: View, scratch: Path) -> list[str]:
    """Of the rules that fit, the last one counts. Paths are parameters, so that none needs quoting."""
    rules = [
        "(version 1) (deny default)",
        "(allow process-exec process-fork sysctl-read file-read-metadata)",
        "(allow signal process-info* (target same-sandbox))",
        '(allow file-read* (literal "/") (literal "/dev/urandom") (literal "/dev/random"))',
    ]
    command = ["/usr/bin/sandbox-exec", "-D", f"SCRATCH={scratch}"]
    for number, path in enumerate(sorted(view)):
        command += ["-D", f"PATH{number}={path}"]
        verdict = "allow" if view[path] else "deny"
        rules.append(f'({verdict} file-read-data file-map-executable (subpath (param "PATH{number}")))')
    rules.append('(allow file-read-data file-write* (subpath (param "SCRATCH")) (literal "/dev/null"))')
    return [*command, "-p", "\n".join(rules)]
