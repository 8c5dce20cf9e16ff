"""What a marker is shown: the cells of a row, and a page for the answers that no cell can hold."""

import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from nnlm_course.grading.pictures import REFERENCE, pictures_for
from nnlm_course.grading.results import ClassResults, Mark
from nnlm_course.marking.tasks import Row
from nnlm_lab.assignment import Assignment, Item
from nnlm_lab.notebooks.markers import MARK_SCHEME, blocks, solved_text
from nnlm_lab.notebooks.signs import given_text

_LONGEST_IN_A_CELL = 32_000  # Excel takes 32,767 units of UTF-16.
_BLANKS = "These are all blank. 0 settles them all. Or give a mark for each, out of: {}"
_PAGE = """<!doctype html><meta charset="utf-8"><title>Whole answers</title>
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>body {{ max-width: 50rem; margin: auto; font: 16px/1.5 system-ui }} p {{ white-space: pre-wrap }}
img {{ display: block; max-width: 100% }}</style>
{}"""


def cells_of(row: Row, results: ClassResults, asked: Assignment, labels: Mapping[str, str]) -> dict[str, str]:
    """By their titles. `labels` are what the sheet calls each student."""
    answers = [results.students[id].items[task.item] for task in row for id in task.students]
    questions = [_question(item, asked) for item in dict.fromkeys(each.item for each in answers)]
    cells = {title: "\n\n".join(each[title] for each in questions).strip() for title in questions[0]}
    if len(row) > 1:
        points = "; ".join(f"{task.points:g}" for task in row)
        cells["Question"] = f"{_BLANKS.format(points)}\n\n{cells['Question']}"
    if not answers[0].blank and results.students[row[0].students[0]].documents:
        cells["Question"] += "\n\n(This student also handed in a comment or a file that is no notebook.)"
    names = sorted(labels[id] for id in row[0].students)
    return cells | {
        "Students": "\n".join([*names[:5], *([f"and {len(names) - 5} more"] if names[5:] else [])]),
        "Answer": answers[0].answer,
        "Out of": f"{sum(task.points for task in row):g}",
        "Current mark": "\n".join(filter(None, dict.fromkeys(_current(each.mark) for each in answers))),
    }


def fits_a_cell(answer: str) -> bool:
    return len(answer.encode("utf-16", "replace")) <= 2 * _LONGEST_IN_A_CELL and not REFERENCE.search(answer)


def shortened(answer: str, page: str, key: str) -> str:
    start = REFERENCE.sub("a picture", answer[: _LONGEST_IN_A_CELL // 2])
    return f"(Read the whole answer in {page}, under {key}.)\n\n{start}"


def page_of(answers: Sequence[tuple[str, str, Sequence[Path]]]) -> bytes:
    """Each has its row's key, its text, and the files that hold its pictures."""
    parts = []
    for key, answer, files in answers:
        text = html.escape(answer)
        for name, picture in pictures_for(answer, map(Path.read_bytes, files)).items():
            ((kind, content),) = picture.items()
            image = f'<img alt="A picture in the answer" src="data:{kind};base64,{content}">'
            text = re.sub(rf"(?:!\[\]\()?attachment:{name}\)?", image, text)
        parts.append(f'<h2>{key}</h2><p dir="auto">{text}</p>')
    return _PAGE.format("\n".join(parts)).encode(errors="replace")


def _question(item: Item, asked: Assignment) -> dict[str, str]:
    """The question is the text cell above the answer, from its last heading on. A task is its own."""
    cells = asked.notebooks[item.notebook].cells
    own = cells[place := [cell.grade_id for cell in cells].index(item.name)]
    above = [cell for cell in cells[:place] if cell.kind == "markdown" and not cell.is_solution]
    lead = re.split(r"(?m)^#+ .*", given_text(above[-1]))[-1] if above and own.is_solution else ""
    parts = [f"{item.notebook}: {item.title}", lead.strip(), given_text(own).strip()]
    return {
        "Question": "\n\n".join(filter(None, parts)),
        "Model answer": solved_text(own.source).strip() if own.is_solution else "",
        "Rubric": "\n".join(blocks(own.source, MARK_SCHEME)).strip(),
    }


def _current(mark: Mark) -> str:
    score = "" if mark.score is None else f"{mark.score:g}"
    score += " for an earlier answer or other points" if score and mark.outdated else ""
    return ": ".join(filter(None, [score, mark.comment]))
