"""Keeping a working folder's copy of `nnlm_lab` up to date."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from nnlm_lab import INCOMING, finish_update
from nnlm_lab.notebooks.manifest import MANIFEST

PACKAGE = "nnlm_lab"


def files_under(folder: Path) -> dict[str, bytes]:
    """Every file by its relative path, but for caches and hidden files."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        path.as_posix(): (folder / path).read_bytes()
        for path in paths
        if not any(part.startswith((".", "__pycache__")) for part in path.parts)
    }


def replace_package(folder: Path, files: Mapping[str, bytes]) -> bool:
    """Make `folder/nnlm_lab` hold these files, beside its release record. Returns whether it changed.

    A mix of two releases' modules may not import. So the new files are first gathered, and one rename
    hands them to `finish_update`, which the next import runs too if this process is killed.
    """
    package, record = folder / PACKAGE, Path(MANIFEST).name
    finish_update(package)
    old, gathered = files_under(package), package / ".gathered"
    changed = [name for name, content in files.items() if name != record and old.get(name) != content]
    shutil.rmtree(gathered, ignore_errors=True)
    for name in changed:
        (gathered / name).parent.mkdir(parents=True, exist_ok=True)
        (gathered / name).write_bytes(files[name])
    if changed:
        gathered.rename(package / INCOMING)
        finish_update(package)
    # Only code can get in the way. Anything else in there may be the learner's.
    stale = [name for name in old if name not in files and name.endswith(".py")]
    for name in stale:
        (package / name).unlink()
    return bool(changed or stale)
