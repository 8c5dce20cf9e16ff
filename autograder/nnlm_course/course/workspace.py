"""Putting notebooks, `nnlm_lab` and data together into a working folder."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import nnlm_lab
from nnlm_course.course.catalogue import read_catalogue
from nnlm_course.course.working_folders import working_folders
from nnlm_lab.answers.combining import read_files
from nnlm_lab.answers.finding import work_files
from nnlm_lab.assignment import Assignment, kit_assignments
from nnlm_lab.files import DATA_FILE, DESCRIPTION, LEARNERS_FOLDER, MODEL_FILE, kit_path, write_atomically
from nnlm_lab.notebooks.ipynb import read_notebook
from nnlm_lab.notebooks.manifest import ReleaseManifest, digest
from nnlm_lab.notebooks.package_copy import PACKAGE, files_under, replace_package

SPEECHES = "speeches.txt"
SPEECH_FILES = (SPEECHES, "gpt.npz", "three_words.npz")  # A running text, and the models trained on it.
# All that is ever handed out of a data folder, or shown to git. Any other file in it may be private.
DATA_FILES = (DATA_FILE, MODEL_FILE, "examples.npz", "experiments.json", "README.md", *SPEECH_FILES)


def data_files(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in DATA_FILES if (folder / name).is_file()}


def kit_assignment(name: str) -> Assignment:
    """As it is released, with the exams of the exercises that its masters declare."""
    released = next(each for each in kit_assignments() if each.name == name)
    return replace(released, exercises=read_catalogue(kit_path("solutions") / name).for_students)


def kit_notebooks(assignment: str, *, solved: bool = False) -> dict[str, bytes]:
    """The kit's own notebooks, by file name."""
    folder = kit_path("solutions" if solved else "assignments") / assignment
    return {path.name: path.read_bytes() for path in sorted(folder.glob("*.ipynb"))}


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
