"""Functions that an assignment uses but does not ask for: given ones, and answers from earlier weeks."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from nnlm_lab.answers.answer_file import AnswerFile
from nnlm_lab.answers.combining import Answers, read_files
from nnlm_lab.answers.finding import WorkFile, work_files
from nnlm_lab.assignment import ANSWER_SUFFIX, GIVEN_PREFIX, Assignment
from nnlm_lab.checker.exam import exam_names
from nnlm_lab.language import _
from nnlm_lab.notebooks.colab import in_colab
from nnlm_lab.notebooks.ipynb import Cell, Notebook
from nnlm_lab.run.notebook import CELL_BREAK
from nnlm_lab.syntax import arguments_of


def not_asked(wanted: Iterable[str], answers: Answers, folder: Path) -> dict[str, AnswerFile]:
    """The file of each given function, and of each other one that is `wanted` or that a notebook takes."""
    asked, known = answers.asked, exam_names(answers.asked.exercises or None)
    found = {name: _given(name, source) for name, source in asked.given.items()}
    around = cache(lambda: [each for file in _files_around(folder) for each in _read(file, known)])
    waiting = [*wanted, *(name for file in answers.all_files for name in _taken(file))]
    for name in waiting:  # It grows.
        if name in known and name not in asked.homes and name not in found:
            files = [
                file for file in around() if name in file.marked or GIVEN_PREFIX + name in file.grade_ids
            ]
            if files:
                found[name] = max(files, key=lambda file: _rank(file, name, asked))
                waiting += _taken(found[name])
    return found


def where_earlier_weeks_go(names: list[str], asked: Assignment) -> str:
    homes = ", ".join(
        dict.fromkeys(f"{asked.elsewhere[n]}.ipynb" if n in asked.elsewhere else n for n in names)
    )
    if in_colab():
        return _(
            "You wrote these in an earlier assignment ({homes}). "
            "Upload it in the Files panel, and run this again.",
            homes=homes,
        )
    return _(
        "You wrote these in an earlier assignment ({homes}). "
        "Keep its folder beside this one, or copy it here, and run this again.",
        homes=homes,
    )


def _taken(file: AnswerFile) -> list[str]:
    return [name for cell in file.cells for name in arguments_of("earlier_answers", cell.python)]


def _rank(file: AnswerFile, name: str, asked: Assignment) -> tuple[object, ...]:
    is_home = bool(file.notebook and file.notebook.declared_name == asked.elsewhere.get(name))
    return name in file.attempts or GIVEN_PREFIX + name in file.grade_ids, is_home, file.rank()


def _given(name: str, source: str) -> AnswerFile:
    cells = [{"source": python} for python in source.split(CELL_BREAK)]
    return _read(WorkFile(GIVEN_PREFIX + name, json.dumps({"cells": cells}).encode()), [name])[0]


def _read(file: WorkFile, names: Iterable[str]) -> list[AnswerFile]:
    """As work on an assignment that asks for all these exercises. Empty if it cannot be read."""
    blanks = [
        Cell("code", "", {"nbgrader": {"solution": True, "grade_id": n + ANSWER_SUFFIX}}, {}) for n in names
    ]
    return read_files([file], Assignment("earlier weeks", {"all": Notebook(blanks, {}, [])})).all_files


def _files_around(folder: Path) -> Iterator[WorkFile]:
    """The files of this folder, and the course's notebooks in the folders beside it."""
    yield from work_files(folder, depth=0)
    # Windows unpacks week1.zip into week1/week1.
    is_nested = folder.name == folder.parent.name
    for other in sorted((folder.parents[1] if is_nested else folder.parent).glob("[!.]*/")):
        for place in (other, other / other.name):
            # A master has no nnlm_lab beside it. Without this test, any project's notebook might be run.
            is_released = os.path.isdir(place / "nnlm_lab")  # noqa: PTH112  # It may be closed to us.
            if place != folder and (is_released or place.parent.name == "solutions"):
                for file in work_files(place, depth=0):
                    yield replace(file, label=f"{other.name}/{file.label}")
