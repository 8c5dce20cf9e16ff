"""Showing where a result differs from the right one."""

from typing import Any

import numpy as np

from nnlm_lab.checker.codec import Unusable
from nnlm_lab.checker.comparing import Part, agreement
from nnlm_lab.checker.letters import letters, shape_text
from nnlm_lab.checker.trial import Diagnosis, Trial, quoting
from nnlm_lab.language import _

_MAP_SIDE = 12


def symptom(trial: Trial) -> Diagnosis:
    """What is wrong, when the cause is not known."""
    advice = "The checker does not know why."
    if trial.error:
        kind = trial.error["type"][:40]
        return quoting(None, f"it raised {kind}.", advice, kind)
    part = trial.wrong_parts[0]
    if part.flaw == "length" and isinstance(part.expected, list):
        amount = "many" if len(part.actual) > len(part.expected) else "few"
        return Diagnosis(None, f"it makes too {amount} {trial.exam.words.get('items', 'items')}.", advice)
    problem = {
        "type": "is of the wrong type",
        "length": "has the wrong length",
        "keys": "has the wrong keys",
        "shape": "has the wrong shape",
        "finite": "holds NaN or infinity",
    }.get(part.flaw or "", "is not right")
    return Diagnosis(None, f"{part.label} {problem}.", advice)


def error_lines(error: dict[str, Any]) -> list[str]:
    lines = [f"{error['type']}: {error['text']}".strip(": \n")]
    if error.get("line"):
        inside = f", in {error['function']}" if str(error.get("function", "<"))[:1] != "<" else ""
        lines.insert(0, f"Line {error['line']}{inside}: {error.get('source', '')}".rstrip(": "))
    return lines


def call_line(trial: Trial) -> str:
    fields = {"name": trial.exam.name, "case": trial.exam.describe_case(trial.index)}
    if trial.exam.run:
        return _('Tried with {case}. example("{name}") shows how the check uses your answer.', **fields)
    return _("Called with {case}.", case=fields["case"])


def evidence(trial: Trial, *, with_map: bool) -> list[str]:
    """The call, and the first place where it went wrong."""
    lines = [call_line(trial)]
    if trial.error:
        return lines + error_lines(trial.error) + _operand_lines(trial, trial.error.get("operands", []))
    if trial.wrong_parts and not trial.right:
        lines.append(_difference(trial, part := trial.wrong_parts[0]))
        if with_map and part.numeric and part.flaw in ("values", "finite"):
            lines += _map(part)
        right = [other.label for other in trial.parts if not other.flaw]
        if 0 < len(right) <= 5 and not isinstance(trial.case.expected, list):
            lines.append(f"Right so far: {', '.join(right)}.")
    return lines + [f"After the call, {name} is not what it was before." for name in trial.changed]


def _operand_lines(trial: Trial, operands: list[dict[str, Any]]) -> list[str]:
    """What went into the operation that failed, such as "d2 is (V, B), but h is (H, B)."."""
    if not operands:
        return []
    names, facts = letters(trial.exam, trial.index), []
    for operand in operands:
        kind, sizes = operand["kind"], operand["sizes"]
        if kind == "array":
            what = shape_text(sizes, names)
        elif sizes:
            what = str(sizes[0]) if kind == "int" else f"a {kind} of {sizes[0]} items"
        else:
            what = "None" if kind == "NoneType" else f"of type {kind}"
        facts.append(f"{operand['text']} is {what}")
    clash = [operand["kind"] for operand in operands] == ["array"] * 2 and len(
        {str(o["sizes"]) for o in operands}
    ) > 1
    shown = {size for operand in operands if operand["kind"] == "array" for size in operand["sizes"]}
    key = ", ".join(f"{names[size]} = {size}" for size in sorted(shown & names.keys()))
    return [(", but " if clash else ", and ").join(facts) + ".", *[f"Here {key}."] * bool(key)]


def _difference(trial: Trial, part: Part) -> str:
    expected, actual = part.expected, part.actual
    label = part.label.replace("the ", "The ", 1) if part.label.startswith("the ") else f"Your {part.label}"
    wanted = f"It should return {trial.exam.returns}."
    match part.flaw:
        case "type":
            return f"{label} is {_kind(actual)}. {wanted}"
        case "length":
            return f"{label} has {len(actual)} items, not {len(expected)}. {wanted}"
        case "keys":
            return f"{label} has the keys {list(actual)}, not {list(expected)}."
        case "shape":
            shapes = [shape_text(each.shape, letters(trial.exam, trial.index)) for each in (actual, expected)]
            spelt = f" That is {shapes[0]}, not {shapes[1]}." * (shapes[0] != str(actual.shape))
            return f"{label} has shape {actual.shape}, not {expected.shape}.{spelt}\n{wanted}"
        case "dtype":
            return f"{label} has dtype {actual.dtype}."
    if trial.case.accepted and part.numeric:
        return "{} is {:.5g}, but should lie between {:.3g} and {:.3g}.".format(
            label, actual, *trial.case.accepted
        )
    if not part.numeric:
        return f"{label} is {actual!r}, but should be {expected!r}."
    if not expected.ndim:
        return f"{label} is {actual:.5g}, but should be {expected:.5g}."
    wrong = ~agreement(expected, actual)
    place = tuple(np.argwhere(wrong & ~np.isfinite(actual) if part.flaw == "finite" else wrong)[0].tolist())
    return (
        f"{label} differs in {wrong.sum()} of {wrong.size} entries. "
        f"At {list(place)}{_inputs_at(trial, part, place)} it is {actual[place]:.5g}, "
        f"but should be {expected[place]:.5g}."
    )


def _inputs_at(trial: Trial, part: Part, place: tuple[int, ...]) -> str:
    """Where all the arrays given have the result's shape, their entries at that place."""
    arguments = trial.exam.arguments(trial.index)
    arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
    if not arrays or any(value.shape != part.expected.shape for value in arrays.values()):
        return ""
    return ", where " + " and ".join(f"{name} is {value[place]:.7g}" for name, value in arrays.items()) + ","


def _map(part: Part) -> list[str]:
    if part.expected.ndim != 2 or max(part.expected.shape) > _MAP_SIDE:
        return []
    right = agreement(part.expected, part.actual)
    if not right.any():
        return []
    return ["Where it differs (x):", *("  " + " ".join(".x"[not entry] for entry in row) for row in right)]


def _kind(value: Any) -> str:
    if value is None:
        return "None"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}" if value.ndim else "a number"
    return f"of type {value.kind if isinstance(value, Unusable) else type(value).__name__}"
