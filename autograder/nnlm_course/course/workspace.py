"""Putting notebooks, `nnlm_lab` and data together into a working folder."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import nnlm_lab
from nnlm_course.course.catalogue import read_catalogue
from nnlm_course.course.editions import translated_kit, with_editions
from nnlm_course.course.headings import with_source
from nnlm_course.course.solutions import write_solutions
from nnlm_course.course.working_folders import folder_language, working_folders
from nnlm_lab.answers.combining import read_files
from nnlm_lab.answers.finding import work_files
from nnlm_lab.assignment import Assignment, kit_assignments
from nnlm_lab.files import (
    DATA_FILE,
    DESCRIPTION,
    LEARNERS_FOLDER,
    MODEL_FILE,
    SOLUTIONS_FILE,
    kit_path,
    write_atomically,
)
from nnlm_lab.language import ENGLISH
from nnlm_lab.notebooks.ipynb import Cell, read_notebook
from nnlm_lab.notebooks.manifest import ReleaseManifest, digest
from nnlm_lab.notebooks.markers import HIDDEN_TESTS, without_blocks
from nnlm_lab.notebooks.package_copy import PACKAGE, files_under, replace_package
from nnlm_lab.student.update import update

SPEECHES = "speeches.txt"
SPEECH_FILES = (SPEECHES, "gpt.npz", "three_words.npz")  # A running text, and the models trained on it.
# All that is ever handed out of a data folder, or shown to git. Any other file in it may be private.
DATA_FILES = (DATA_FILE, MODEL_FILE, "examples.npz", "experiments.json", "README.md", *SPEECH_FILES)


def data_files(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in DATA_FILES if (folder / name).is_file()}


def kit_assignment(name: str) -> Assignment:
    """As it is released, with the exams of the exercises that its masters declare."""
    released = next(each for each in translated_kit() if each.name == name)
    return with_editions(
        replace(released, exercises=read_catalogue(kit_path("solutions") / name).for_students)
    )


def kit_notebooks(assignment: str, *, solved: bool = False, language: str = ENGLISH) -> dict[str, bytes]:
    """The kit's own notebooks, by file name. Only in English have the solved ones been run."""
    folder = kit_path("solutions" if solved else "assignments") / assignment
    if language == ENGLISH:
        return {path.name: path.read_bytes() for path in sorted(folder.glob("*.ipynb"))}
    english = Assignment.read(folder)
    notebooks = {
        stem: replace(each, cells=list(map(_not_run, each.cells))) for stem, each in english.notebooks.items()
    }
    return with_editions(replace(english, notebooks=notebooks)).in_language(language).files()


def _not_run(cell: Cell) -> Cell:
    """Without its outputs and its hidden block, which are English."""
    if cell.kind != "code":
        return cell
    cell = replace(cell, stored=cell.stored | {"outputs": [], "execution_count": None})
    return with_source(cell, without_blocks(cell.source, HIDDEN_TESTS).rstrip())


def starting_place(folder: Path | None, assignment: str | None) -> tuple[Path, str | None, Path | None]:
    """Where `nnlm start` works: the folder that holds the assignments, and which one to open, if known.

    The third is a folder to open as it is, because it is an instructor's release or was renamed.
    """
    here, names = (folder or Path.cwd()).resolve(), [each.name for each in kit_assignments()]
    if not folder and Path(LEARNERS_FOLDER).is_dir():
        return Path(LEARNERS_FOLDER), assignment, None
    for found in (each for each in working_folders(here) if (each / PACKAGE).is_dir()):
        is_ours = found.name in names and not (found / "README.md").exists()
        is_inside = found == here or (not folder and found in here.parents)
        top = found.parents[1] if found.parent.name == "solutions" else found.parent
        if is_ours and (is_inside or not folder):
            return top, assignment or found.name, None
        if is_inside:
            name = (Assignment.described_in(found) or found).name
            wanted = assignment or name
            return top, wanted if wanted in names else None, found if wanted == name else None
    return folder or Path(LEARNERS_FOLDER), assignment, None


def folders_to_update(folder: Path | None, assignment: str | None) -> list[Path]:
    """The learner's folders, found as `nnlm start` finds them: that of one assignment, or else all."""
    here = folder or Path(LEARNERS_FOLDER if Path(LEARNERS_FOLDER).is_dir() else ".")
    found = [each for each in working_folders(here) if (each / PACKAGE).is_dir()]
    if assignment and len(found) > 1:
        named = [each for each in found if each.name == assignment]
        found = named or [
            each for each in found if (Assignment.described_in(each) or each).name == assignment
        ]
        found = found[:1]
    return found or [folder or Path()]


def change_language(folder: Path, name: str, language: str, solved: bool) -> None:
    """Update a learner's folder to another edition, if it is in one. Answers are kept."""
    before = folder_language(folder) or ENGLISH
    if before == language or not (folder / PACKAGE).is_dir():
        return
    untouched = [
        file
        for file, content in (kit_notebooks(name, solved=True, language=before) if solved else {}).items()
        if (folder / file).is_file()
        and _sources((folder / file).read_bytes(), file) == _sources(content, file)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        assemble(Path(scratch), kit_assignment(name), kit_notebooks(name))
        if (folder / SOLUTIONS_FILE).exists():
            write_solutions(Path(scratch), kit_path("solutions") / name)
        update(scratch, folder, language=language)
    for file in untouched:  # An update would keep their model answers, as if the learner had written them.
        write_atomically(folder / file, kit_notebooks(name, solved=True, language=language)[file])


def _sources(content: bytes, label: str) -> list[str]:
    return [cell.source for cell in read_notebook(content, label).cells]


def assemble(
    folder: Path,
    assignment: Assignment,
    notebooks: Mapping[str, str | bytes],
    data: Path | None = None,
    solved: Mapping[str, bytes] | None = None,
) -> list[str]:
    """Fill `folder` with notebooks (by file name), `nnlm_lab` and a data folder, by default the kit's.

    Notebooks and data that are there already are kept, under any name; `nnlm_lab` is brought up to date.
    `solved` are written in place of the notebooks, so `update()` takes their answers for the learner's.
    Returns the names of the notebooks that were written.
    """
    record = ReleaseManifest.read(folder)
    present = read_files(work_files(folder, depth=0), assignment).copies
    contents = {name: text.encode() if isinstance(text, str) else text for name, text in notebooks.items()}
    new = {
        name: content
        for name, content in contents.items()
        if not (folder / name).exists() and Path(name).stem not in present
    }
    for name, content in new.items():
        write_atomically(folder / name, solved[name] if solved else content)
    glossary = {"glossary.md": kit_path("docs/glossary.md").read_bytes()}
    replace_package(folder, files_under(Path(nnlm_lab.__file__).parent) | glossary)
    if not (folder / DESCRIPTION).exists():
        write_atomically(folder / DESCRIPTION, assignment.description())
    files = data_files(data or kit_path("data"))
    if not any(SPEECHES.encode() in text for text in contents.values()):  # They are large.
        files = {name: content for name, content in files.items() if name not in SPEECH_FILES}
    _add_data(folder / "data", files)
    unrecorded = {name: text for name, text in contents.items() if Path(name).stem not in record.releases}
    if added := {Path(name).stem: read_notebook(text, name) for name, text in (unrecorded | new).items()}:
        handed_out = digest(files[DATA_FILE]) if DATA_FILE in files else ""
        replace(record.add(added), data=record.data or handed_out).write(folder)
    return list(new)


def _add_data(folder: Path, files: dict[str, bytes]) -> None:
    """The model and the records belong to one data.mat, so none is added beside another."""
    if (folder / DATA_FILE).exists() and (folder / DATA_FILE).read_bytes() != files.get(DATA_FILE):
        return
    for name, content in files.items():
        if not (folder / name).exists():
            write_atomically(folder / name, content)
