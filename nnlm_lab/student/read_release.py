"""Reading a release, from its zip, its folder, or the description in a student's folder."""

import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from nnlm_lab.answers.combining import read_files
from nnlm_lab.answers.finding import WorkFile, work_files
from nnlm_lab.assignment import Assignment
from nnlm_lab.errors import KitError
from nnlm_lab.files import DESCRIPTION, SOLUTIONS_FILE
from nnlm_lab.language import _
from nnlm_lab.notebooks.ipynb import Notebook, read_notebook
from nnlm_lab.notebooks.manifest import MANIFEST, ReleaseManifest
from nnlm_lab.notebooks.package_copy import PACKAGE, files_under

MAX_BYTES = 500_000_000
MAX_FILES = 5_000


@dataclass(frozen=True)
class Release:
    """Files by name. A folder of notebooks alone has no `package`, `data` or `solutions`."""

    assignment: Assignment
    notebooks: dict[str, bytes]
    package: dict[str, bytes]
    data: dict[str, bytes]
    solutions: dict[str, bytes]

    @cached_property
    def read_notebooks(self) -> dict[str, Notebook]:
        """By stem."""
        return {Path(name).stem: read_notebook(content, name) for name, content in self.notebooks.items()}

    @cached_property
    def record(self) -> ReleaseManifest:
        """It knows the earlier releases, also where the student's folder does not, as on Colab."""
        return ReleaseManifest.parse(self.package.get(Path(MANIFEST).name, b""), self.assignment.name)

    def in_language(self, language: str) -> "Release":
        if language == self.assignment.language:
            return self
        assignment, name = self.assignment.in_language(language), Path(DESCRIPTION).name
        described = {name: assignment.description().encode()} if name in self.package else {}
        return replace(
            self, assignment=assignment, notebooks=assignment.files(), package=self.package | described
        )


def read_release(source: Path) -> Release:
    if not source.exists():
        raise KitError(
            _("There is no {path}. Give the path of the new release's zip or folder.", path=source)
        )
    files = _from_folder(source) if source.is_dir() else _from_zip(source)
    tops = {path.parent for path in files if path.suffix == ".ipynb"}
    no_notebook = _(
        "{path} holds no notebook of this course. Give the zip or folder of one release.", path=source
    )
    if not tops:
        raise KitError(no_notebook)
    if len(tops) > 1:
        raise KitError(
            _("{path} holds several sets of notebooks. Give the zip or folder of one release.", path=source)
        )
    top = tops.pop()

    def under(folder: PurePosixPath) -> dict[str, bytes]:
        return {str(path.relative_to(folder)): files[path] for path in files if folder in path.parents}

    notebooks = {name: content for name, content in sorted(under(top).items()) if name.endswith(".ipynb")}
    if top / DESCRIPTION in files:
        assignment = Assignment.described(files[top / DESCRIPTION], str(source))
    else:
        read = {Path(name).stem: read_notebook(content, name) for name, content in notebooks.items()}
        assignment = Assignment(top.name or source.resolve().stem, read)
    if not assignment.homes:
        raise KitError(no_notebook)
    answers = read_files(map(WorkFile, notebooks, notebooks.values()), assignment)
    # A blank that comes with part of its code may look like an attempt.
    blanks = {cell.source for each in assignment.notebooks.values() for cell in each.cells}
    changed = (
        file
        for file in answers.all_files
        if top / DESCRIPTION not in files
        or (file.notebook and {c.source for c in file.notebook.cells} - blanks)
    )
    if answered := [file.label for file in changed if file.attempts]:
        raise KitError(_("{path} is not a release: its {name} holds answers.", path=source, name=answered[0]))
    solutions = {name: content for name, content in under(top).items() if name == SOLUTIONS_FILE}
    return Release(assignment, notebooks, under(top / PACKAGE), under(top / "data"), solutions)


def own_release(folder: Path) -> Release:
    """The notebooks of the release that a student's folder came from, or was last updated to."""
    assignment = Assignment.described_in(folder)
    if assignment is None:
        raise KitError(
            _('This folder keeps no copy of its release. Give the course\'s zip, as in update("course.zip").')
        )
    return Release(assignment, assignment.files(), {}, {}, {})


def _from_folder(source: Path) -> dict[PurePosixPath, bytes]:
    files = {}
    paths = [source / file.label for file in work_files(source) if file.label.endswith(".ipynb")]
    for path in [*paths, *filter(Path.is_file, {path.with_name(SOLUTIONS_FILE) for path in paths})]:
        files[PurePosixPath(path.relative_to(source).as_posix())] = path.read_bytes()
    for folder in {path.parent / name for path in paths for name in (PACKAGE, "data")}:
        top = PurePosixPath(folder.relative_to(source).as_posix())
        files |= {top / name: content for name, content in files_under(folder).items()}
    return files


def _from_zip(source: Path) -> dict[PurePosixPath, bytes]:
    try:
        with zipfile.ZipFile(source) as archive:
            members = {
                PurePosixPath(each.filename.replace("\\", "/")): each
                for each in archive.infolist()
                if not each.is_dir()
            }
            if len(members) > MAX_FILES or sum(each.file_size for each in members.values()) > MAX_BYTES:
                raise KitError(
                    _(
                        "{path} holds more than {files:,} files or {size} MB.",
                        path=source,
                        files=MAX_FILES,
                        size=MAX_BYTES // 10**6,
                    )
                )
            return {path: archive.read(member) for path, member in members.items() if _is_plain(path)}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise KitError(_("{path} is not a zip that can be read. Download it again.", path=source)) from error


def _is_plain(path: PurePosixPath) -> bool:
    """Leaves out hidden files, macOS's extras, and whatever could land outside the folder."""
    return not any(
        part.startswith((".", "/", "__MACOSX", "__pycache__")) or ":" in part for part in path.parts
    )
