"""Notebooks, downloads and results for the tests of collecting, reporting and exporting."""

import io
import json
import zipfile
from dataclasses import replace
from types import SimpleNamespace

from nnlm_course.course.made_up_work import grade_id
from nnlm_course.course.masters import read_assignment
from nnlm_course.grading import collect as collecting
from nnlm_course.grading.attempts import Log
from nnlm_course.grading.counting import count, repairs_in
from nnlm_course.grading.results import ClassResults, ItemResult, Mark, StudentResult
from nnlm_course.lms.identity import Identity
from nnlm_lab.assignment import Item
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.files import kit_path

STEMS = ["1_data", "2_forward", "3_backward", "4_training", "5_exploring"]


def notebook(stem="classic", *, solved=True, answers=None, by=""):
    """The released notebook with the masters' code in it. `by` makes students' bytes differ."""
    path = f"{'classic' if stem == 'classic' else 'from_scratch'}/{stem}.ipynb"
    released, master = (
        json.loads((kit_path(top) / path).read_bytes()) for top in ("assignments", "solutions")
    )
    sources = {grade_id(cell): cell["source"] for cell in master["cells"] if solved}
    sources |= {f"{name}_answer": source for name, source in (answers or {}).items()}
    for cell in released["cells"]:
        if grade_id(cell).endswith("_answer"):
            cell["source"] = sources.get(grade_id(cell), cell["source"])
    released["metadata"]["authors"] = [{"name": by}]
    return json.dumps(released).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def zipped_in(encoding, files):
    """A zip that does not say how its names are encoded. zipfile would, so they are swapped in afterwards."""
    names = {f"~{n}~".ljust(len(name.encode(encoding)), "x"): name for n, name in enumerate(files)}
    content = zipped({stand_in: files[name] for stand_in, name in names.items()})
    for stand_in, name in names.items():
        content = content.replace(stand_in.encode(), name.encode(encoding))
    return content


def brightspace_index(*students):
    """The index.html of a download. Each student is a name, and a comment for each day of March."""
    rows = ["<html><body><table><tr><td colspan=2>Lab 1</td></tr>"]
    for name, comments in students:
        rows.append(f"<tr bgcolor=#AAAAAA><td colspan=2><b>{name}</b></td></tr>")
        rows += [
            f"<tr><td valign=top>a.ipynb<p><b>Comments:</b><br>{comment}</td>"
            f"<td valign=top><b>Submitted:</b><br>Mar {day}, 2026 9:05 PM</td></tr>"
            for day, comment in comments.items()
        ]
    return "".join(rows) + "</table></body></html>"


def write_tree(folder, files):
    for name, content in files.items():
        path = folder / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(content)
    return folder


class Collection(list):
    """What counts of each student's attempts in a download."""


def collect(source, masters, **options):
    with collecting.collect(source, read_assignment(masters), **options) as (download, strays):
        found = Collection(
            work_in([collecting.arrival(student, each, masters.name) for each in attempts], masters)
            for student, attempts in download.items()
        )
    found.students, found.strays = list(download), strays
    return found


def collect_student(source, masters, student):
    return work_in([collecting.arrival_from(source, student, masters.name)], masters)


def work_in(arrivals, masters):
    contents = {sha256: content for each in arrivals for sha256, content in each.contents.items()}
    log = Log(tuple(replace(each.attempt, number=number) for number, each in enumerate(arrivals, 1)))
    counted = count(log.work, lambda file: contents[file.sha256], read_assignment(masters))
    answers = counted.answers
    return SimpleNamespace(
        student=log.student,
        time=log.work.last.time,
        late=log.work.last.late,
        notebooks={n.removesuffix(".ipynb"): e.file.content for n, e in answers.kept.items() if e.notebook},
        scripts={name: each.file.content for name, each in answers.modules.items()},
        missing=tuple(answers.missing),
        repairs=tuple(map(str, repairs_in(answers))),
        notes=(*counted.notes, *map(str, answers.copy_notices)),
        problem=" ".join(counted.reasons) or None,
        documents=tuple(counted.documents),
    )


ITEMS = (
    Item("affine", "classic", "exercise", 4.0),
    Item("logistic", "classic", "exercise", 2.0),
    Item("written_why", "classic", "written", 2.0),
)
MARKED = Mark(2.0)


def student_result(student, affine=None, mark=MARKED, answer="def affine(): ...", **fields):
    """8 points of 8, or 4 with a failed verdict for `affine`."""
    student = Identity(student, student) if isinstance(student, str) else student
    items = [
        ItemResult(ITEMS[0], affine or Verdict("affine", "passed"), answer),
        ItemResult(ITEMS[1], Verdict("logistic", "passed"), "def logistic(): ..."),
        ItemResult(ITEMS[2], None, "Because.", mark=mark),
    ]
    return StudentResult(student, {one.item.name: one for one in items}, **fields)


def class_results(*students, strays=()):
    return ClassResults("classic", ITEMS, {result.student.id: result for result in students}, strays)
