"""The rules of docs/reference.md for the assignment of small_course.py, with no files and nothing stored."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Sent(NamedTuple):
    """`notebooks` has, by stem, what its exercise adds and its essay."""

    day: int
    notebooks: dict
    by_instructor: bool = False


@dataclass
class Student:
    attempts: list = field(default_factory=list)  # Oldest first.
    left_out: list = field(default_factory=list)  # By a pick.
    picked: bool = False
    removed: bool = False
    mark: tuple | None = None  # The score, and the essay and points that it was given for.
    extension: int = 0  # In days.


@dataclass
class Term:
    lms: str
    students: dict = field(default_factory=dict)
    adds: int = 1  # What a right answer adds.
    points: int = 2  # Of the essay.
    penalty: bool = False

    def download(self, name, sent):
        own = self.students.setdefault(name, Student())
        handed_in = [old for old in own.attempts if not old.by_instructor]
        if any(old.notebooks == sent.notebooks if self.lms == "moodle" else old == sent for old in handed_in):
            return
        later = [old for old in own.attempts if self.lms != "moodle" and old.day > sent.day]
        own.attempts.insert(own.attempts.index(later[0]) if later else len(own.attempts), sent)
        if not later:
            own.left_out, own.picked, own.removed = [], False, False

    def replace(self, name, notebooks):
        self.students[name].attempts.append(Sent(self.counted(name)[-1].day, notebooks, True))

    def pick(self, name, place):
        own = self.students[name]
        own.left_out, own.picked = own.attempts[place + 1 :], True

    def counted(self, name):
        own = self.students[name]
        return [each for each in own.attempts if not any(each is other for other in own.left_out)]

    def notebooks(self, attempts):
        newest, seen = {}, []
        for sent in attempts:
            for version in sent.notebooks.items():
                if sent.by_instructor or self.lms != "moodle" or version not in seen:
                    newest.update([version])
                seen.append(version)
        return newest

    def essay(self, name):
        return self.notebooks(self.counted(name)).get("a", (0, ""))[1]

    def score(self, name):
        """The final score, or None if it is withheld."""
        own, attempts = self.students[name], self.counted(name)
        notebooks, essay = self.notebooks(attempts), self.essay(name)
        total = sum(10 for adds, _ in notebooks.values() if adds == self.adds)
        if own.mark:
            if own.mark[1:] != (essay, self.points) or not 0 <= own.mark[0] <= self.points:
                return None
            total += own.mark[0]
        elif essay:
            return None
        if not (self.penalty and self.lms == "blackboard"):
            return total
        on_time = [each for each in attempts if each.day <= own.extension]
        earlier = attempts[: len(on_time) or 1]
        day = (earlier if self.notebooks(earlier) == notebooks else attempts)[-1].day
        if day > own.extension and on_time and total and not own.picked:
            return None
        return round(total * (1 - 0.1 * max(0, day - own.extension)), 6)

    def scores(self):
        return {name: self.score(name) for name, own in self.students.items() if not own.removed}
