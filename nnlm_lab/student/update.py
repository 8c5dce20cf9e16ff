"""Taking a new release into a student's folder. All that is replaced is backed up first.

The steps are in an order that lets an update that was killed be run again.
"""

import itertools
import time
from dataclasses import replace
from pathlib import Path

from nnlm_lab.answers.finding import BACKUPS
from nnlm_lab.assignment import ANSWER_SUFFIX, Assignment
from nnlm_lab.checker.inspecting import callers_names
from nnlm_lab.display import show
from nnlm_lab.errors import KitError
from nnlm_lab.files import DATA_FILE, DESCRIPTION, LEARNERS_FOLDER, SOLUTIONS_FILE, write_atomically
from nnlm_lab.language import _, require_language
from nnlm_lab.notebooks import colab
from nnlm_lab.notebooks.ipynb import Cell, Notebook, notebook_bytes, read_notebook
from nnlm_lab.notebooks.manifest import (
    MANIFEST,
    STAMP,
    ReleaseManifest,
    base_of,
    cell_digests,
    digest,
    fingerprint,
    stamp,
)
from nnlm_lab.notebooks.merging import Merged, merge
from nnlm_lab.notebooks.package_copy import PACKAGE, replace_package
from nnlm_lab.student.read_release import Release, own_release, read_release
from nnlm_lab.student.saved_work import OPEN_NOTEBOOK, SavedWork
from nnlm_lab.student.unsaved import unsaved_source

_AROUND_PACKAGE = Path(__file__).parents[2]


def update(
    release: Path | str | None = None, folder: Path | str = ".", *, language: str | None = None
) -> None:
    """Take in a new release (its zip or folder), keeping your answers and your own cells.

    It also restores cells and notebooks that were deleted or wiped. With no `release` it does just that,
    from the release that you have. The old notebooks go to `backups`. The folder keeps its language,
    unless you name another `language`, such as "zh" or "en".
    """
    if language is not None:
        require_language(language)
    folder = Path(folder).expanduser().resolve()
    new = own_release(_home(folder)) if release is None else read_release(Path(release).expanduser())
    work = _work_to_update(folder, new)
    if unsaved := unsaved_source(work, callers_names()):
        raise KitError(
            _(
                "Nothing was changed, as this was run but is not saved: {names}.\n"
                "Save that notebook (Ctrl+S; choose Overwrite if you are asked), and update again. "
                "If this message stays, also restart the kernel.",
                names=", ".join(unsaved),
            )
        )
    home = _home(work.folder)
    record, had = ReleaseManifest.read(home), _assignment_in(home)
    if had and not record.releases:
        record = record.add(had.notebooks)
    offered, spoken = new.assignment.language, (had or new.assignment).language
    new = new.in_language(language or spoken)
    notebooks, notes = _notebook_changes(work, new, record, translates=new.assignment.language != spoken)
    if not language and offered != spoken:
        notes.append(
            _('Your folder keeps its language. To change it, run update(language="{code}").', code=offered)
        )
    changes = notebooks | _other_changes(work.folder, new, record)

    backup = _back_up(work, changes)
    (record := record.add(new.assignment.notebooks)).write(home)
    for name, content in changes.items():
        write_atomically(work.folder / name, content)
    renewed = bool(package := new.under(PACKAGE)) and replace_package(work.folder, package)
    if data := new.under("data").get(DATA_FILE):
        record = replace(record, data=digest(data))
    record.write(home := _home(work.folder))  # On Colab the package has just moved in.
    if had and (release or language) and DESCRIPTION not in new.files:
        # Or update() would undo these corrections.
        now = had.in_language(new.assignment.language)
        now = replace(now, notebooks={**now.notebooks, **new.assignment.notebooks}, earlier_text=had.text)
        write_atomically(home / DESCRIPTION, now.description())

    names = ", ".join([*changes, PACKAGE] if renewed else changes)
    lines = [
        _("✓ Updated, with your answers kept: {files}.", files=names),
        *notes,
        *_next_steps(bool(notebooks)),
    ]
    lines += [_("The files as they were are in {folder}.", folder=backup)] if backup else []
    show("\n  ".join(lines if names else [_("✓ Already up to date."), *notes]))
    if colab.in_colab():
        for name in notebooks:
            colab.download(work.folder / name)


def _next_steps(notebooks_changed: bool) -> list[str]:
    if colab.in_colab():
        return [_("Open the new notebooks with File > Upload notebook. The open one is unchanged.")]
    if not notebooks_changed:
        return [_("Restart the kernel of each open notebook.")]
    return [
        _("If one of these notebooks is open, its tab still shows the old text. In each such tab:"),
        _(
            "1. If you typed anything there since you last saved, do not reload yet. Save (Ctrl+S), "
            "choose Overwrite, and run this update again. That keeps what you typed."
        ),
        _("2. Then use File > Reload Notebook from Disk, and restart the kernel."),
    ]


def _home(folder: Path) -> Path:
    """The folder that holds the student's nnlm_lab. On Colab it is unpacked apart from the notebooks."""
    is_apart = not (folder / PACKAGE).is_dir() and (_AROUND_PACKAGE / MANIFEST).exists()
    return _AROUND_PACKAGE if is_apart else folder


def _assignment_in(folder: Path) -> Assignment | None:
    try:
        return Assignment.described_in(folder)
    except KitError:  # The release brings a new description.
        return None


def _work_to_update(folder: Path, release: Release) -> SavedWork:
    assignment = release.assignment.name
    for candidate in (folder, folder / assignment, folder / LEARNERS_FOLDER / assignment):
        work, described = SavedWork.read(candidate, release.assignment), _assignment_in(candidate)
        if work.answers.files or (described and described.name == assignment):
            return work
    reason = _(
        "This release is of {name}, but {folder} holds no notebook of it.", name=assignment, folder=folder
    )
    raise KitError(" ".join([reason, *SavedWork.read(folder, release.assignment).problems]))


def _notebook_changes(
    work: SavedWork, release: Release, record: ReleaseManifest, *, translates: bool
) -> tuple[dict[str, bytes], list[str]]:
    changes, notes = {}, []
    brought = ReleaseManifest.parse(release.files.get(MANIFEST, b""), release.assignment.name)
    for stem, new in release.assignment.notebooks.items():
        name, label = f"{stem}.ipynb", work.answers.files.get(stem)
        if label is None:
            if (work.folder / name).exists():
                notes.append(
                    _(
                        "{name} cannot be read, so it was left alone. Move it away and update again.",
                        name=name,
                    )
                )
            elif not colab.in_colab():  # There a notebook that is absent was simply not uploaded.
                changes[name] = release.assignment.files()[name]
                if stem in record.releases:
                    notes.append(_("{name} was missing. It is back, with every answer blank.", name=name))
            continue
        mine = read_notebook(work.answers.copies[stem][0].file.content, label)
        bases, newest = record.releases.get(stem, []), stamp(cell_digests(new.cells))
        merged = merge(base_of(mine, [*brought.releases.get(stem, [])[:-1], *bases]), mine.cells, new.cells)
        kernel = {key: mine.metadata[key] for key in ["kernelspec"] if key in mine.metadata}
        after = notebook_bytes(merged.cells, new.metadata | kernel | {STAMP: newest})
        if newest in map(stamp, bases[:-1]) and not translates:
            notes.append(
                _(
                    "{name} went back to an older release. If you meant the newest, update with that.",
                    name=name,
                )
            )
        notes += _told(replace(merged, corrected=[]) if translates else merged, name)
        if merged.corrected or _outline(read_notebook(after, name)) != _outline(mine):
            changes[name if label == OPEN_NOTEBOOK else label] = after
    return changes, notes


def _told(merged: Merged, notebook: str) -> list[str]:
    lines = []
    if names := ", ".join(map(_name, merged.blanks)):
        lines.append(
            _(
                "○ In {notebook}, these answers were deleted or wiped, and are now blank: {names}.",
                notebook=notebook,
                names=names,
            )
        )
    for cell, new_lines in merged.corrected:
        lines.append(
            _(
                "The instructions of {name} in {notebook} were corrected. Check your answer against them:",
                name=_name(cell),
                notebook=notebook,
            )
        )
        lines += [f"  {line.strip()}" for line in new_lines]
    for cell in merged.doubled:
        lines.append(
            _(
                'You changed the cell "{start}" in {notebook}, and the release has another version. '
                'Both are kept: yours comes first and is marked "YOUR VERSION".',
                start=cell.source.strip().partition("\n")[0][:60],
                notebook=notebook,
            )
        )
    return lines


def _name(answer: Cell) -> str:
    return answer.grade_id.removesuffix(ANSWER_SUFFIX)


def _outline(notebook: Notebook) -> list[object]:
    return [(cell.kind, fingerprint(cell.source), cell.metadata.get("nbgrader")) for cell in notebook.cells]


def _other_changes(folder: Path, release: Release, record: ReleaseManifest) -> dict[str, bytes]:
    """The solutions and the data. Data that the learner switched to stays, with its model and its records."""

    def held(name: str) -> bytes | None:
        return (folder / name).read_bytes() if (folder / name).is_file() else None

    data, new = held(f"data/{DATA_FILE}"), release.under("data").get(DATA_FILE)
    is_switched = data is not None and data != new and digest(data) != record.data
    return {
        name: content
        for name, content in release.files.items()
        if (name == SOLUTIONS_FILE or (name.startswith("data/") and not is_switched))
        and content != held(name)
    }


def _back_up(work: SavedWork, changes: dict[str, bytes]) -> Path | None:
    replaced = [name for name in changes if (work.folder / name).exists()]
    if not replaced:
        return None
    now = time.strftime("%Y-%m-%d-%H%M%S")
    folders = (work.folder / BACKUPS / f"{now}-{count}".removesuffix("-1") for count in itertools.count(1))
    backup = next(folder for folder in folders if not folder.exists())
    for name in replaced:
        write_atomically(backup / name, (work.folder / name).read_bytes())
    return backup
