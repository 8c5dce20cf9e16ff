"""When a student's work is due, and what being late costs."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from nnlm_course.course.settings import Due, bad_setting
from nnlm_course.grading.attempts import Attempt
from nnlm_course.lms.identity import Identity, id_key, name_words

# The points to take off, from a student's id, the score of each notebook, and the seconds late.
Penalty = Callable[[str, Mapping[str, float], float], float]
_FARTHEST_WEST = timedelta(hours=12)


@dataclass(frozen=True)
class Deadline:
    """One student's. `recorded` is a penalty in the gradebook, which stands if there is no rule."""

    at: datetime | None = None
    zone: tzinfo | None = None
    rule: Penalty | None = None
    recorded: float = 0.0

    def time_of(self, attempt: Attempt) -> datetime | None:
        """In the course's zone. It has no zone if neither the LMS nor the course names one."""
        time = attempt.time
        if time and time.tzinfo:
            return time.astimezone(self.zone or UTC)
        return time and time.replace(tzinfo=self.zone)

    def seconds_late(self, attempt: Attempt) -> float:
        time = self.time_of(attempt)
        return max(0.0, time.timestamp() - self.at.timestamp()) if self.at and time and time.tzinfo else 0.0

    def is_late(self, attempt: Attempt) -> bool:
        return attempt.late or self.seconds_late(attempt) > 0

    def lacks_zone(self, attempt: Attempt) -> bool:
        """Whether the attempt is late in some zone, and it is not known which zone its time is in."""
        time = self.time_of(attempt)
        if not (self.at and time) or time.tzinfo:
            return False
        return time.replace(tzinfo=UTC) > self.at - _FARTHEST_WEST


def share_per_day(share: float) -> Penalty:
    def penalty(student: str, scores: Mapping[str, float], seconds: float) -> float:
        return sum(scores.values()) * min(1.0, share * math.ceil(seconds / timedelta(days=1).total_seconds()))

    return penalty


def extended(due: Due, people: Mapping[str, Iterable[Identity]]) -> tuple[dict[str, datetime], list[str]]:
    """The new due dates by submission, and remarks. `people` are all whose work each submission is."""
    people = {id: list(own) for id, own in people.items()}
    by_id, by_name = dict[str, set[str]](), dict[tuple[str, ...], set[str]]()
    for id, each in ((id, each) for id, own in people.items() for each in own):
        for key in filter(None, (each.id, each.lms_id, *(each.other_ids if each.from_roster else ()))):
            by_id.setdefault(id_key(key), set()).add(id)
        by_name.setdefault(name_words(each.name), set()).add(id)
    dates, remarks = dict[str, datetime](), []
    for who, date in due.extensions.items():
        found = {who} & people.keys() or by_id.get(id_key(who)) or by_name.get(name_words(who), set())
        if len(found) > 1:
            ids = ", ".join(sorted(found))
            raise bad_setting(f"the extension for {who!r} may be for any of {ids}. Give one of these ids.")
        for id in found:
            dates[id] = max(date, dates.get(id, date))
        if not found:
            remarks.append(f"The extension for {who!r} fits nobody who has handed in so far.")
    return dates, remarks
