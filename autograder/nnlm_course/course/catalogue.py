"""The exercises of a course's assignment. Unlike reading its masters, this runs the instructor's code."""

import functools
from dataclasses import replace
from pathlib import Path

from nnlm_course.course.editions import with_editions
from nnlm_course.course.giving import taken_by
from nnlm_course.course.masters import as_written, file_stamps, read_assignment
from nnlm_course.exercises.of_assignment import Catalogue
from nnlm_lab.assignment import Assignment
from nnlm_lab.files import data_folder


def read_catalogue(masters: Path) -> Catalogue:
    """`masters` is solutions/<assignment>."""
    return _catalogue(masters, file_stamps(masters))[0]


def with_exercises(masters: Path) -> Assignment:
    """The assignment, with the exams of the instructor's own exercises and the code of the given ones."""
    catalogue, given = _catalogue(masters, file_stamps(masters))
    assignment, sources = read_assignment(masters), {}
    waiting = list(given)
    for name in waiting:  # An exercise of another week comes with those that it calls.
        sources[name], calls = catalogue.code_alone(name)
        if not catalogue.is_in_masters(name):
            waiting += [each for each in calls if each not in (*waiting, *assignment.homes)]
    elsewhere = {name: stem for name, stem in catalogue.notebooks.items() if name not in assignment.homes}
    assignment = replace(assignment, exercises=catalogue.for_students, given=sources, elsewhere=elsewhere)
    return with_editions(assignment, masters.parents[1])


@functools.lru_cache(maxsize=4)
def _catalogue(masters: Path, stamps: object) -> tuple[Catalogue, list[str]]:
    written, others, given = as_written(masters, stamps)
    return Catalogue(written, others, [*taken_by(written), *given], data_folder(masters)), given
