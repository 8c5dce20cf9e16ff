"""A notebook as a page: the released text, an editor for each blank, and the solved run's results."""

import base64
import json
import re
from collections.abc import Mapping
from html import escape
from typing import Any

from jinja2 import Environment, PackageLoader
from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from nnlm_lab.assignment import ANSWER_SUFFIX, QUIZ_PREFIX, Assignment
from nnlm_lab.language import _
from nnlm_lab.notebooks.ipynb import Cell
from nnlm_lab.notebooks.manifest import digest

Outputs = Mapping[tuple[str, object], list[dict[str, Any]]]  # By the notebook's stem and the cell's id.

TEMPLATES = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
_ONLY_A_CALL = re.compile(r"\s*(?:check\(\w+\)|progress\(\)|hand_in\(\))\s*")
_NOT_MARKDOWN = {ord(sign): f"&#{ord(sign)};" for sign in "\\*_`["}  # MkDocs reads a heading once more.
_SHOWS_ANSWERS = re.compile(r"^[^#\n]*\b(?:solution|hint|progress|hand_in)\(", re.M)


class _Renderer(IPythonRenderer):
    """Markdown as Jupyter reads it. Headings stay Markdown, so that MkDocs lists them."""

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        return f"\n{'#' * level} {text}\n\n"

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return super().link(text, re.sub(r"^([^:/]+)\.ipynb", r"\1.html", url), title)

    def inline_math(self, body: str) -> str:
        return f'<span class="math">{escape(body).translate(_NOT_MARKDOWN)}</span>'

    def block_math(self, body: str) -> str:
        return f'<span class="math display">{escape(body)}</span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")


def own_parts() -> Any:
    """The words and macros of parts.html, in the language that is being spoken."""
    return TEMPLATES.get_template("parts.html").make_module({"_": _, "QUIZ_PREFIX": QUIZ_PREFIX})


def markdown(text: str, attachments: Any = None) -> str:
    return MarkdownWithMath(_Renderer(escape=False, attachments=attachments)).render(text)


def code(source: str) -> str:
    return _Renderer().block_code(source, "python")


def page(assignment: Assignment, stem: str, outputs: Outputs, solved: Mapping[str, str]) -> dict[str, Any]:
    """The page and its figures, by file name. Code is not searched, as it may solve another assignment."""
    files, own = dict[str, Any](), own_parts()
    parts = [f"---\nassignment: {json.dumps(assignment.name)}\n---"]
    for cell in assignment.notebooks[stem].cells:
        if cell.is_solution:
            name = cell.grade_id.removesuffix(ANSWER_SUFFIX)
            parts.append(own.blank(cell, name, name in assignment.homes, name in solved))
        elif cell.kind == "markdown":
            parts.append(markdown(cell.source, cell.stored.get("attachments")))
        elif cell.kind == "code" and not _is_for_jupyter(cell):
            results = outputs.get((stem, cell.stored.get("id")), [])
            shown = [] if cell.tags.get("grade") or _SHOWS_ANSWERS.search(cell.source) else results
            inside = code(cell.source) + "".join(_output(each, files) for each in shown)
            parts.append(f'<div class="cell" data-search-exclude>{inside}</div>')
    return files | {f"{stem}.md": "\n\n".join(parts).encode()}


def _is_for_jupyter(cell: Cell) -> bool:
    """Colab's set-up, and the calls that the page has buttons for."""
    return cell.metadata.get("cellView") == "form" or bool(_ONLY_A_CALL.fullmatch(cell.source))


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
