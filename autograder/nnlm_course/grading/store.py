"""Keeping students' logs, files and verdicts, in records/<assignment>/attempts/<student>."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from nnlm_course.grading.attempts import Attempt, Decision, File, Log, Work
from nnlm_course.grading.records import load, save
from nnlm_course.grading.results import ItemResult, OwnText
from nnlm_course.grading.unpack import Arrival, unpack
from nnlm_course.lms.archives import list_path
from nnlm_course.lms.identity import Identity, safe_id
from nnlm_lab.files import write_atomically
from nnlm_lab.language import ENGLISH

# Files alone do not tell how they came in, so the log has a spare copy. Verdicts can be made again.
_LOGS, _VERDICTS = ("log.json", "log-copy.json"), "verdicts.json"
_DAMAGED = (
    "The record of this work was damaged, so its files are read in the order in which they were stored, and "
    "its time is lost. Keep that with --accept, or give the right files as a replacement."
)


@dataclass(frozen=True)
class Judgement:
    """What was found in one `Work`, under the `rules` of one `Scheme`."""

    rules: str
    kit: str = ""
    items: dict[str, ItemResult] = field(default_factory=dict)
    files: dict[str, File] = field(default_factory=dict)  # Those that count, by the name that they count as.
    documents: tuple[str, ...] = ()
    passed_over: tuple[File, ...] = ()  # Those whose place a newer one has taken.
    reasons: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    ticked_but_failed: tuple[str, ...] = ()
    language: str = ENGLISH  # Of the student's notebooks.
    sentences: dict[str, str] = field(default_factory=dict)  # Each sentence above, in that language.
    own_text: tuple[OwnText, ...] = ()
    retry: bool = False  # The cause of its `reasons` is with the grader, and may be gone next time.


@dataclass(frozen=True)
class _Verdicts:
    by_work: dict[str, Judgement]


class Store:
    def __init__(self, records: Path) -> None:
        self.folder = records / "attempts"

    def logs(self) -> dict[str, Log]:
        logs = {folder.name: self.log(folder.name) for folder in sorted(self.folder.glob("*/"))}
        return {id: log for id, log in logs.items() if log.attempts}

    def log(self, id: str) -> Log:
        """It is empty for a new student."""
        folder = self.folder / id
        for name in _LOGS:
            if (log := load(folder / name, Log)) and {each.student.id for each in log.attempts} == {id}:
                return log
        return self._rebuilt(id) if any(folder.glob("*.json")) else Log()

    def save_log(self, id: str, log: Log) -> None:
        for name in reversed(_LOGS):
            save(self.folder / id / name, log)

    def add(self, arrival: Arrival, *, collected: str = "", named: Identity | None = None) -> Attempt:
        """Its entry in the log, which is new unless it came before. `collected` is its folder's digest."""
        attempt, id = arrival.attempt, arrival.attempt.student.id
        log = before = self.log(id)
        if not (entry := None if attempt.replacement else log.find(attempt)):
            number = log.next_number
            while (self.folder / id / str(number)).exists():  # Left by a run that was stopped.
                number += 1
            files = self._keep(id, number, arrival.contents, attempt.files)
            entry = replace(attempt, files=files, number=number, completes=log.completed_by(attempt))
            log = replace(log, attempts=(*log.attempts, entry))
        if collected:
            log = replace(log, collected=(*log.collected, (collected, entry.number)))
        if named and repr(named) != repr(log.named):  # Not all its fields are compared.
            log = replace(log, named=named)
        if log is not before:
            self.save_log(id, log)
        return entry

    def decide(self, id: str, kind: Literal["remove", "restore", "accept", "pick"], attempt: int = 0) -> None:
        log = self.log(id)
        self.save_log(id, replace(log, decisions=(*log.decisions, Decision(kind, log.next_number, attempt))))

    def read(self, id: str, file: File) -> bytes:
        return (self.folder / id / file.path).read_bytes() if file.path else b""

    def judgements(self, id: str) -> dict[str, Judgement]:
        """By the key of their work."""
        stored = load(self.folder / id / _VERDICTS, _Verdicts)
        return stored.by_work if stored else {}

    def save_judgement(self, id: str, work: Work, judgement: Judgement) -> None:
        save(self.folder / id / _VERDICTS, _Verdicts(self.judgements(id) | {work.key: judgement}))

    def _keep(
        self, id: str, number: int, contents: Mapping[str, bytes], files: tuple[File, ...]
    ) -> tuple[File, ...]:
        kept, taken = [], set()
        for place, file in enumerate(files):
            name = safe_id(file.name)
            while name.casefold() in taken:
                name = f"{place}-{name}"
            taken.add(name.casefold())
            kept.append(replace(file, path=f"{number}/{name}"))
            write_atomically(self.folder / id / kept[-1].path, contents[file.sha256])
        return tuple(kept)

    def _rebuilt(self, id: str) -> Log:
        numbers = sorted(int(each.name) for each in (self.folder / id).glob("*/") if each.name.isdigit())
        attempts = []
        for number in numbers:
            found = unpack(Identity(id, id), list_path(self.folder / id / str(number))).attempt
            files = tuple(replace(file, path=f"{number}/{file.label}") for file in found.files)
            attempts.append(replace(found, files=files, number=number))
        return Log(
            (*attempts, Attempt(Identity(id, id), problem=_DAMAGED, number=max(numbers, default=0) + 1))
        )
