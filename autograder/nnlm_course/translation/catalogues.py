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
        return _parsed(path.read_bytes() if path.exists() else b"")
    except (PoFileError, ValueError) as error:
        raise KitError(f"{path} is no PO file in UTF-8: {error}") from error


def _parsed(content: bytes) -> Catalog:
    return read_po(io.StringIO(content.decode("utf-8-sig"), newline=None), abort_invalid=True)


def entries(content: bytes) -> dict[str, str]:
    """The finished translations, faulty or not. A damaged file has none: it must not stop grading."""
    try:
        finished = {str(each.id): str(each.string) for each in _parsed(content) if each.id and not each.fuzzy}
    except (PoFileError, ValueError):
        return {}
    return {source: text for source, text in finished.items() if text.strip()}


def problems(path: Path, *, missing: bool = True) -> Iterator[str]:
    for each in (each for each in read(path) if each.id):
        source, text = str(each.id), str(each.string)
        if not text.strip():
            found = ["it is not translated"] if missing else []
        else:
            found = ["it is fuzzy, as the English has changed"] if each.fuzzy else faults(source, text)
        yield from (f"line {each.lineno}, {source[:40]!r}: {fault}" for fault in found)


def is_stale(path: Path, passages: Passages) -> bool:
    old = read(path)
    return bool(old.obsolete) or {each.id for each in old if each.id} != passages.keys()


def update(path: Path, passages: Passages, *, keep_obsolete: bool = False) -> None:
    """The translation of a text that has changed a little is kept, and marked as fuzzy."""
    catalogue, template = read(path), Catalog()
    for text, note in passages.items():
        template.add(text, auto_comments=[note])
    earlier = {key: each for key, each in catalogue.obsolete.items() if keep_obsolete}
    for key in earlier.keys() & passages.keys():  # A change to the English was undone.
        catalogue[key] = earlier.pop(key)
    catalogue.update(template)
    catalogue.obsolete = earlier | {
        key: each for key, each in catalogue.obsolete.items() if keep_obsolete and each.string
    }
    write(path, catalogue)


def write(path: Path, catalogue: Catalog) -> None:
    plain, content = _Catalog(header_comment="", fuzzy=False), io.BytesIO()
    for each in (each for each in catalogue if each.id):
        each.flags &= {"fuzzy"}  # Babel takes "90% of" for a format.
        plain[each.id] = each
    plain.obsolete = catalogue.obsolete
    write_po(content, plain, width=0, no_location=True, include_previous=True)
    write_atomically(path, content.getvalue())


def compiled(po: bytes) -> bytes:
    """An MO file, which the standard library reads."""
    catalogue, content = _Catalog(header_comment="", fuzzy=False), io.BytesIO()
    for source, text in entries(po).items():
        if not faults(source, text):
            catalogue.add(source, text)
    write_mo(content, catalogue)
    return content.getvalue()


class _Catalog(Catalog):
    """Its header says only what a reader needs, so that no date or version of Babel changes the file."""

    mime_headers = [("Content-Type", "text/plain; charset=utf-8")]  # type: ignore[override]
