"""Swapping a new release into assignments/<assignment>, without losing a file that a person put there."""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from nnlm_course.course.folder import Course
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically
from nnlm_lab.notebooks.manifest import digest
from nnlm_lab.notebooks.package_copy import files_under

_RECORD = "released_files.json"


def swap_in(course: Course, assignment: str, files: Mapping[str, bytes]) -> list[str]:
    """Make the folder hold just these files. Returns sentences on what was moved to backups/."""
    folder = course.released(assignment).resolve()
    new, old = (folder.with_name(f".{folder.name}.{age}") for age in ("new", "old"))
    ours = _note_as_ours(course.records(assignment) / _RECORD, files)
    backups = course.root / "backups" / assignment
    notes = _clear_away(old, ours, backups)  # In case the last release was killed.
    shutil.rmtree(new, ignore_errors=True)
    try:
        for name, content in files.items():
            write_atomically(new / name, content)
        if folder.exists():
            _move_aside(folder, old)
        new.rename(folder)
    finally:
        shutil.rmtree(new, ignore_errors=True)
        if old.exists() and not folder.exists():
            old.rename(folder)
    return notes + _clear_away(old, ours, backups)


def released_files(course: Course, assignment: str) -> dict[str, bytes]:
    """What a release wrote, without any file that was added since. A changed one may hold answers."""
    ours, files = _noted(course.records(assignment) / _RECORD), files_under(course.released(assignment))
    files = {name: files[name] for name in sorted(files.keys() & {each.rpartition(" ")[0] for each in ours})}
    if changed := [name for name, content in files.items() if f"{name} {digest(content)}" not in ours]:
        raise KitError(f"{changed[0]} was changed after its release. Run `nnlm release {assignment}` again.")
    return files


def _move_aside(folder: Path, old: Path) -> None:
    try:
        folder.rename(old)
    except PermissionError as error:  # Windows moves no folder that is in use.
        raise KitError(f"{folder}, or a file in it, is open in another program. Close it first.") from error


def _note_as_ours(record: Path, files: Mapping[str, bytes]) -> set[str]:
    """The name and digest of each file of any release. If the record is lost, more is backed up."""
    ours = {f"{name} {digest(content)}" for name, content in files.items()} | _noted(record)
    write_atomically(record, json.dumps(sorted(ours)))
    return ours


def _noted(record: Path) -> set[str]:
    with suppress(OSError, ValueError, TypeError):
        return set(map(str, json.loads(record.read_bytes())))
    return set()


def _clear_away(old: Path, ours: set[str], backups: Path) -> list[str]:
    """Delete only what a release put there and nobody has changed since."""
    kept = []
    for path in sorted(old.rglob("*"), reverse=True):  # A folder comes after what it holds.
        name, is_linked = path.relative_to(old), path.resolve() != path
        if path.is_dir() and not is_linked:
            with suppress(OSError):
                path.rmdir()
        elif not is_linked and (path.suffix == ".pyc" or _is_among(ours, name, path)):
            path.unlink()
        else:
            kept.append(name.as_posix())
    if not kept:
        shutil.rmtree(old, ignore_errors=True)
        return []
    if len(package := [name for name in kept if name.startswith("nnlm_lab/")]) > 5:  # Of an older kit.
        kept = [*set(kept).difference(package), f"{len(package)} files of nnlm_lab/"]
    backups.mkdir(parents=True, exist_ok=True)
    place = shutil.move(old, backups / f"{datetime.now():%Y-%m-%d-%H%M%S-%f}")
    return [
        f"These files were in the last release's folder, and are now in {place}: {', '.join(sorted(kept))}."
    ]


def _is_among(ours: set[str], name: Path, path: Path) -> bool:
    return path.is_file() and f"{name.as_posix()} {digest(path.read_bytes())}" in ours
