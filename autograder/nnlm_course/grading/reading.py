"""What a marker is to read for each written question. Where there is nothing, it is a final 0."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from nnlm_course.grading.pictures import fenced, shown_by, shown_file, with_named_pictures
from nnlm_lab.answers.combining import Answers
from nnlm_lab.answers.written import Passage
from nnlm_lab.notebooks.manifest import digest

MAX_CHARACTERS = 200_000
_TASK = "(This task is marked on the work as a whole. Digest: {}. What the student added to it follows.)"
_BLANK = "(The answer cell is blank. This is all that the student added elsewhere.)"
_CUT = f"(Only the first {MAX_CHARACTERS:,} characters are shown. The rest is in the student's files.)"
_TEXT_FILES = (".txt", ".md", ".html")  # Also what an LMS makes of typed text and comments.


@dataclass(frozen=True)
class Reading:
    """`text` is Markdown. If the answer cell is `blank`, it is all that the student added, or ""."""

    text: str
    blank: bool = False


def to_read(answers: Answers, documents: Mapping[str, bytes]) -> dict[str, Reading]:
    """`documents` are the student's other files by name: all that are not read as work, nor the kit's."""
    readings, added = {}, _added(answers, documents)
    for item in (item for item in answers.asked.items if item.kind == "written"):
        if cells := answers.answer_cells.get(item.name):
            readings[item.name] = Reading(_joined(_answer(cells, answers, documents)))
        elif cells is None and item.notebook in answers.copies:
            work = answers.copies[item.notebook][0].notebook  # Its digest makes the mark due if it changes.
            sources = "\n".join(cell.source for cell in work.cells) if work else ""
            title = _TASK.format(digest(sources.encode())[:8])
            readings[item.name] = Reading(_joined([title, *added]))
        else:
            readings[item.name] = Reading(_joined([_BLANK, *added]) if added else "", blank=True)
    return readings


def _answer(cells: list[Passage], answers: Answers, documents: Mapping[str, bytes]) -> list[str]:
    """The answer cell, what was added beside it, how other copies differ, and the files that it names."""
    parts, file = list(map(_markdown, cells)), cells[0].file
    for each in answers.passages:
        if each.question != cells[0].question or each.file.file.is_backup:
            continue
        if each.file is file and not each.is_answer:
            parts += ["(Beside the answer cell:)", _markdown(each)]
        elif each.file is not file and (text := _markdown(each)) not in parts:
            parts += ["(In a copy of the notebook that does not count:)", text]
    named = [name for name in documents if any(name.rpartition("/")[2] in part for part in parts)]
    return parts + [_document(name, documents[name]) for name in named]


def _added(answers: Answers, documents: Mapping[str, bytes]) -> list[str]:
    places: dict[str, list[str]] = {}
    for each in answers.passages:
        place = f"In {each.file.home}" if each.file.home else "In a file of the student's own"
        if each.question:
            place += f", as the answer to {each.question}" if each.is_answer else f", at {each.question}"
        places.setdefault(f"({place}:)", []).append(_markdown(each))
    parts = [part for place, texts in places.items() for part in (place, *texts)]
    return parts + [_document(name, content) for name, content in documents.items()]


def _markdown(passage: Passage) -> str:
    if passage.cell.kind != "code":
        return with_named_pictures(passage.text, passage.cell)
    outputs = shown_by(passage.cell) if passage.question else ()
    return "\n\n".join([fenced(passage.text, "python"), *outputs])


def _document(name: str, content: bytes) -> str:
    """The digest makes a mark due again when the file changes."""
    shown = shown_file(content)
    if content and name.lower().endswith(_TEXT_FILES):
        shown = fenced(content[: 4 * MAX_CHARACTERS].decode("utf-8-sig", "replace").strip())
    return (
        f"(In {name}:)\n\n{shown}" if shown else f"(Open {name} in the LMS. Digest: {digest(content)[:8]}.)"
    )


def _joined(parts: Iterable[str]) -> str:
    text = "\n\n".join(parts)
    return text if len(text) <= MAX_CHARACTERS else f"{_CUT}\n\n{text[:MAX_CHARACTERS]}"
