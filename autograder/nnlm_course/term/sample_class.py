"""A made-up class with typical mistakes and accidents, as a Moodle download. No student in it is real."""

import ast
import io
import textwrap
import tomllib
import zipfile
from importlib.resources import files
from pathlib import Path

from nnlm_course.course import made_up_work as work
from nnlm_course.course.folder import Course
from nnlm_lab.assignment import ANSWER_SUFFIX
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically

_ACCIDENTS: dict[str, work.Edit] = {
    "renamed": work.renamed("{} (1).ipynb"),
    "stripped": work.in_place(work.strip_metadata),
    "truncated": work.truncated,
    "forgotten": lambda notebook, stem: {},
}


def write_sample(course: Course, path: Path) -> str:
    """Write the zip that sample_class.toml describes. Returns the name of its assignment."""
    sample = tomllib.loads(files(__package__).joinpath("sample_class.toml").read_text(encoding="utf-8"))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(1, sample["size"] + 1):
            answers = {
                each["to"]: each["text"] for each in sample["answer"] if number in each.get("by", [number])
            }
            own = {
                name: texts[number - 1] for name, texts in sample["written"].items() if texts[number - 1 :]
            }
            answers |= own
            accidents = {
                each["to"]: _ACCIDENTS[each["kind"]] for each in sample["accident"] if number in each["by"]
            }
            folder = f"Made-up Student {number:02}_{100 + number}_assignsubmission_file"
            for stem in course.assignment(sample["assignment"]).graded_notebooks:
                notebook = work.solved(stem) if number in sample["copiers"] else _answered(stem, answers)
                for name, content in work.files_after(accidents.get(stem), notebook, stem).items():
                    archive.writestr(f"{folder}/{name}", content)
    if path.exists():
        raise KitError(f"{path} is there already, so no sample class was written.")
    write_atomically(path, packed.getvalue())
    return sample["assignment"]


def _answered(stem: str, answers: dict[str, str]) -> work.Json:
    """The notebook with these answers, and elsewhere the masters' code without its comments."""
    notebook, solved = work.release(stem), work.solved(stem)
    for cell, right in zip(notebook["cells"], solved["cells"], strict=True):
        answer = answers.get(work.grade_id(cell).removesuffix(ANSWER_SUFFIX))
        if not cell["metadata"].get("nbgrader", {}).get("solution") or answer == "":
            continue
        if cell["cell_type"] != "code":
            cell["source"] = answer or cell["source"]
        elif answer:
            cell["source"] = work.source_of(cell).partition("    # YOUR CODE")[0] + textwrap.indent(
                answer, "    "
            )
        else:
            cell["source"] = ast.unparse(ast.parse(work.source_of(right)))
    return notebook
