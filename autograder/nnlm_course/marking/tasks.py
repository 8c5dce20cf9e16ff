"""The written answers that are to be marked, and who marks which."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from nnlm_course.grading.reading import MAX_CHARACTERS, TASK
from nnlm_course.grading.records import digest
from nnlm_course.grading.results import ClassResults
from nnlm_lab.notebooks.manifest import fingerprint

_PICTURE = re.compile(r"!\[[^\]]*\][(\[]|<img\b", re.I)


@dataclass(frozen=True)
class Task:
    """One answer to one question, and the students who gave it. It is one row of a sheet.

    `answer` is a digest. A task is not `whole` if the marker must also look at a picture or a file.
    """

    item: str
    points: float
    answer: str
    students: tuple[str, ...]
    whole: bool


def current_tasks(results: ClassResults) -> list[Task]:
    """One for each different written answer, in the order of the questions."""
    tasks = []
    for item in (item for item in results.items if item.kind == "written" and item.points):
        groups = defaultdict(list)
        for id, result in results.students.items():
            if not result.reasons and (text := result.items[item.name].answer):
                whole = _is_whole(text)
                # The same words may point to two students' different pictures or files.
                groups[fingerprint(text) if whole else digest(text, id), whole].append(id)
        tasks += [
            Task(item.name, item.points, key, tuple(ids), whole) for (key, whole), ids in groups.items()
        ]
    return tasks


def share_out(tasks: Sequence[Task], markers: Sequence[str], by: str) -> dict[str, list[Task]]:
    """Each "question" or "student" goes whole to one marker. A shared answer goes with its first student."""
    lots = defaultdict(list)
    for task in tasks:
        lots[task.item if by == "question" else task.students[0]].append(task)
    shares: dict[str, list[Task]] = {marker: [] for marker in markers}
    for lot in sorted(lots.values(), key=len, reverse=True):
        min(shares.values(), key=len).extend(lot)
    return shares


def _is_whole(text: str) -> bool:
    names_a_file = " in the LMS. Digest: " in text
    return not (text == TASK or len(text) >= MAX_CHARACTERS or names_a_file or _PICTURE.search(text))
