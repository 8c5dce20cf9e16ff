"""A notebook as a page: the released text, an editor for each blank, and the solved run's results."""

import base64
import json
import re
from collections.abc import Mapping
from html import escape
from typing import Any

from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from nnlm_lab.assignment import ANSWER_SUFFIX, QUIZ_PREFIX, Assignment
from nnlm_lab.language import _
from nnlm_lab.notebooks.ipynb import Cell
from nnlm_lab.notebooks.manifest import digest

Outputs = Mapping[tuple[str, object], list[dict[str, Any]]]  # By the notebook's stem and the cell's id.

_ONLY_A_CALL = re.compile(r"\s*(?:check\(\w+\)|progress\(\)|hand_in\(\))\s*")
_SHOWS_ANSWERS = re.compile(r"^[^#\n]*\b(?:solution|hint|progress|hand_in)\(", re.M)


class _Renderer(IPythonRenderer):
    """Markdown as Jupyter reads it. Headings stay Markdown, so that MkDocs lists them."""

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        return f"\n{'#' * level} {text}\n\n"

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return super().link(text, re.sub(r"^([^:/]+)\.ipynb", r"\1.html", url), title)

    def inline_math(self, body: str) -> str:
        return f'<span class="math" data-tex="{escape(body)}"></span>'

    def block_math(self, body: str) -> str:
        return f'<span class="math display" data-tex="{escape(body)}"></span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")


def markdown(text: str, attachments: Any = None) -> str:
    return MarkdownWithMath(_Renderer(escape=False, attachments=attachments)).render(text)


def code(source: str) -> str:
    return _Renderer().block_code(source, "python")


def page(assignment: Assignment, stem: str, outputs: Outputs, solved: Mapping[str, str]) -> dict[str, Any]:
    """The page and its figures, by file name. Code is not searched, as it may solve another assignment."""
    files: dict[str, Any] = {}
    parts = [f"---\nassignment: {json.dumps(assignment.name)}\n---"]
    for cell in assignment.notebooks[stem].cells:
        is_test = cell.tags.get("grade")
        if cell.is_solution:
            parts.append(_blank(cell, assignment, solved))
        elif cell.kind == "markdown":
            parts.append(markdown(cell.source, cell.stored.get("attachments")))
        elif cell.kind == "code" and not _is_for_jupyter(cell):
            results = outputs.get((stem, cell.stored.get("id")), [])
            shown = [] if is_test or _SHOWS_ANSWERS.search(cell.source) else results
            inside = code(cell.source) + "".join(_output(each, files) for each in shown)
            parts.append(f'<div class="cell" data-search-exclude>{inside}</div>')
    return files | {f"{stem}.md": "\n\n".join(parts).encode()}


def _is_for_jupyter(cell: Cell) -> bool:
    """Colab's set-up, and the calls that the page has buttons for."""
    return cell.metadata.get("cellView") == "form" or bool(_ONLY_A_CALL.fullmatch(cell.source))


def _blank(cell: Cell, assignment: Assignment, solved: Mapping[str, str]) -> str:
    name = cell.grade_id.removesuffix(ANSWER_SUFFIX)
    is_checked = name in assignment.homes
    buttons = {
        "check": is_checked and _("Check"),
        "hint": is_checked and not name.startswith(QUIZ_PREFIX) and _("Hint"),
        "solution": name in solved and _("Show solution"),
        "reset": cell.kind == "code" and _("Start again"),
    }
    row = [f'<button class="md-button" name="{key}">{text}</button>' for key, text in buttons.items() if text]
    note = "" if is_checked else _("This answer is kept and downloaded, but it is not checked here.")
    facts = {"id": cell.grade_id, "name": name, "kind": cell.kind}
    data = " ".join(f'data-{key}="{escape(value)}"' for key, value in facts.items())
    return (
        f'<div class="blank" {data} data-search-exclude>'
        f'<textarea rows="6" aria-label="{escape(name)}">\n{escape(cell.source)}</textarea>'
        f'<p>{" ".join(row)} <small>{note}</small></p><div role="status"></div>'
        '<div class="hint" role="note"></div><div class="solution" hidden></div></div>'
    )


def _output(output: dict[str, Any], files: dict[str, Any]) -> str:
    """An error or a warning is left out, as it quotes the solved code."""
    data = {kind: "".join(value) for kind, value in output.get("data", {}).items()}
    if png := data.get("image/png"):
        files[name := f"{digest(png.encode())[:16]}.png"] = base64.b64decode(png)
        alt = output.get("metadata", {}).get("image/png", {}).get("alt", "")
        return f'<a href="{name}"><img src="{name}" alt="{escape(alt)}" loading="lazy"></a>'
    if "text/markdown" in data or "text/html" in data:
        return markdown(data["text/markdown"]) if "text/markdown" in data else data["text/html"]
    text = "".join(output["text"]) if output.get("name") == "stdout" else data.get("text/plain")
    return f'<pre class="printed">{escape(strip_ansi(text))}</pre>' if text else ""
