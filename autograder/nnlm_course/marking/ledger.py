"""What a course keeps of its marking sheets: the rows that it gave out, and the marks that came back."""

from dataclasses import dataclass

from nnlm_course.marking.tasks import Task

ROWS, GIVEN = "marking_rows", "marks_given"  # The names of their lists in the records.


@dataclass(frozen=True)
class SheetRow:
    """A sheet shows only its `key`, so it need not hold a name. `wording` is that of the answer shown.

    A row of several blanks has one of these for each, all with the same key.
    """

    key: str
    marker: str
    task: Task
    wording: str


@dataclass(frozen=True)
class GivenMark:
    """One mark that was entered from a sheet. `reason` says why it replaced the one `before`."""

    time: str
    student: str
    item: str
    answer: str  # As in its Task.
    marker: str
    mark: float
    comment: str
    before: float | None
    replaced_comment: str
    reason: str
    place: str

    @property
    def changes(self) -> bool:
        return self.before not in (None, self.mark) or bool(self.replaced_comment)
