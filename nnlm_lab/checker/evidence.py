"""Showing where a result differs from the right one."""

import re
from typing import Any

import numpy as np

from nnlm_lab.checker.codec import Unusable
from nnlm_lab.checker.comparing import Part, agreement, listed
from nnlm_lab.checker.letters import letters, shape_text
from nnlm_lab.checker.trial import Diagnosis, Trial, quoting, should_return
from nnlm_lab.checker.verdict import place
from nnlm_lab.language import N_, _

_MAP_SIDE = 12
_NUMPYS_INSIDES = "ufunc|broadcast|not aligned|core dimension|Dispatcher"
_SYMPTOMS = {
    "type": N_("{part} is of the wrong type."),
    "length": N_("{part} has the wrong length."),
    "keys": N_("{part} has the wrong keys."),
    "shape": N_("{part} has the wrong shape."),
    "finite": N_("{part} holds NaN or infinity."),
}


def symptom(trial: Trial) -> Diagnosis:
    """What is wrong, when the cause is not known."""
    advice = _("The checker does not know why.")
    if trial.error:
        kind = trial.error["type"][:40]
        return quoting(None, _("it raised {error}.", error=kind), advice, kind)
    part = trial.wrong_parts[0]
    if part.flaw == "length" and isinstance(part.expected, list):
        too_many = len(part.actual) > len(part.expected)
        cause = N_("it makes too many {items}.") if too_many else N_("it makes too few {items}.")
        return Diagnosis(None, _(cause, items=_(trial.exam.words.get("items", N_("items")))), advice)
    cause = _SYMPTOMS.get(part.flaw or "", N_("{part} is not right."))
    return Diagnosis(None, _(cause, part=part.label), advice)


def error_lines(error: dict[str, Any], name: str) -> list[str]:
    """The student's own line in the exercise `name`, and the error's text if a beginner can read it."""
    text = "" if re.search(_NUMPYS_INSIDES, error["text"]) else error["text"].strip()
    if not error.get("line"):
        return [f"{error['type']}: {text}".strip(": ")]
    function = error.get("function", name)
    where = place(error["line"], "" if function == name or "<" in function else function)
    line = _("{error} in {place}: {source}", error=error["type"], place=where, source=error.get("source", ""))
    return [line.rstrip(), _("Python says: {text}", text=text)] if text else [line.rstrip()]


def call_line(trial: Trial) -> str:
    case = ", ".join(_argument(*each) for each in trial.exam.arguments(trial.index).items())
    if trial.exam.run:
        sentence = N_('Tried with {case}. example("{name}") shows how the check uses your answer.')
        return _(sentence, case=case, name=trial.exam.name)
    return _("Called with {case}.", case=case)


def evidence(trial: Trial, *, with_map: bool) -> list[str]:
    """The call, and the first place where it went wrong."""
    lines = [call_line(trial)]
    if trial.error:
        operands = trial.error.get("operands", [])
        if len(operands) == 2 and _clash(*operands):  # The two shapes say all that the call would.
            lines = []
        return lines + error_lines(trial.error, trial.exam.name) + _operand_lines(trial, operands)
    if trial.wrong_parts and not trial.right:
        lines.append(_difference(trial, part := trial.wrong_parts[0]))
        if part.flaw == "type" or isinstance(part.expected, tuple):
            lines.append(should_return(trial.exam))
        if with_map and part.numeric and part.flaw in ("values", "finite"):
            lines += _map(part)
        right = [other.member for other in trial.parts if not other.flaw]
        if 0 < len(right) <= 5 and all(other.item is None for other in trial.parts):
            lines.append(_("No difference was found in {parts}.", parts=listed(right)))
    return lines + [
        _("After the call, {name} is not what it was before.", name=name) for name in trial.changed
    ]


def _argument(name: str, value: Any) -> str:
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "i" and value.size <= 20:
            return f"{name} = {value.tolist()}"
        return _("{name} of shape {shape}", name=name, shape=value.shape)
    is_short_list = isinstance(value, list) and 1 < len(value) <= 20
    if is_short_list and all(isinstance(item, str) and item.isalpha() for item in value):
        return f"{name} = {' '.join(value)!r}.split()"
    if isinstance(value, dict | tuple | list | set) and (len(text := repr(value)) > 80 or "array(" in text):
        return _("{name} with {count} items", name=name, count=len(value))
    return _("a smooth function {name}", name=name) if callable(value) else f"{name} = {value!r}"


def _shape(trial: Trial, shape: Any) -> str:
    """Such as "(V, B) = (7, 5)"."""
    return " = ".join(dict.fromkeys([shape_text(shape, letters(trial.exam, trial.index)), str(tuple(shape))]))


def _clash(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return one["kind"] == other["kind"] == "array" and one["sizes"] != other["sizes"]


def _operand_lines(trial: Trial, operands: list[dict[str, Any]]) -> list[str]:
    """What went into the operation that failed."""
    facts = []
    for operand in operands:
        kind, sizes = operand["kind"], operand["sizes"]
        if kind == "array":
            facts.append(_("`{text}` has shape {shape}.", text=operand["text"], shape=_shape(trial, sizes)))
        elif kind in ("list", "tuple") and sizes:
            facts.append(
                _("`{text}` is a {kind} of length {size}.", text=operand["text"], kind=kind, size=sizes[0])
            )
        elif kind == "NoneType" or sizes:
            facts.append(_("`{text}` is {value}.", text=operand["text"], value=sizes[0] if sizes else None))
        else:
            facts.append(_("`{text}` is of type {kind}.", text=operand["text"], kind=kind))
    return [" ".join(facts)] if facts else []


def _difference(trial: Trial, part: Part) -> str:
    expected, actual, label = part.expected, part.actual, part.label
    match part.flaw:
        case "type":
            kind = actual.kind if isinstance(actual, Unusable) else type(actual).__name__
            return _("The type of {part} is {kind}.", part=label, kind=kind)
        case "dtype":
            return _("The dtype of {part} is {kind}.", part=label, kind=actual.dtype)
        case "length":
            sentence = N_("The length of {part} is {actual}, but should be {expected}.")
            return _(sentence, part=label, actual=len(actual), expected=len(expected))
        case "keys":
            sentence = N_("The keys of {part} are {actual}, but should be {expected}.")
            return _(sentence, part=label, actual=list(actual), expected=list(expected))
        case "shape":
            sentence = N_("The shape of {part} is {actual}, but should be {expected}.")
            actual, expected = _shape(trial, actual.shape), _shape(trial, expected.shape)
            return _(sentence, part=label, actual=actual, expected=expected)
    if trial.case.accepted and part.numeric:
        low, high = (f"{bound:.3g}" for bound in trial.case.accepted)
        sentence = N_("The value of {part} is {actual}, but should lie between {low} and {high}.")
        return _(sentence, part=label, actual=f"{actual:.5g}", low=low, high=high)
    if not part.numeric or not expected.ndim:
        actual, expected = (f"{each:.5g}" if part.numeric else repr(each) for each in (actual, expected))
        return _(
            "The value of {part} is {actual}, but should be {expected}.",
            part=label,
            actual=actual,
            expected=expected,
        )
    wrong = ~agreement(expected, actual)
    at = tuple(np.argwhere(wrong & ~np.isfinite(actual) if part.flaw == "finite" else wrong)[0].tolist())
    fields = {"place": list(at), "actual": f"{actual[at]:.5g}", "expected": f"{expected[at]:.5g}"}
    count = _("In {part}, {wrong} of {size} entries differ.", part=label, wrong=wrong.sum(), size=wrong.size)
    arrays = {
        name: each for name, each in trial.exam.arguments(trial.index).items() if isinstance(each, np.ndarray)
    }
    if arrays and all(each.shape == expected.shape for each in arrays.values()):
        given = ", ".join(f"{name} = {each[at]:.7g}" for name, each in arrays.items())
        return f"{count} " + _(
            "At {place}, where {given}, it is {actual} but should be {expected}.", given=given, **fields
        )
    return f"{count} " + _("At {place} it is {actual}, but should be {expected}.", **fields)


def _map(part: Part) -> list[str]:
    if part.expected.ndim != 2 or not all(1 < side <= _MAP_SIDE for side in part.expected.shape):
        return []
    right = agreement(part.expected, part.actual)
    if not right.any():
        return []
    rows = ("  " + " ".join("." if entry else "x" for entry in row) for row in right)
    return [_("An x marks each entry that differs:"), *rows]
