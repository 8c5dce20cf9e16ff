"""submitted/<student>/<assignment>, where nbgrader collects work and looks for it.

What anyone else puts there is added to the log. Where the log has newer work, the folder shows that.
"""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC
from pathlib import Path

from nnlm_course.course.folder import Course
from nnlm_course.grading.attempts import File, Log
from nnlm_course.grading.collect import arrival_from
from nnlm_course.grading.records import digest, load, save
from nnlm_course.grading.store import Store
from nnlm_course.grading.unpack import THE_KITS, Arrival
from nnlm_course.lms.archives import Entry, list_path
from nnlm_course.lms.downloads import TIMESTAMP_FILE
from nnlm_course.lms.exchange import SECRET_FILE
from nnlm_course.lms.identity import Identity
from nnlm_lab.files import sha256, write_atomically


@dataclass(frozen=True)
class _Cache:
    folders: dict[str, tuple[str, str]]


def folder_digest(folder: Path) -> str:
    """Empty if there is no such folder."""
    if not folder.is_dir():
        return ""
    return _digest(
        {each.path: "" if each.is_refused else sha256(folder / each.path) for each in _files(folder)}
    )


def folder_digests(course: Course, assignment: str) -> dict[str, str]:
    """By student. As in git, a folder is read again only if the size or time of a file in it has changed."""
    path = course.records(assignment) / "submitted-cache.json"
    known, now = load(path, _Cache) or _Cache({}), _Cache({})
    for id in course.collected(assignment):
        folder = course.submitted(assignment, id)
        stats = ((each.path, (folder / each.path).lstat()) for each in _files(folder))
        stamp = digest([(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats])
        old_stamp, found = known.folders.get(id, ("", ""))
        now.folders[id] = stamp, found if stamp == old_stamp else folder_digest(folder)
    if now != known:
        save(path, now)
    return {id: found for id, (_, found) in now.folders.items()}


def is_known(found: str, log: Log) -> bool:
    return not found or found in log.written or found in dict(log.collected)


def take_in(course: Course, assignment: str, id: str, found: str) -> None:
    """Add the folder, if its digest is new. Files changed under the same timestamp are the instructor's."""
    store, folder = Store(course.records(assignment)), course.submitted(assignment, id)
    if is_known(found, log := store.log(id)):
        return
    new = arrival_from(folder, log.student if log.attempts else Identity(id, id), assignment)
    if log.attempts and new.attempt.time in (None, log.in_order[-1].time) and not log.find(new.attempt):
        new = as_replacement(new, log, f"submitted/{id}/{assignment}")
    store.add(new, collected=found)


def as_replacement(new: Arrival, log: Log, name: str) -> Arrival:
    """It is as early or as late as the work that it mends."""
    last = log.work.last
    return new.having(
        student=log.student, time=last.time, late=last.late, secret=last.secret, replacement=name
    )


def _exchange_files(log: Log) -> dict[str, bytes]:
    """nbgrader reads in these which attempt it has, and whom its feedback is for."""
    last, texts = log.in_order[-1], {}
    if time := last.time:
        texts[TIMESTAMP_FILE] = f"{time.astimezone(UTC) if time.tzinfo else time:%Y-%m-%d %H:%M:%S.%f %Z}"
    texts |= {SECRET_FILE: last.secret} if last.secret else {}
    return {name: text.strip().encode() for name, text in texts.items()}


def show(course: Course, assignment: str, log: Log, found: str, counted: Mapping[str, File]) -> None:
    """Put the files that count there, unless the folder, whose digest is `found`, is the last attempt."""
    store, id = Store(course.records(assignment)), log.student.id
    if not is_known(found, log) or (not log.is_removed and (found, log.in_order[-1].number) in log.collected):
        return
    stamps = _exchange_files(log)
    hashes = {name: file.sha256 for name, file in counted.items()}
    hashes |= {name: hashlib.sha256(content).hexdigest() for name, content in stamps.items()}
    if found == (wanted := "" if log.is_removed else _digest(hashes)):
        return
    folder, aside = course.submitted(assignment, id), store.folder / id / ".submitted"
    shutil.rmtree(aside, ignore_errors=True)
    (aside / "new").mkdir(parents=True)
    if wanted:
        for name, content in ({n: store.read(id, file) for n, file in counted.items()} | stamps).items():
            write_atomically(aside / "new" / name, content)
        store.save_log(id, replace(log, written=(*log.written, folder_digest(aside / "new"))))
    if found:  # Only what the kit wrote is deleted.
        kept = store.folder / id / f"collected-{found[:8]}"
        shutil.move(folder, aside / "old" if found in log.written or kept.exists() else kept)
    if wanted:
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(aside / "new", folder)
    shutil.rmtree(aside)


def _files(folder: Path) -> list[Entry]:
    return [each for each in list_path(folder) if each.open and not THE_KITS.search(each.path)]


def _digest(hashes: Mapping[str, str]) -> str:
    return digest(sorted(hashes.items()))
