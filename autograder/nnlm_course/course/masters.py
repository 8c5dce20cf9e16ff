"""An assignment as a course's masters and course.toml ask it, with the text that students had before."""

import functools
import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from nnlm_course.course.editions import TRANSLATIONS, among, translated_kit, with_editions
from nnlm_course.course.giving import given_names, with_given
from nnlm_course.course.headings import with_true_points
from nnlm_course.course.lazy import Lazy
from nnlm_course.course.settings import SETTINGS_FILE, read_settings
from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_lab.assignment import Assignment, assignments_in
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically


def read_assignment(masters: Path) -> Assignment:
    """`masters` is solutions/<assignment>. What is given away is not asked for. No code is run."""
    return _read(
        masters,
        file_stamps(
            masters,
            *_released(masters).glob("*.ipynb"),
            _given_text(masters),
            *masters.parents[1].glob(f"{TRANSLATIONS}/*/*.po"),
        ),
    )


def uses_the_kit(assignment: Assignment) -> bool:
    """Whether it has an exercise for the kit's checker. Any other assignment is nbgrader's."""
    cells = [cell for each in assignment.notebooks.values() for cell in each.cells if cell.kind == "code"]
    tests = "\n".join(cell.source for cell in cells if cell.tags.get("grade"))
    has_own = re.search(r"\bcheck\(|^def cases\(", tests, re.M) and any("nnlm_lab" in c.source for c in cells)
    return bool(has_own or {cell.grade_id for cell in cells if cell.tags.get("grade")} & EXERCISES.keys())


def remember_text(masters: Path) -> None:
    """Note what students may have been given, so that it is never taken for part of an answer."""
    text = json.dumps(read_assignment(masters).text, sort_keys=True)
    if not (path := _given_text(masters)).exists() or path.read_bytes() != text.encode():
        write_atomically(path, text)


def file_stamps(masters: Path, *more: Path) -> object:
    """A key for what is cached. It changes when a master or course.toml does."""
    paths = [*masters.parent.glob("*/*.ipynb"), masters.parents[1] / SETTINGS_FILE, *more]
    return frozenset((path, path.stat().st_mtime_ns, path.stat().st_size) for path in paths if path.exists())


@functools.lru_cache(maxsize=4)
def as_written(masters: Path, stamps: object) -> tuple[Assignment, list[Assignment], list[str]]:
    """The masters, the course's other assignments, and the exercises that are given away."""
    written, course = Assignment.read(masters), assignments_in(masters.parent)
    written.items  # noqa: B018  # It refuses points that are no number.
    others = [each for each in course if each.name != written.name]
    others.sort(key=lambda each: each.name < written.name)  # An earlier week's exercise wins its name.
    return written, others, given_names(written, course, read_settings(masters.parents[1]).give)


@functools.lru_cache(maxsize=4)  # Grading asks again for each student.
def _read(masters: Path, stamps: object) -> Assignment:
    written, others, given = as_written(masters, file_stamps(masters))
    course = masters.parents[1]
    known = {
        each.name: each for each in (*translated_kit(), *(with_editions(each, course) for each in others))
    }
    earlier = Lazy(lambda: _earlier_text(masters, known.get(written.name, written)))
    shaped = {stem: with_given(with_true_points(n, given), given) for stem, n in written.notebooks.items()}
    return among(
        with_editions(replace(written, notebooks=shaped, earlier_text=earlier), course), known.values()
    )


def _earlier_text(masters: Path, kits: Assignment) -> dict[str, str]:
    """That of the releases so far, and of the kit's own assignment, which `nnlm start` gives out."""
    text = dict(kits.text)
    # Without these, a marker only sees an old wording as added text. So a damaged one stops nothing.
    with suppress(KitError):
        text |= Assignment.read(_released(masters)).text
    with suppress(OSError, ValueError, TypeError):
        text |= json.loads(_given_text(masters).read_bytes())
    return text


def _released(masters: Path) -> Path:
    return masters.parents[1] / "assignments" / masters.name


def _given_text(masters: Path) -> Path:
    return masters.parents[1] / "records" / masters.name / "given_text.json"
