"""Reading a release, from its zip, its folder, or the description in a student's folder."""

import zipfile
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from nnlm_lab.answers.combining import read_files
from nnlm_lab.answers.finding import WorkFile, work_files
from nnlm_lab.assignment import Assignment
from nnlm_lab.errors import KitError
from nnlm_lab.files import DESCRIPTION, SOLUTIONS_FILE
from nnlm_lab.language import _
from nnlm_lab.notebooks.ipynb import read_notebook
from nnlm_lab.notebooks.package_copy import PACKAGE, files_under

MAX_BYTES = 500_000_000
MAX_FILES = 5_000


@dataclass(frozen=True)
class Release:
    """`files` are by their path beside the notebooks. A release may also be just notebooks."""

    assignment: Assignment
    files: dict[str, bytes] = field(default_factory=dict)

    def under(self, folder: str) -> dict[str, bytes]:
        return _under(self.files, f"{folder}/")

    def in_language(self, language: str) -> "Release":
        if language == self.assignment.language:
            return self
        assignment = self.assignment.in_language(language)
        described = {DESCRIPTION: assignment.description().encode()} if DESCRIPTION in self.files else {}
        return Release(assignment, self.files | described)


def read_release(source: Path) -> Release:
    if not source.exists():
        raise KitError(
            _("There is no {path}. Give the path of the new release's zip or folder.", path=source)
        )
    files = _from_folder(source) if source.is_dir() else _from_zip(source)
    tops = {_folder_of(name) for name in files if name.endswith(".ipynb")}
    if len(tops) > 1:
        raise KitError(
            _("{path} holds several sets of notebooks. Give the zip or folder of one release.", path=source)
        )
    files = _under(files, top := min(tops, default=""))
    found = [WorkFile(name, files[name]) for name in sorted(files) if name.endswith(".ipynb")]
    notebooks = {Path(file.label).stem: read_notebook(file.content, file.label) for file in found}
    if DESCRIPTION in files:
        described = Assignment.described(files[DESCRIPTION], str(source))
    else:
        described = Assignment(Path(top).name or source.resolve().stem, {})
    assignment = replace(described, notebooks={**described.notebooks, **notebooks})
    if not (notebooks and assignment.homes):
        raise KitError(
            _("{path} holds no notebook of this course. Give the zip or folder of one release.", path=source)
        )
    # A blank that comes with part of its code may look like an attempt.
    given = {cell.source for cell in described.cells}
    for file in read_files(found, described if given else assignment).all_files:
        if file.attempts and file.notebook and any(cell.source not in given for cell in file.notebook.cells):
            raise KitError(
                _("{path} is not a release: its {name} holds answers.", path=source, name=file.label)
            )
    return Release(assignment, files)


def own_release(folder: Path) -> Release:
    """The notebooks of the release that a student's folder came from, or was last updated to."""
    assignment = Assignment.described_in(folder)
    if assignment is None:
        raise KitError(
            _('This folder keeps no copy of its release. Give the course\'s zip, as in update("course.zip").')
        )
    return Release(assignment)


def _from_folder(source: Path) -> dict[str, bytes]:
    """Only what a release may hold, as a corrected notebook may lie among any other downloads."""
    names = [file.label for file in work_files(source) if file.label.endswith(".ipynb")]
    tops, files = set(map(_folder_of, names)), dict[str, bytes]()
    for folder in (top + name for top in tops for name in (PACKAGE, "data")):
        files |= {f"{folder}/{name}": content for name, content in files_under(source / folder).items()}
    names += [top + SOLUTIONS_FILE for top in tops if (source / top / SOLUTIONS_FILE).is_file()]
    return files | {name: (source / name).read_bytes() for name in names}


def _from_zip(source: Path) -> dict[str, bytes]:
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
            return {str(path): archive.read(member) for path, member in members.items() if _is_plain(path)}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise KitError(_("{path} is not a zip that can be read. Download it again.", path=source)) from error


def _is_plain(path: PurePosixPath) -> bool:
    """Leaves out hidden files, macOS's extras, and whatever could land outside the folder."""
    return not any(
        part.startswith((".", "/", "__MACOSX", "__pycache__")) or ":" in part for part in path.parts
    )


def _folder_of(name: str) -> str:
    return name[: name.rfind("/") + 1]


def _under(files: dict[str, bytes], folder: str) -> dict[str, bytes]:
    return {name.removeprefix(folder): files[name] for name in files if name.startswith(folder)}
