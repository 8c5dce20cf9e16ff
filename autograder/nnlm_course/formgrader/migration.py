"""Opening the records of versions 0.1 and 0.2, which kept one graded record for each student.

Their files become attempts, and their hand marks are noted as given for those. Their verdicts are made anew.
The old records move to before-upgrade/ last, so a run that is stopped begins again.
"""

import hashlib
import shutil
import sqlite3
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nnlm_course.course.folder import Course, DamagedFile, read_stored
from nnlm_course.course.git import hide_from_git
from nnlm_course.course.lock import locked
from nnlm_course.formgrader.notes import Notes, write_notes
from nnlm_course.grading.attempts import Attempt, File
from nnlm_course.grading.collect import arrival_from
from nnlm_course.grading.records import ARRIVING, ENTERED, Records, converter
from nnlm_course.grading.score import HandMark, Subject, file_digest
from nnlm_course.grading.store import Judgement, Store
from nnlm_course.grading.submitted import folder_digest
from nnlm_course.grading.unpack import Arrival
from nnlm_course.lms.identity import Identity
from nnlm_lab.assignment import ANSWER_SUFFIX

_RECORDS = ("students", "spare", "removed")
_OLD = ("earlier", "waiting", "dropped_marks.json")
_ASIDE = "before-upgrade"
_ACCEPTED = " The instructor had the rest graded."
_LOST = "The record of this work was damaged. Keep its stored files with --accept, or give a replacement."
_NO_CONTENT = hashlib.sha256().hexdigest()
Json = dict[str, Any]


def migrate(course: Course, db: sqlite3.Connection) -> None:
    for folder in sorted(course.root.glob("records/*/")):
        if any((folder / name).exists() for name in (*_RECORDS, *_OLD)):
            with locked(course):
                _migrate(course, db, folder.name)


def _migrate(course: Course, db: sqlite3.Connection, assignment: str) -> None:
    records = Records(course, assignment)
    folder = records.folder
    if not (folder / _ASIDE).exists():
        if (begun := Store(folder).folder).exists():
            begun.rename(folder / f"attempts-{datetime.now():%Y%m%d-%H%M%S-%f}")
        dropped, entered = records.read_list("dropped_marks"), []
        for id in sorted({path.stem for kind in _RECORDS for path in folder.glob(f"{kind}/*.json")}):
            is_removed = not any((folder / kind / f"{id}.json").exists() for kind in _RECORDS[:2])
            record = _record(folder, id, _RECORDS[2:] if is_removed else _RECORDS[:2])
            _add_attempts(course, assignment, id, record, is_removed)
            saved = [mark for mark in dropped if mark["student"] == id]
            write_notes(db, assignment, id, _notes(Store(folder), id, record, saved))
            entered += [] if is_removed else [id]
        db.commit()
        if not (folder / f"{ENTERED}.json").exists():
            records.save_list(ENTERED, entered)
        records.save_list(ARRIVING, [{"id": p.stem, "name": p.stem} for p in folder.glob("waiting/*.json")])
        hide_from_git(course)
        (folder / _ASIDE).mkdir()
    for name in (*_OLD, *_RECORDS):
        if (folder / name).exists():
            shutil.move(folder / name, folder / _ASIDE / name)


def _record(folder: Path, id: str, kinds: tuple[str, ...]) -> Json:
    for kind in kinds:
        with suppress(OSError, DamagedFile, KeyError, TypeError):
            record = read_stored(folder / kind / f"{id}.json")
            if record["collected"]["student"]["id"] == id and "items" in record["result"]:
                return record
    return {"collected": {"student": {"id": id, "name": id}, "problem": _LOST}, "result": {"items": {}}}


def _add_attempts(course: Course, assignment: str, id: str, record: Json, is_removed: bool) -> None:
    store, came = Store(course.records(assignment)), record["collected"]
    student, time = converter.structure(came["student"], Identity), came.get("time")
    zone = None if student.lms in ("blackboard", "brightspace") else UTC
    time = time and datetime.fromisoformat(time).replace(tzinfo=zone)
    earlier = [each for each in (store.folder.parent / "earlier" / id).glob("*") if each.name.isdigit()]
    folders = sorted(earlier, key=lambda each: int(each.name))
    folders += [] if is_removed else [course.submitted(assignment, id)]
    accepted = [each.removesuffix(_ACCEPTED) for each in came.get("repairs", ()) if each.endswith(_ACCEPTED)]
    for folder in folders or [course.submitted(assignment, id)]:
        new = Arrival(Attempt(student, problem=f"The work is no longer in submitted/{id}/{assignment}."), {})
        if folder.is_dir():
            new = arrival_from(folder, replace(student, attachment=""), assignment)
        stamp = new.attempt.time and new.attempt.time.replace(tzinfo=new.attempt.time.tzinfo or UTC)
        new = new.having(time=stamp and stamp.astimezone(UTC).replace(tzinfo=zone), partial=True)
        is_graded = folder in folders[-1:] and new.attempt.time in (time, None)  # Or else collected since.
        if is_graded:
            new = new.having(student=student, time=time, late=came.get("late", False))
            new = new.having(repairs=tuple(e for e in came.get("repairs", ()) if not e.endswith(_ACCEPTED)))
            new = new.having(problem=came.get("problem") or " ".join(accepted) or new.attempt.problem)
            # Only their names were kept. They still hold a blank answer back for a marker.
            named = [File(name, _NO_CONTENT, "document") for name in came.get("documents", ())]
            named = [each for each in named if each.label not in [file.label for file in new.attempt.files]]
            new = replace(new, contents=new.contents | {_NO_CONTENT: b""})
            new = new.having(files=(*new.attempt.files, *named))
            if record.get("set_aside") and not accepted:
                new = new.having(replacement="a replacement")
        store.add(new, collected="" if folder in earlier else folder_digest(folder))
    if accepted:
        store.decide(id, "accept")
    if is_removed:
        store.decide(id, "remove")
    store.save_judgement(id, store.log(id).work, Judgement(rules=""))


def _notes(store: Store, id: str, record: Json, dropped: list[Json]) -> Notes:
    files = {file.label: file for file in store.log(id).attempts[-1].files if file.kind != "document"}
    shown, listed = {}, {}
    for name, found in record["result"]["items"].items():
        points, verdict = found["item"]["points"], found.get("verdict")
        shown[name] = Subject("?", file_digest(files, found["item"]["notebook"]), "earlier", points)
        share = 1 if verdict and verdict["status"] == "passed" else found.get("credit", 0)
        listed[name] = (None if found["answer"] and not verdict else round(share * points, 6), points)
    marks = {name: HandMark(score) for name, score in record.get("outdated", {}).items()}
    for saved in dropped:
        name, values = saved["cell"].removesuffix(ANSWER_SUFFIX), saved["values"]
        mark, subject = marks.get(name), shown.get(name, Subject())
        mark = mark or HandMark(given_for=subject, comment_on=subject)
        marks[name] = replace(
            mark,
            score=values.get("manual_score", mark.score),
            extra_credit=values.get("extra_credit", mark.extra_credit),
            comment=values.get("manual_comment", mark.comment),
        )
    is_flagged = bool(record["result"].get("reasons") or record["result"].get("missing"))
    return Notes(shown, marks, {} if record["result"].get("reasons") else listed, flagged=is_flagged)
