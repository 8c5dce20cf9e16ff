"""What students' code gets of this machine: which Python, which files and which variables."""

import functools
import importlib.util
import os
import site
import sys
from collections.abc import Iterable
from pathlib import Path

from nnlm_lab.run.guard import LAB, SECRET_PACKAGES
from nnlm_lab.run.process import ENVIRONMENT

View = dict[Path, bool]  # Whether a path may be read. The entry nearest above a file decides for it.

LINUX = ("/usr", "/bin", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/etc/alternatives")
_MACOS = ("/System/Library", "/System/Volumes/Preboot", "/private/var/db/dyld", "/opt/homebrew/Cellar")
_PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
_PARTS_OF_PYTHON = ("lib", sys.platlibdir, "DLLs", "Python", "Resources")  # The last two on macOS.
_LIBRARIES = ("numpy", "scipy", "matplotlib", "sklearn", "tqdm", "IPython")
_INHERITED = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


def python_command() -> list[str]:
    """A Python with only the standard library on its path. Add `library_folders()` to that."""
    return [str(_PYTHON), "-S", "-P", "-X", "utf8"]


@functools.cache
def library_folders() -> list[Path]:
    """Where the installed packages are. An editable install's folder is not among them."""
    folders = [*homes(_LIBRARIES), *(Path(folder).resolve() for folder in site.getsitepackages())]
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def environment(scratch: Path) -> dict[str, str]:
    """None of the instructor's variables, which may hold secrets, and a home that is thrown away."""
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(scratch.resolve())),
        **ENVIRONMENT,
        "MPL_IGNORE_SYSTEM_FONTS": "1",  # Listing them takes seconds, and no home keeps the list.
        "PYTHONHASHSEED": "0",
    }


def view_without(hidden: Iterable[Path]) -> View:
    """Python, its libraries and nnlm_lab, even where they lie inside a checkout or one of `hidden`."""
    python = {
        Path(base, part) for base in (sys.base_prefix, sys.base_exec_prefix) for part in _PARTS_OF_PYTHON
    }
    seen = [*map(Path, LINUX + _MACOS), *python, _PYTHON, *library_folders(), LAB]
    # A checkout is hidden whole. So is any installed copy of the kit, also one that is not in use.
    installs = [each for lib in (*python, Path("/usr/local/lib")) for each in lib.glob("python*/*-packages")]
    secret = [folder / name for folder in (*library_folders(), *installs) for name in SECRET_PACKAGES]
    secret += [*homes(("nnlm_lab", *SECRET_PACKAGES)), *hidden]
    view = dict.fromkeys(secret, False) | dict.fromkeys(seen, True)
    return {path.resolve(): is_seen for path, is_seen in view.items() if path.exists()}


def homes(packages: Iterable[str]) -> list[Path]:
    specs = filter(None, map(importlib.util.find_spec, packages))
    return [Path(spec.origin).parents[1].resolve() for spec in specs if spec.origin]
