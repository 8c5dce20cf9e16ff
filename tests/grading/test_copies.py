"""Flags for copies of the public solutions. The independent answers here are model-written."""

import ast
import inspect
import re

import pytest

import nnlm_ref
import notebook_edits as edits
from checker.test_correct_forms import FORMS
from nnlm_course.course.masters import read_assignment
from nnlm_course.grading.copies import copy_flags
from nnlm_course.grading.results import ItemResult, StudentResult
from nnlm_course.lms.identity import Identity
from nnlm_lab.checker.exam import exam_names, stored_exam
from nnlm_lab.files import kit_path

OWN_WORDS = {
    "written_forward": "A sum is the same in any order, so the network could not tell the order. "
    "Sharing the table is fine, since each block meets its own rows of embed_to_hid_weights.",
    "written_backward": "With three different words no row is hit twice, so the test passes. The other four "
    "gradients are right, so the loss falls. Common words such as the suffer most.",
    "written_zero_start": "Only output_bias and hid_to_output_weights have gradients. All hidden units "
    "have the same state, so they get the same gradient and stay equal. Random weights break that symmetry.",
    "written_neighbours": "Could and should occur in similar contexts and are followed by similar words, so "
    "their rows get similar gradients. What is learned for one carries over to the other.",
}


def flags(*students, assignment="from_scratch"):
    """The (item, kind) of each flag, for students who are given as their answers by item."""
    asked = read_assignment(kit_path("solutions") / assignment)
    results = [
        StudentResult(
            Identity(str(number), ""),
            {item.name: ItemResult(item, answer=answers.get(item.name, "")) for item in asked.items},
        )
        for number, answers in enumerate(students)
    ]
    return {(flag.item, flag.kind) for found in copy_flags(results, asked).values() for flag in found}


def ours(assignment="from_scratch"):
    stems = read_assignment(kit_path("solutions") / assignment).graded_notebooks
    cells = [cell for stem in stems for cell in edits.solved(stem)["cells"]]
    return {
        edits.grade_id(cell).removesuffix("_answer"): edits.source_of(cell)
        for cell in cells
        if cell["metadata"].get("nbgrader", {}).get("solution")
    }


def test_the_solved_notebooks_are_flagged():
    found = flags(ours())
    assert {(name, "written") for name in OWN_WORDS} | {("bprop", "function"), ("embed", "comment")} <= found
    assert flags(ours("classic"), assignment="classic")


def test_a_copy_is_flagged_after_reformatting_and_among_words_of_one_s_own():
    sentences = re.sub(r"[*`]", "", ours()["written_neighbours"]).upper().split(". ")
    answers = {
        "bprop": ast.unparse(ast.parse(ours()["bprop"])),
        "written_neighbours": f"I think this:\n{sentences[1]}.\n{sentences[2]}. That is all.",
    }
    assert flags(answers) == {("bprop", "function"), ("written_neighbours", "written")}


def test_independent_right_answers_are_never_flagged():
    students = [OWN_WORDS]
    for name, bodies in FORMS.items():
        # In our names for the arguments, as every student has them.
        names = dict(zip("abcdef", inspect.signature(getattr(nnlm_ref, name)).parameters, strict=False))
        students += [
            {name: re.sub(r"\b[a-f]\b", lambda m, n=names: n.get(m[0], m[0]), body)} for body in bodies
        ]
    assert not flags(*students)


def test_short_functions_are_no_evidence_even_if_they_are_ours():
    code = {name: ast.unparse(ast.parse(text)) for name, text in ours().items() if name not in OWN_WORDS}
    assert {name for name, _ in flags(code)} == {"embedding_gradient", "bprop", "numerical_gradient"}


@pytest.mark.parametrize("assignment", ["classic", "from_scratch"])
def test_quoting_the_notebooks_and_the_hints_is_no_copy(assignment):
    notebooks = sorted((kit_path("assignments") / assignment).glob("*.ipynb"))
    given = [edits.source_of(cell) for path in notebooks for cell in edits.load(path)["cells"]]
    given += [hint for name in exam_names() for hint in stored_exam(name).hints]
    quoted = "# " + "\n".join(given).replace("\n", "\n# ")
    assert not flags(dict.fromkeys(ours(assignment), quoted), assignment=assignment)
