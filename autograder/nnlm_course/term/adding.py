"""Adding to students' logs: a download, what nbgrader has collected, or what the instructor decides."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from nnlm_course.course.folder import Course
from nnlm_course.grading.attempts import Attempt, Log, Work
from nnlm_course.grading.collect import arrival, arrival_from, collect
from nnlm_course.grading.counting import count
from nnlm_course.grading.records import ARRIVING, STRAYS, Records
from nnlm_course.grading.store import Store
from nnlm_course.grading.submitted import as_replacement, folder_digests, take_in
from nnlm_course.grading.teams import load_roster, owners
from nnlm_course.lms.identity import Identity, plain_identity
from nnlm_course.reports.show_student import find_student, matching_students
from nnlm_lab.errors import KitError


class Logs:
    """Those of one assignment. The caller holds the course's lock."""

    def __init__(self, course: Course, assignment: str) -> None:
        self.course, self.assignment = course, assignment
        self.records, self.store = Records(course, assignment), Store(course.records(assignment))

    def add_collected(self) -> None:
        for id, found in folder_digests(self.course, self.assignment).items():
            take_in(self.course, self.assignment, id, found)

    def add_download(
        self, source: Path, encoding: str | None = None, wanted: Callable[[Attempt], bool] | None = None
    ) -> dict[str, Attempt]:
        """Add every attempt in it, or those that are `wanted`. Returns each student's last one."""
        known, last = [log.student for log in self.store.logs().values()], {}
        asked = self.course.assignment(self.assignment)
        with collect(source, asked, known=known, encoding=encoding) as (download, remarks):
            if not wanted:
                self.records.save_list(STRAYS, remarks)
                self._expect(download)
            for student, attempts in download.items():
                for new in (arrival(student, each, self.assignment) for each in attempts):
                    if not wanted or wanted(new.attempt):
                        last[student.id] = self.store.add(new, named=student)
        self._expect([], have_come=last)
        return last

    def find(self, wanted: str, advice: str = "", *, removed_too: bool = False) -> str:
        """The id of the submission of a student, who may be any member of its team."""
        students = [log.student for log in self.store.logs().values() if removed_too or not log.is_removed]
        students += [
            e for e in self.records.read_entries(ARRIVING, Identity) if e.id not in {s.id for s in students}
        ]
        if not matching_students(wanted, students):
            teams = owners(students, load_roster(self.records))
            named = {id: own[1].name for id, own in teams.items() if matching_students(wanted, own)}
            students = [replace(each, name=wanted) if each.id in named else each for each in students]
        return find_student(wanted, students, advice)

    def replace(self, id: str, source: Path) -> None:
        """Its notebooks take the place of the student's. The others stay."""
        log = self.store.log(id)
        waiting = {each.id: each for each in self.records.read_entries(ARRIVING, Identity)}
        self._add_file(source, log.student if log.attempts else waiting[id], log)

    def add_student(self, name: str, source: Path | None) -> str:
        """One who is new, or was removed. Returns the id."""
        if not name.strip():
            raise KitError("--student needs an id.")
        logs, student = self.store.logs(), plain_identity(name.strip())
        found = matching_students(name.strip(), [log.student for log in logs.values()]) or [student.id]
        log = logs.get(found[0], Log())
        if log.attempts and not log.is_removed:
            raise KitError(f"{found[0]} is in the class already. To replace their work, leave out --add.")
        if found[1:]:
            raise KitError(f"{name!r} may be any of {', '.join(found)}. Give one of these ids.")
        if source:
            self._add_file(source, log.student if log.attempts else student, log)
        elif log.attempts:
            self.store.decide(found[0], "restore")
        else:
            raise KitError(
                f"--add needs the student's files: nnlm grade {self.assignment} FILE --student ID --add"
            )
        return found[0]

    def remove(self, id: str) -> None:
        if self.store.log(id).attempts:
            self.store.decide(id, "remove")
        self._expect([], have_come=[id])

    def accept(self, id: str) -> None:
        """What cannot be read then counts as not attempted."""
        log, asked = self.store.log(id), self.course.assignment(self.assignment)
        if not (log.attempts and count(log.work, partial(self.store.read, id), asked).reasons):
            raise KitError(f"There is no unreadable file of {id} to do without.")
        self.store.decide(id, "accept")

    def pick(self, id: str, number: int) -> None:
        if number not in (numbers := [each.number for each in self.store.log(id).in_order]):
            raise KitError(f"{id} has no attempt {number}, only {', '.join(map(str, numbers)) or 'none'}.")
        self.store.decide(id, "pick", number)

    def _add_file(self, source: Path, student: Identity, log: Log) -> None:
        new = arrival_from(source, student, self.assignment).having(student=student)
        asked = self.course.assignment(self.assignment)
        if reasons := count(Work((new.attempt,)), lambda file: new.contents[file.sha256], asked).reasons:
            raise KitError(f"{' '.join(reasons)} Nothing was changed.")
        self.store.add(as_replacement(new, log, source.name) if log.attempts else new)
        self._expect([], have_come=[student.id])

    def _expect(self, coming: Iterable[Identity], have_come: Iterable[str] = ()) -> None:
        """Until their work is added, students have no score, also if this run is stopped."""
        before, done = self.records.read_entries(ARRIVING, Identity), set(have_come)
        waiting = {each.id: each for each in (*before, *coming) if each.id not in done}
        if list(waiting.values()) != before:
            self.records.save_list(ARRIVING, list(waiting.values()))
