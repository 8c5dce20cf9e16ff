"""PO files, read and written by Babel."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path

from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po, write_po

from nnlm_course.translation.faults import faults
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically

Passages = Mapping[str, str]  # Each English text, with a note for its translator.


def read(path: Path) -> Catalog:
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        return read_po(io.StringIO(text), abort_invalid=True)
    except (PoFileError, ValueError) as error:
        raise KitError(f"{path} is no PO file in UTF-8: {error}") from error


def entries(path: Path) -> dict[str, str]:
    """The translations that can be used."""
    finished = {str(each.id): str(each.string) for each in read(path) if each.id and not each.fuzzy}
    return {source: text for source, text in finished.items() if text.strip() and not faults(source, text)}


def problems(path: Path) -> Iterator[str]:
    for number, each in enumerate((each for each in read(path) if each.id), start=1):
        source, text = str(each.id), str(each.string)
        found = faults(source, text) if text.strip() else ["it is not translated"]
        for fault in ["it is fuzzy, as the English has changed"] if each.fuzzy else found:
            yield f"entry {number}, {source[:40]!r}: {fault}"


def is_stale(path: Path, passages: Passages) -> bool:
    old = read(path)
    return bool(old.obsolete) or {each.id for each in old if each.id} != passages.keys()


def update(path: Path, passages: Passages) -> None:
    """The translation of a text that has changed a little is kept, and marked as fuzzy."""
    catalogue, template = read(path), Catalog()
    for text, note in passages.items():
        template.add(text, auto_comments=[note])
    catalogue.update(template)
    write(path, catalogue)


def write(path: Path, catalogue: Catalog) -> None:
    plain, content = _Catalog(header_comment="", fuzzy=False), io.BytesIO()
    for each in (each for each in catalogue if each.id):
        each.flags &= {"fuzzy"}  # Babel takes "90% of" for a format.
        plain[each.id] = each
    write_po(content, plain, width=0, no_location=True, include_previous=True)
    write_atomically(path, content.getvalue())


def compiled(path: Path) -> bytes:
    """An MO file, which the standard library reads."""
    catalogue, content = _Catalog(header_comment="", fuzzy=False), io.BytesIO()
    for source, text in entries(path).items():
        catalogue.add(source, text)
    write_mo(content, catalogue)
    return content.getvalue()


class _Catalog(Catalog):
    """Its header says only what a reader needs, so that no date or version of Babel changes the file."""

    mime_headers = [("Content-Type", "text/plain; charset=utf-8")]  # type: ignore[assignment]
