"""What an instructor should know before an assignment goes out, and proofs too slow for each grading run."""

import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from nnlm_course.course.catalogue import read_catalogue
from nnlm_course.exercises.proving import prove_judge
from nnlm_lab.assignment import Assignment
from nnlm_lab.notebooks.ipynb import read_notebook

# The target of a link in Markdown or HTML, if it is a notebook and not an address on the web.
_LINK = re.compile(r"""(?:\]\(\s*<?|^\[[^\]]+\]:\s*<?|href=["'])([^:()<>"'\n#]+\.ipynb)""", re.M)


def check_release(masters: Path, assignment: Assignment, notebooks: Mapping[str, str]) -> None:
    """`notebooks` are as students will get them, by file name."""
    for own in read_catalogue(masters).own.values():
        prove_judge(own)
    for warning in (*_without_points(assignment), *_dead_links(notebooks)):
        logging.getLogger(__name__).warning(warning)


def what_students_can_read(masters: Path) -> list[str]:
    own = read_catalogue(masters).own
    with_code = [name for name, each in own.items() if each.exercise.run or each.exercise.judge]
    if not with_code:
        return []
    return [f"Students can read `run` and `judge` of {', '.join(with_code)}, and the helpers that these use."]


def _without_points(assignment: Assignment) -> Iterator[str]:
    for item in assignment.items:
        if not item.points:
            yield (
                f"{item.name} in {item.notebook}.ipynb is worth 0 points. Set them in the Nbgrader panel, "
                'or make a check that is only for practice "Read-only".'
            )


def _dead_links(notebooks: Mapping[str, str]) -> Iterator[str]:
    for name, text in notebooks.items():
        prose = "\n".join(c.source for c in read_notebook(text.encode(), name).cells if c.kind == "markdown")
        for target in dict.fromkeys(map(unquote, _LINK.findall(prose))):
            if target.removeprefix("./") not in notebooks:
                yield f"{name} links to {target}, which is not in this release."
