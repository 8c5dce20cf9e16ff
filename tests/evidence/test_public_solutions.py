"""Flags for copies of the public solutions. The independent answers here are model-written."""

import ast
import inspect
import re

import pytest

import nnlm_ref
import notebook_edits as edits
from checker.test_correct_forms import FORMS
from evidence.model_class import cells, renamed, results
from nnlm_course.similarity.groups import find_similar
from nnlm_lab.checker.exam import stored_exam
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
    found = find_similar(results({f"s{n}": each for n, each in enumerate(students)}, assignment))
    return {(each.item, each.kind) for group in found.copies for each in group.evidence}


def our_code():
    return {name: ast.unparse(ast.parse(text)) for name, text in cells().items() if name not in OWN_WORDS}


def test_the_solved_notebooks_are_flagged_however_many_hand_them_in():
    found = flags(*(cells() | {"written_backward": f"Number {n}."} for n in range(40)), cells())
    assert {(name, "written") for name in OWN_WORDS} | {("bprop", "function"), ("embed", "comment")} <= found
    assert flags(cells("classic"), assignment="classic")


def test_a_copy_is_flagged_after_reformatting_and_among_words_of_one_s_own():
    sentences = re.sub(r"[*`]", "", cells()["written_neighbours"]).upper().split(". ")
    text = f"I think this:\n{sentences[1]}.\n{sentences[2]}. That is all."
    assert flags({"written_neighbours": text}) == {("written_neighbours", "written")}
    assert flags({"bprop": our_code()["bprop"]}) == {("bprop", "function")}
    assert flags({"bprop": inspect.getsource(nnlm_ref.bprop)})


def test_renamed_functions_are_flagged_only_together():
    others = [{"written_forward": f"Number {n}."} for n in range(30)]
    code = {name: renamed(text) for name, text in our_code().items()}
    assert ("bprop", "code") in flags(code, *others)
    assert not flags({name: code[name] for name in ("fprop", "bprop")}, *others)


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
    long = {"embedding_gradient", "bprop", "numerical_gradient"}
    assert {name for name, kind in flags(our_code()) if kind == "function"} == long
    assert not flags({name: code for name, code in our_code().items() if name not in long})


@pytest.mark.parametrize("assignment", ["classic", "from_scratch"])
def test_quoting_the_notebooks_and_the_hints_counts_for_nothing(assignment):
    notebooks = sorted((kit_path("assignments") / assignment).glob("*.ipynb"))
    texts = [[edits.source_of(cell) for cell in edits.load(path)["cells"]] for path in notebooks]
    texts += [[hint for name in FORMS for hint in stored_exam(name).hints if name in cells(assignment)]]
    for given in texts:
        # Lines are broken in other places, as in a quote of half a question.
        quoted = "# " + "\n# And then:\n# ".join(
            each.replace(", ", ",\n").replace("\n", "\n# ") for each in given
        )
        assert not flags(dict.fromkeys(cells(assignment), quoted), assignment=assignment)
