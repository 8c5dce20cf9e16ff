"""The written answers that are to be marked, how they make rows, and who marks which."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from nnlm_course.grading.results import ClassResults
from nnlm_lab.notebooks.manifest import fingerprint


@dataclass(frozen=True)
class Task:
    """One answer to one question, as a digest, and the students who gave it."""

    item: str
    points: float
    answer: str
    students: tuple[str, ...]


Row = list[Task]  # What a sheet shows together: one task, or all the blanks of one student.


def current_tasks(results: ClassResults, *, only_due: bool = False) -> list[Task]:
    """One for each different written answer, in the order of the questions."""
    tasks = []
    for item in (item for item in results.items if item.kind == "written" and item.points):
        groups = defaultdict(list)
        for id, result in results.students.items():
            own = None if result.reasons else result.items[item.name]
            if own and own.answer and (own.marking_due or not only_due):
                # The same words, such as "See my PDF", may point to two students' different files.
                is_shared = not (own.blank or result.documents)
                groups[fingerprint(own.answer if is_shared else f"{id}\n{own.answer}")].append(id)
        tasks += [Task(item.name, item.points, answer, tuple(ids)) for answer, ids in groups.items()]
    return tasks


def rows_of(tasks: Sequence[Task], results: ClassResults) -> list[Row]:
    rows: dict[object, Row] = defaultdict(list)
    for task in tasks:
        is_blank = results.students[task.students[0]].items[task.item].blank
        rows[task.students[0] if is_blank else task].append(task)
    return list(rows.values())


def share_out(rows: Sequence[Row], markers: Sequence[str], by: str) -> dict[str, list[Row]]:
    """Each "question" or "student" goes whole to one marker. A row goes with its first of either."""
    lots = defaultdict(list)
    for row in rows:
        lots[row[0].item if by == "question" else row[0].students[0]].append(row)
    shares: dict[str, list[Row]] = {marker: [] for marker in markers}
    for lot in sorted(lots.values(), key=len, reverse=True):
        min(shares.values(), key=len).extend(lot)
    return shares
