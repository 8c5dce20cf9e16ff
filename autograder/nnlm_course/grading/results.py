"""A score, as `score.py` works it out from the facts. It is never stored."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from nnlm_course.lms.identity import Identity
from nnlm_lab.assignment import Assignment, Item
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import ENGLISH, _, speaking

Status = Literal["graded", "repaired", "needs_review"]


@dataclass(frozen=True)
class Mark:
    """What the instructor entered in Formgrader for one item."""

    score: float | None = None
    extra_credit: float = 0.0
    comment: str = ""
    outdated: bool = False  # It was given for another answer, or out of other points.
    earlier_comment: bool = False  # The comment was written on another answer.


@dataclass(frozen=True)
class ItemResult:
    item: Item
    verdict: Verdict | None = None  # None for a written question. Students may see its cause and advice.
    answer: str = ""  # The student's own code or text, as it was graded. Empty if there was none.
    mark: Mark = Mark()
    credit: float = 0.0  # The share of the points that course.toml lets its mistake keep.
    blank: bool = False  # A written question's cell is blank, so `answer` is what was added elsewhere.
    was_given: bool = False  # The student's release gave the code away, so only a person can score it.
    held: str = ""  # Why the hand mark cannot be right. It then counts for nothing, and is due again.

    @property
    def automatic_score(self) -> float | None:
        if self.verdict and not self.was_given:
            points = self.item.points
            return points if self.verdict.status == "passed" else round(points * self.credit, 6)
        return None if self.answer else 0.0

    @property
    def credit_note(self) -> str:
        """Why a failed answer has points, unless a hand mark has taken their place."""
        if not self.credit or self.mark.score is not None:
            return ""
        return _(
            "Partial credit: an answer with only this mistake keeps {share}% of the points.",
            share=f"{100 * self.credit:.4g}",
        )

    @cached_property
    def score(self) -> float | None:
        """None until an answered written question has been marked."""
        if self.held:
            return None
        score = self.automatic_score if self.mark.score is None else min(self.mark.score, self.item.points)
        return None if score is None else score + self.mark.extra_credit

    @property
    def marking_due(self) -> bool:
        """Whether it has no mark yet, or one that is outdated or held."""
        is_open = self.automatic_score is None if self.mark.score is None else self.mark.outdated
        return bool(self.held or (self.item.points and is_open))


@dataclass(frozen=True)
class OwnText:
    """What a student added to one cell, apart from the exercises. It may stand at a written `question`."""

    question: str
    text: str
    is_code: bool = False


@dataclass(frozen=True)
class StudentResult:
    student: Identity
    items: dict[str, ItemResult] = field(default_factory=dict)  # Every item, by name, in the masters' order.
    time: datetime | None = None
    late: bool = False
    reasons: tuple[str, ...] = ()  # Why it needs review. Its items then count for nothing.
    repairs: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    language: str = ENGLISH
    sentences: dict[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()  # Stems of the notebooks that were not handed in.
    ticked_but_failed: tuple[str, ...] = ()  # Items that failed, though a saved output shows their tick.
    hours_late: float = 0.0  # After the due date, with any extension.
    penalty: float = 0.0  # For lateness.
    team: str = ""
    handed_in_by: str = ""  # With a team, the id under which its work is stored and marked.
    waits_for: Literal["", "grading", "instructor"] = ""  # Set if its `reasons` are no fault of the work.
    undecided: Literal["", "no_time", "no_zone"] = ""  # Why the deadline cannot be applied to it.
    files: dict[str, Path] = field(default_factory=dict, compare=False)  # Those that count, by name.
    documents: tuple[str, ...] = ()  # The labels of the files that are not read as work.
    all_files: tuple[Path, ...] = field(default=(), compare=False)  # Of every attempt.
    own_text: tuple[OwnText, ...] = ()
    lms_name: str = ""  # The download's name for the student, if another was entered in Formgrader.

    def speaking(self) -> AbstractContextManager[None]:
        """For what the student reads. Inside it, `_` also translates the sentences that are stored here."""
        return speaking(self.language, self.sentences)

    @property
    def final(self) -> bool:
        return not (self.reasons or self.to_mark)

    @property
    def status(self) -> Status:
        return "needs_review" if self.reasons else "repaired" if self.repairs else "graded"

    @property
    def score(self) -> float | None:
        """The points earned so far less any penalty, or None if the submission needs review."""
        return None if (raw := self.raw_score) is None else max(0.0, round(raw - self.penalty, 6))

    @cached_property
    def raw_score(self) -> float | None:
        return None if self.reasons else round(sum(result.score or 0.0 for result in self.items.values()), 6)

    @cached_property
    def max_score(self) -> float:
        return round(sum(result.item.points for result in self.items.values()), 6)

    @property
    def marking_due(self) -> bool:
        return bool(self.to_mark)

    @cached_property
    def to_mark(self) -> list[str]:
        """The names of the items that wait for a hand mark."""
        return [name for name, result in self.items.items() if result.marking_due and not self.reasons]


@dataclass(frozen=True)
class Change:
    """A score that a run of grading changed, and the items that changed it. None is no score."""

    student: str
    before: float | None
    after: float | None
    items: tuple[str, ...]


@dataclass(frozen=True)
class ClassResults:
    assignment: str
    items: tuple[Item, ...]
    students: dict[str, StudentResult]  # By id, sorted.
    strays: tuple[str, ...] = ()  # A sentence for each file of the last download that was no student's.
    team_remarks: tuple[str, ...] = ()  # On submissions with no team, and teams with no submission.
    asked: Assignment | None = field(default=None, compare=False)
    deadline_remarks: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()  # Since the last run of grading.
    removed: tuple[Identity, ...] = ()  # Those whose work was taken out of the class.

    @cached_property
    def max_score(self) -> float:
        return round(sum(item.points for item in self.items), 6)
