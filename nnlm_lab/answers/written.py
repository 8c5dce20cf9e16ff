"""What a student wrote: the answers that are marked by hand, and all other text that was added.

Nothing here guesses what looks like an answer. Every line is the student's text, but for these three kinds:
a line of any release, a call for the kit's help, and code without words in an exercise's own cell.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from nnlm_lab.answers.answer_file import AnswerFile
from nnlm_lab.assignment import ANSWER_SUFFIX, Assignment
from nnlm_lab.notebooks.ipynb import Cell
from nnlm_lab.notebooks.signs import STUB, cell_key, given_text, line_key
from nnlm_lab.syntax import parse

_CALL_FOR_HELP = re.compile(
    r"(?:(?:from nnlm_lab import [\w, ]+|(?:check|example|hand_in|hint|progress|solution|borrow|update)"
    r"""\(["']?[\w.-]*["']?\))[; ]*)+""",
    re.ASCII,
)


@dataclass(frozen=True, eq=False)
class Passage:
    """The student's text in one cell, or in one .py file.

    `question` is the written question at which it stands, if any. If it `is_answer`, the cell is that
    question's answer cell, and `text` is all of it.
    """

    file: AnswerFile
    cell: Cell
    text: str
    question: str = ""
    is_answer: bool = False


def passages_in(files: Sequence[AnswerFile]) -> list[Passage]:
    """All that the student added. Text that an earlier file has in the same place is left out."""
    found: dict[object, Passage] = {}
    for passage in (passage for file in files for passage in _passages(file)):
        pictures = str(passage.cell.stored.get("attachments"))
        found.setdefault((passage.text, pictures, passage.question, passage.is_answer), passage)
    return list(found.values())


def answer_cells(asked: Assignment, counted: Sequence[AnswerFile]) -> dict[str, list[Passage]]:
    """The filled answer cell of each question, with any copy of it, in the file that counts.

    Another file stands in only for a notebook that was not handed in.
    """
    filled = {file: [each for each in _passages(file) if each.is_answer] for file in counted}
    found = {}
    for name, stem in _questions(asked).items():
        files = [file for file in counted if file.home == stem] or counted
        cells = ({each.text: each for each in filled[file] if each.question == name} for file in files)
        found[name] = list(next(filter(None, cells), {}).values())
    return found


@lru_cache(maxsize=8)
def _questions(asked: Assignment) -> dict[str, str]:
    """The notebook of each written question that has an answer cell."""
    written = asked.names("written")
    cells = ((stem, cell) for stem, each in asked.notebooks.items() for cell in each.cells)
    return {cell.grade_id: stem for stem, cell in cells if cell.is_solution and cell.grade_id in written}


def _passages(file: AnswerFile) -> Iterator[Passage]:
    asked = file.assignment
    written = _questions(asked)
    if not asked.names("written"):
        return
    master = asked.notebooks[file.home].cells if file.home else []
    # The question of each answer cell, and of the cell above it, by the number of the master's cell.
    questions = {n - 1: cell.grade_id for n, cell in enumerate(master) if cell.grade_id in written}
    questions |= {n: cell.grade_id for n, cell in enumerate(master) if cell.grade_id in written}
    script = Cell("code", "" if file.notebook else file.file.content.decode("utf-8-sig", "replace"), {}, {})
    cells = file.notebook.cells if file.notebook else [script]
    at = ""
    for cell, number in zip(cells, _numbers(cells, file), strict=True):
        at = at if number is None else questions.get(number, "")
        origin = cell if number is None else master[number]
        if origin.grade_id in written:
            if _is_filled(cell, origin.grade_id, asked):
                yield Passage(file, cell, STUB.sub("", cell.source).strip(), origin.grade_id, is_answer=True)
        elif text := _added(cell, asked, origin.grade_id.removesuffix(ANSWER_SUFFIX) in asked.homes):
            yield Passage(file, cell, text, at)


def _numbers(cells: list[Cell], file: AnswerFile) -> list[int | None]:
    """Which of the master's cells each is: by its tag, its id, or a line of this release or an earlier."""
    stem, given = file.home or "", file.assignment.text
    master = file.assignment.notebooks[stem].cells if stem else []
    known = {f"{stem}/{cell.stored['id']}": n for n, cell in enumerate(master) if "id" in cell.stored}
    known |= {cell_key(stem, n, cell): n for n, cell in enumerate(master)}
    numbers: list[int | None] = []
    for cell in cells:
        origins = (given.get(line_key(line)) for line in cell.source.split("\n") if line.strip())
        keys = chain([f"{stem}/{cell.grade_id}", f"{stem}/{cell.stored.get('id')}"], origins)
        numbers.append(next((known[key] for key in keys if key in known), None))
    # An answer cell that has lost its tag has no line to be known by. It is the cell under its question.
    for place, above in enumerate(numbers[:-1], 1):
        if numbers[place] is None and above is not None and above + 1 not in (*numbers, len(master)):
            lost = master[above + 1]
            numbers[place] = above + 1 if lost.is_solution and lost.kind == cells[place].kind else None
    return numbers


def _is_filled(cell: Cell, name: str, asked: Assignment) -> bool:
    """Whether it has a line that this cell was never given with. An answer may quote any other cell."""
    template = _template(asked, name)
    lines = (line for line in STUB.sub("", cell.source).split("\n") if line.strip())
    return any(line_key(line) not in template for line in lines)


@lru_cache(maxsize=64)
def _template(asked: Assignment, name: str) -> set[str]:
    own = (cell for cell in asked.cells if cell.grade_id == name)
    now = {line_key(line) for cell in own for line in given_text(cell).split("\n")}
    return now | {line for line, origin in asked.text.items() if origin.endswith(f"/{name}")}


def _added(cell: Cell, asked: Assignment, is_exercise: bool) -> str:
    lines, given = STUB.sub("", cell.source).split("\n"), _given(asked)
    own = [
        number
        for number, line in enumerate(lines)
        # A given line may have been commented out, or the other way round.
        if (bare := line.strip().lstrip("# "))
        and given.isdisjoint(map(line_key, (line, bare, f"# {bare}")))
        and not _CALL_FOR_HELP.fullmatch(line.strip())
    ]
    if own and is_exercise:
        plain = _code_without_words(cell.source, asked)
        own = [number for number in own if number not in plain]
    return "\n".join(lines[number] for number in own)


@lru_cache(maxsize=8)
def _given(asked: Assignment) -> set[str]:
    """With the exercises' solutions if these are the masters, as a release may hold those too."""
    solved = (
        line
        for cell in asked.cells
        if cell.grade_id.removesuffix(ANSWER_SUFFIX) in asked.homes
        for line in cell.source.split("\n")
    )
    return {*asked.text, *map(line_key, solved)}


@lru_cache(maxsize=8)
def _asks_for_code(asked: Assignment) -> bool:
    cells = (cell for notebook in asked.notebooks.values() for cell in notebook.cells)
    return any(cell.kind == "code" and cell.is_solution and cell.tags.get("grade") for cell in cells)


@lru_cache(maxsize=256)
def _code_without_words(source: str, asked: Assignment) -> set[int]:
    """The lines, counted from 0, with no comment, no string of several words and no bare expression."""
    if isinstance(statements := parse(source), SyntaxError):
        return set()
    plain = {n for n, line in enumerate(source.split("\n")) if line.isascii() and "#" not in line}
    for statement in statements:
        is_asked = isinstance(statement, ast.FunctionDef) and statement.name in asked.homes
        for node in ast.walk(statement):
            match node:
                case ast.Constant(str(text)) if not is_asked or len(text.split()) > 1:
                    pass
                case ast.Expr(value) if not isinstance(value, ast.Call):
                    pass
                case ast.AnnAssign(value=None):  # Such as "Answer: order is lost".
                    pass
                case ast.stmt() if (
                    _asks_for_code(asked) and not is_asked
                ):  # It may be the code that is marked.
                    pass
                case _:
                    continue
            plain -= set(range(node.lineno - 1, node.end_lineno or node.lineno))
    return plain
