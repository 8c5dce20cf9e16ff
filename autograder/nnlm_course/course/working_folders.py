"""Finding the course folder, or the learner's assignment folders, that a command is run in."""

import json
from contextlib import suppress
from pathlib import Path

from nnlm_course.course.folder import course_around
from nnlm_lab.files import DESCRIPTION, LEARNERS_FOLDER
from nnlm_lab.language import ENGLISH
from nnlm_lab.notebooks.manifest import MANIFEST

_MADE_BY_A_COURSE = {"assignments", "solutions", "submitted", "autograded"}


def working_folders(here: Path) -> list[Path]:
    """The course or assignment folder that holds `here`, or else all a learner's assignments below it."""
    here = here.resolve()
    course = course_around(here)
    assignments = (
        [folder for folder in (here, *here.parents) if _is_assignment(folder)][:1]
        or _assignments_in(here)
        or _assignments_in(here / LEARNERS_FOLDER)
    )
    if course and (here == course.root or not _tried_out_in(course.root, assignments)):
        return [course.root]
    return assignments


def folder_language(folder: Path) -> str | None:
    """None unless it is a learner's assignment folder or a release."""
    with suppress(OSError, ValueError, AttributeError):
        return str(json.loads((folder / DESCRIPTION).read_bytes()).get("language", ENGLISH))
    return None


def _tried_out_in(course: Path, assignments: list[Path]) -> bool:
    """Whether these are a learner's folders inside a course, and not the copies that the course makes."""
    inside = [folder.relative_to(course) for folder in assignments if course in folder.parents]
    return bool(inside) and inside[0].parts[0] not in _MADE_BY_A_COURSE


def _assignments_in(folder: Path) -> list[Path]:
    return [
        package.parent for package in sorted(folder.glob("[!.]*/nnlm_lab")) if _is_assignment(package.parent)
    ]


def _is_assignment(folder: Path) -> bool:
    has_work = (folder / MANIFEST).is_file() or any(folder.glob("*.ipynb"))
    return (folder / "nnlm_lab").is_dir() and has_work and not is_kit(folder)


def is_kit(folder: Path) -> bool:
    """Whether this is the kit's checkout, or its files in an installed wheel."""
    return folder.name == "nnlm_kit" or (folder / "nnlm_ref").is_dir()
