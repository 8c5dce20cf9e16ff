"""Releasing an assignment from a course folder."""

import io
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from nnlm_course.course.catalogue import read_catalogue, with_exercises
from nnlm_course.course.editions import with_editions
from nnlm_course.course.folder import Course
from nnlm_course.course.git import hide_from_git
from nnlm_course.course.giving import taken_by
from nnlm_course.course.lock import locked
from nnlm_course.course.masters import remember_text
from nnlm_course.course.readme import readme
from nnlm_course.course.solutions import write_solutions
from nnlm_course.course.workspace import DATA_FILES, assemble
from nnlm_course.formgrader.gradebook import Gradebook, connect
from nnlm_course.formgrader.student_notebooks import student_notebooks, with_checksums
from nnlm_course.formgrader.sync_masters import follow_masters
from nnlm_course.grading.engine import Scheme
from nnlm_course.term.prove_release import prove_release
from nnlm_course.term.release_checks import check_release, what_students_can_read
from nnlm_course.term.release_folder import swap_in
from nnlm_course.term.untranslated import note_untranslated
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically
from nnlm_lab.language import ENGLISH, require_language
from nnlm_lab.notebooks.ipynb import read_notebook
from nnlm_lab.notebooks.manifest import ReleaseManifest
from nnlm_lab.notebooks.package_copy import files_under

ZIP_COMMENT = b"nnlm release"


def release(
    course: Course,
    assignment: str,
    out: Path | None = None,
    *,
    solutions: bool = False,
    language: str = ENGLISH,
    say: Callable[[str], None] = print,
) -> Path:
    """Write assignments/<assignment> and a zip of it, whose path is returned. A refusal changes neither.

    It opens in `language`, and carries the other editions, so that `update` can keep a folder's language.
    """
    require_language(language)
    masters, folder = course.masters(assignment), course.released(assignment)
    usual = f"{assignment}.zip" if language == ENGLISH else f"{assignment}.{language}.zip"
    out = out or course.root / usual
    _require_replaceable(out, folder)
    scheme = Scheme.read(masters, course.seed, course.data)  # What could not be graded is not handed out.
    notebooks = student_notebooks(masters)
    prove_release(scheme, notebooks)
    check_release(course, scheme.assignment, notebooks)
    with tempfile.TemporaryDirectory() as scratch:
        blank = {Path(name).stem: read_notebook(text.encode(), name) for name, text in notebooks.items()}
        asked = with_editions(replace(scheme.assignment, notebooks=blank), course.root)
        untranslated = (
            [] if language == ENGLISH else note_untranslated(course, scheme.assignment, asked, language)
        )
        editions = {
            code: {stem: with_checksums(n) for stem, n in each.items()}
            for code, each in asked.editions.items()
        }
        asked = replace(asked, editions=editions).in_language(language)
        # A student's notebook may come from any earlier release.
        ReleaseManifest(ReleaseManifest.read(folder).releases).write(new := Path(scratch, "new"))
        assemble(new, asked, notebooks if language == ENGLISH else asked.files(), course.data)
        if solutions:
            write_solutions(new, masters)
        remember_text(masters)
        fields = {"assignment": assignment, "first": asked.first_notebook, "zip": usual}
        write_atomically(new / "README.md", readme(language).format(**fields))
        files = files_under(new)
    with locked(course):
        hide_from_git(course)
        with connect(course) as db:
            follow_masters(Gradebook(db, assignment), course)
        moved = swap_in(course, assignment, files)
        write_atomically(out, zipped(files, assignment))
    for sentence in (*moved, *untranslated, *_left_out(course, masters)):
        say(sentence)
    return out


def _left_out(course: Course, masters: Path) -> list[str]:
    others = [path for path in masters.glob("[!._]*") if path.suffix != ".ipynb"]
    others += [path for path in course.data.glob("[!.]*") if path.name not in DATA_FILES]
    names = ", ".join(sorted(path.relative_to(course.root).as_posix() for path in others))
    return [f"Only the masters' notebooks and the kit's data are released, and not {names}."] if names else []


def what_is_supplied(course: Course, assignment: str) -> list[str]:
    """Sentences on the functions that the notebooks use and do not ask for."""
    asked, catalogue = with_exercises(masters := course.masters(assignment)), read_catalogue(masters)
    called = (each for name in catalogue.own if name in asked.homes for each in catalogue.code_alone(name)[1])
    used = dict.fromkeys([*taken_by(asked), *called])
    earlier = [name for name in used if name not in asked.homes and name not in asked.given]
    lists = {
        "Given to students, for no points: {}.": asked.given,
        "Students need their notebooks of another assignment for {}. "
        "To give these instead, list them under [give] in course.toml.": earlier,
    }
    supplied = [sentence.format(", ".join(names)) for sentence, names in lists.items() if names]
    return supplied + what_students_can_read(masters)


def _require_replaceable(out: Path, folder: Path) -> None:
    """An earlier release may be replaced. A download of submissions, named by mistake, must not be."""
    if folder.resolve() in out.resolve().parents:
        raise KitError(f"--out {out} is inside the folder that is released. Choose another place.")
    if not out.exists():
        return
    if zipfile.is_zipfile(out):
        with zipfile.ZipFile(out) as archive:
            if archive.comment == ZIP_COMMENT:
                return
    raise KitError(f"{out} exists and is not a release. Choose another name with --out.")


def zipped(files: dict[str, bytes], assignment: str) -> bytes:
    """With no dates in it, the same release is always the same zip."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.comment = ZIP_COMMENT
        for name, content in files.items():
            member = zipfile.ZipInfo(f"{assignment}/{name}")
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
