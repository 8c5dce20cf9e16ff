"""The model-written class of independent.toml, and copies in it that are disguised as students would."""

import ast
import functools
import random
import re
import textwrap
import tomllib
from pathlib import Path

import notebook_edits as edits
from nnlm_course.course.masters import read_assignment
from nnlm_course.grading.results import ClassResults, ItemResult, OwnText, StudentResult
from nnlm_course.lms.identity import Identity
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.files import kit_path

WRITTEN, CODE = ("written_forward", "written_backward"), ("embedding_gradient", "numerical_gradient")
SYNONYMS = (
    "same identical,because since,since as,so therefore,different distinct,common frequent,words tokens,"
    "test check,falls decreases,table matrix,network model,order ordering,right correct,fine okay,bug error"
)


@functools.cache
def cells(assignment="from_scratch", solved=True):
    """The text of each answer cell, by item."""
    stems = read_assignment(kit_path("solutions") / assignment).graded_notebooks
    return {
        edits.grade_id(cell).removesuffix("_answer"): edits.source_of(cell)
        for stem in stems
        for cell in (edits.solved if solved else edits.release)(stem)["cells"]
        if cell["metadata"].get("nbgrader", {}).get("solution")
    }


def function(name, body):
    return cells(solved=False)[name].partition("    # YOUR CODE")[0] + textwrap.indent(body, "    ")


def independent():
    """By id. In the other exercises, everyone has our code without its comments."""
    rows = tomllib.loads(Path(__file__).with_name("independent.toml").read_text("utf-8"))["students"]
    rest = {n: re.sub(r" *#.*", "", text) for n, text in cells().items() if text.startswith("def ")}
    del rest["bprop"]  # It is long enough to be found as ours.
    return {
        f"s{number:02}": rest
        | dict(zip(WRITTEN, row[:2], strict=True))
        | {name: function(name, body) for name, body in zip(CODE, row[2:], strict=True)}
        for number, row in enumerate(rows)
    }


def results(students, assignment="from_scratch", outputs=None):
    """`students` holds answers by item, and `outputs` digests by student and item."""
    asked, found = read_assignment(kit_path("solutions") / assignment), {}
    for id, answers in students.items():
        items = {
            item.name: ItemResult(
                item,
                Verdict(item.name, "passed", outputs=(outputs or {}).get((id, item.name), "")),
                answers.get(item.name, ""),
            )
            for item in asked.items
            if item.kind != "written"
        }
        text = tuple(OwnText(name, answers[name]) for name in asked.names("written") if name in answers)
        found[id] = StudentResult(Identity(id, id), items, own_text=text)
    return ClassResults(assignment, asked.items, found, asked=asked)


def renamed(code):
    """With other variables, no comments, and a formatter's layout."""
    nodes = list(ast.walk(tree := ast.parse(code)))
    own = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in own:
            node.id = f"my_{own.index(node.id)}"
    return ast.unparse(tree)


def padded(code):
    """Renamed, with a comment, a needless variable, and 2 * eps the other way round."""
    code = renamed(code).replace("2 * eps", "eps * 2").replace("np.zeros(", "0.0 + np.zeros(")
    return re.sub(r"\n    return (.*)$", r"\n    # all done\n    answer = \1\n    return answer", code)


def reworded(text):
    swaps = dict(pair.split() for pair in SYNONYMS.split(","))
    return "I think " + re.sub(r"\w+", lambda word: swaps.get(word[0], word[0]), text)


def reordered(text):
    return " ".join(reversed(re.split(r"(?<=[.。]) ?", text.lower())))


# What a copier does to the code and to the prose. None is work of the copier's own.
DISGUISES = {
    "renamed, sentences reordered": (renamed, reordered),
    "renamed and padded, synonyms": (padded, reworded),
    "only the code, renamed": (renamed, None),
    "only the code, renamed and padded": (padded, None),
    "only the prose, synonyms": (None, reworded),
}


def with_copies(seed):
    """The class after 20 students have copied from 20 others, and each (copier, source, disguise)."""
    students = independent()
    ids, planted = random.Random(seed).sample(sorted(students), 40), []
    for copier, source, disguise in zip(ids[:20], ids[20:], [*DISGUISES] * 4, strict=True):
        for names, change in zip((CODE, WRITTEN), DISGUISES[disguise], strict=True):
            students[copier] |= {name: change(students[source][name]) for name in names if change}
        planted.append((copier, source, disguise))
    return students, planted


def passes(rng):
    """`fprop` and `bprop` from the few choices that they leave, as students make them independently."""

    def pick(*choices):
        return rng.choices(choices, range(len(choices), 0, -1))[0]

    keys = [
        "word_embedding_weights",
        "embed_to_hid_weights",
        "hid_bias",
        "hid_to_output_weights",
        "output_bias",
    ]
    table, w1, b1, w2, b2 = (f'params["{key}"]' for key in keys)
    forward = [f"e = embed(input_batch, {table})"]
    nested = pick(True, False)
    for name, unit, inputs in (("h", "logistic", f"{w1}, e, {b1}"), ("y", "softmax", f"{w2}, h, {b2}")):
        call = f"affine({inputs})"
        forward += [f"{name} = {unit}({call})"] if nested else [f"z = {call}", f"{name} = {unit}(z)"]
    size = pick(f"{table}.shape[0]", "y.shape[0]", f"len({table})", "expanded_target_batch.shape[0]")
    below = f"input_derivative({w2}, d2)"
    steps = [
        "d2 = error_derivative(y, expanded_target_batch)",
        pick(f"d1 = logistic_derivative(h, {below})", f"dh = {below}\nd1 = logistic_derivative(h, dh)"),
        f"d0 = input_derivative({w1}, d1)",
    ]
    values = [f"embedding_gradient(input_batch, d0, {size})", "weight_gradient(e, d1)", "bias_gradient(d1)"]
    values += ["weight_gradient(h, d2)", "bias_gradient(d2)"]
    order = pick((3, 4, 1, 2, 0), (0, 1, 2, 3, 4), (0, 1, 3, 2, 4), (4, 3, 2, 1, 0))
    style = pick("at the end", "entries", "variables")
    if style == "at the end":
        backward = [*steps, "return {" + ", ".join(f'"{keys[n]}": {values[n]}' for n in order) + "}"]
    else:
        targets = [f'g["{key}"]' if style == "entries" else f"g{n}" for n, key in enumerate(keys)]
        sets = [f"{target} = {value}" for target, value in zip(targets, values, strict=True)]
        backward = [steps[0], *sets[3:], steps[1], *sets[1:3], steps[2], sets[0]]
        result = "{" + ", ".join(f'"{keys[n]}": g{n}' for n in order) + "}"
        backward = (
            ["g = {}", *backward, "return g"] if style == "entries" else [*backward, f"return {result}"]
        )
    unpack = pick("e, h, y = states", "e = states[0]\nh = states[1]\ny = states[2]")
    bodies = {"fprop": [*forward, "return e, h, y"], "bprop": [unpack, *backward]}
    return {name: function(name, "\n".join(lines)) for name, lines in bodies.items()}
