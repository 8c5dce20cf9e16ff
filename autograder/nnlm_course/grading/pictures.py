"""The pictures in a student's work, such as a plot or a photo of a derivation.

In the text of an answer, a picture stands as `attachment:NAME`. The name is a digest of the picture, so the
text is short, and changes when the picture does.
"""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from nnlm_lab.errors import KitError
from nnlm_lab.notebooks.ipynb import Cell, read_notebook
from nnlm_lab.notebooks.manifest import digest

Picture = dict[str, str]  # As a notebook stores it: its base64 text, by its media type.

REFERENCE = re.compile(r"attachment:([0-9a-f]{16})")
_KINDS = ("image/png", "image/jpeg", "image/gif", "image/webp")  # Not SVG, which can hold a script.
_FIRST_BYTES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}
_SOURCE = r"data:(?P<kind>image/[\w+.-]+);base64,(?P<content>[\w+/=\n]+)|attachment:(?P<name>[^)\"'>\n]+)"
_TAG = re.compile(r"""<img\b[^<>]{0,300}?src=["']?((?:data|attachment):[^"'<>]*)[^<>]*>""", re.I)


def with_named_pictures(text: str, cell: Cell) -> str:
    """Markdown from this cell, with its pasted and inline pictures by their names."""
    return re.sub(_SOURCE, lambda found: _link(_picture_at(found, cell)), _TAG.sub(r"![](\1)", text))


def shown_by(cell: Cell) -> Iterator[str]:
    """Markdown for each saved output of a code cell."""
    for output in _outputs(cell):
        forms = _mapping(output.get("data"))
        if any(kind.startswith("image/") for kind in forms):
            yield f"![]({_link(_picture(forms))})"
        elif text := _joined(output.get("text") or forms.get("text/plain") or output.get("evalue")).strip():
            yield fenced(text)


def shown_file(content: bytes) -> str:
    """Markdown for a file that is a picture, or else ""."""
    return f"![]({_link(picture)})" if (picture := _picture_file(content)) else ""


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def pictures_for(text: str, files: Iterable[bytes]) -> dict[str, Picture]:
    """Those that the text names, from the student's files. These are read only if it names any."""
    names = set(REFERENCE.findall(text))
    found = (picture for content in files for picture in _pictures_in(content) if picture)
    return {_name(picture): picture for picture in found if _name(picture) in names} if names else {}


def with_pictures(text: str, files: Iterable[bytes]) -> dict[str, Any]:
    """A Markdown cell's source and attachments. Formgrader cannot show a page that lacks one of them."""
    found = pictures_for(text, files)
    source = re.sub(r"attachment:(\w*)", lambda each: each[0] if each[1] in found else _link({}), text)
    return {"source": source, "attachments": found}


def _pictures_in(content: bytes) -> Iterator[Picture]:
    yield _picture_file(content)
    with suppress(KitError):
        for cell in read_notebook(content, "").cells:
            yield from (_picture_at(found, cell) for found in re.finditer(_SOURCE, cell.source))
            yield from (_picture(_mapping(output.get("data"))) for output in _outputs(cell))


def _picture_at(found: re.Match[str], cell: Cell) -> Picture:
    if found["kind"]:
        return _picture({found["kind"]: found["content"]})
    pasted, name = _mapping(cell.stored.get("attachments")), found["name"].strip()
    return _picture(_mapping(pasted.get(name) or pasted.get(unquote(name))))


def _picture_file(content: bytes) -> Picture:
    kinds = (kind for start, kind in _FIRST_BYTES.items() if content.startswith(start))
    return {kind: base64.b64encode(content).decode() for kind in kinds}


def _picture(forms: dict[str, Any]) -> Picture:
    for kind in _KINDS:
        if re.fullmatch(r"[A-Za-z0-9+/=]+", content := "".join(_joined(forms.get(kind)).split())):
            return {kind: content}
    return {}


def _name(picture: Picture) -> str:
    return digest("".join(picture.values()).encode())


def _link(picture: Picture) -> str:
    return f"attachment:{_name(picture)}" if picture else "missing-picture"


def _outputs(cell: Cell) -> list[dict[str, Any]]:
    outputs = cell.stored.get("outputs")
    return list(map(_mapping, outputs)) if isinstance(outputs, list) else []


def _joined(value: object) -> str:
    text = "".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return text.encode(errors="replace").decode()


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
