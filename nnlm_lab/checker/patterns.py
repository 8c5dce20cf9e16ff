"""Diagnoses that hold for any exercise: from the result's type, the names read and the cases that fail."""

import difflib
import re
from dataclasses import replace
from typing import Any

import numpy as np

from nnlm_lab.checker.codec import MAX_VALUES, Unusable
from nnlm_lab.checker.comparing import listed, same
from nnlm_lab.checker.errors import is_library_name, undefined_name
from nnlm_lab.checker.explaining import is_nearly_right
from nnlm_lab.checker.trial import Diagnosis, Trial, quoting
from nnlm_lab.language import N_, _

_REAL_SIZES = (250, 200, 150, 100, 50)

_IN_PLACE = (".at", ".sort", ".append", ".extend", ".reverse", ".update", ".fill", ".put", ".put_along_axis")

_UNUSABLE = {
    "np.matrix": Diagnosis(
        "np_matrix",
        N_("it returns an np.matrix, which would break the next step even with the right values."),
        N_("On an np.matrix, * is a matrix product. Return a plain array."),
    ),
    "sparse matrix": Diagnosis(
        "sparse_result",
        N_("it returns a sparse matrix, which would break the next step."),
        N_("Return a plain array."),
    ),
    "iterator": Diagnosis(
        "iterator_result", N_("it returns an iterator, which is empty after one pass."), N_("Return a list.")
    ),
}

# A trait names the cause when every case that fails has it.
_TRAITS = {
    "large": Diagnosis(
        "large_inputs",
        N_("it is right except for large inputs."),
        N_("exp overflows above about 710 and gives 0 below about -745, and clipping changes the values."),
    ),
    "fortran": Diagnosis(
        "memory_order",
        N_("it is right except for arrays that are stored column by column, as SciPy loads them."),
        N_('For those, ravel and reshape may return a copy, and order="A" or "K" walks another way.'),
    ),
    "first word": Diagnosis(
        "first_word",
        N_("it is right except for the first word of the vocabulary."),
        N_("Its index, 0, counts as false."),
    ),
    "no leftover": Diagnosis(
        "exact_multiple",
        N_("it is right except when the cases fill the last batch exactly."),
        N_("Work out by hand where your last batch starts and ends. Mind that [:-0] is empty."),
    ),
    "few batches": Diagnosis(
        "some_counts_only",
        N_("it is right for some numbers of cases, but not for others."),
        N_("Work out by hand, for this call, which cases are left over. Then follow your code."),
        vague=True,
    ),
    "large values": Diagnosis(
        "large_values",
        N_("it is right except for large values."),
        N_("Look for a clip, a threshold, or a fixed number that stands for infinity."),
    ),
    "end of range": Diagnosis(
        "end_of_range",
        N_("it is right except when a setting is 0, 1 or large."),
        N_("Use each setting as it is given. Mind that 0 counts as false in `or` and in `if`."),
    ),
    "zeros": Diagnosis(
        "zero_values",
        N_("it is right except when an array holds zeros."),
        N_("0 is a value like any other here."),
    ),
    "same word": Diagnosis(
        "same_word", N_("it is right except when both words are the same."), N_("That distance is 0.")
    ),
    "three axes": Diagnosis(
        "two_axes_at_most",
        N_("it is right except for an array with three axes."),
        N_("x may have any shape."),
    ),
    "not a matrix": Diagnosis(
        "matrices_only",
        N_("it is right for a matrix, but not for a flat array."),
        N_("x may have any shape."),
    ),
    "matrix": Diagnosis(
        "vectors_only",
        N_("it is right for a vector, but not for a matrix."),
        N_("x may have any shape, and one index on a matrix picks a whole row."),
    ),
    "single": Diagnosis(
        "single_case_fails",
        N_("it is right except for a batch of one case."),
        N_("squeeze drops every axis of length 1, and then the cases' axis too."),
    ),
    "zero target": Diagnosis(
        "zero_probability",
        N_("it is right except when a target's probability is exactly 0."),
        N_("That case must cost a large, finite amount: use a guard of 1e-7 or less."),
    ),
    "long": Diagnosis(
        "unsorted",
        N_("it is right for a few words, but not for many."),
        N_("np.argpartition does not sort, though on a short array it may seem to."),
        vague=True,
    ),
    "repeats": Diagnosis(
        "repeated_words",
        N_("it is right except when a word is repeated."),
        N_("Every occurrence of a word counts."),
        vague=True,
    ),
    "batch": Diagnosis(
        "single_case_only",
        N_("it is right for one case, but not for a batch."),
        N_("Try it by hand on two cases. One column hides slips in an axis, a reshape or a loop."),
        vague=True,
    ),
    "other context": Diagnosis(
        "fixed_context",
        N_("it works only for contexts of three words."),
        N_("Read C from the shape of the argument."),
        vague=True,
    ),
}
IDS = {
    *(each.id for each in (*_UNUSABLE.values(), *_TRAITS.values()) if each.id),
    *("missing_return", "returns_none", "wrong_keys", "float_ids", "too_many", "all_zeros"),
    *("global_read", "fixed_size", "unused_argument", "wrong_form", "hidden_argument", "fixed_axes"),
}


def from_type(trials: list[Trial], first: Trial, returned_calls: list[str]) -> Diagnosis | None:
    if all(not trial.error and trial.value is None for trial in trials):
        if not returned_calls:
            return Diagnosis("missing_return", _("it returns nothing."), _("End it with a return statement."))
        if "print" in returned_calls or any(call in _IN_PLACE for call in returned_calls):
            advice = _(
                "np.add.at, sort and append work in place, and print only shows. "
                "Make the call, and then return the array or list."
            )
            return Diagnosis(
                "returns_none", _("it returns the result of a call that returns nothing."), advice
            )
        advice = _("Either its return is never reached, or a function that it calls returns nothing.")
        return Diagnosis("missing_return", _("it returns None."), advice)
    for part in first.wrong_parts:
        if isinstance(part.actual, Unusable):
            return _UNUSABLE[part.actual.kind].translated() if part.actual.kind in _UNUSABLE else None
        if part.flaw == "keys":
            return Diagnosis("wrong_keys", _("the dict has the wrong keys."))
        if part.flaw == "dtype":
            return Diagnosis(
                "float_ids", _("the word ids became floats."), _("Only integers can index an array.")
            )
    return None


def from_form(first: Trial) -> Diagnosis | None:
    """Something else where a tuple, a list or a dict belongs, or a tuple with too many or too few members."""
    for part in [] if first.error else first.first_parts:
        subject = _("an item of the result") if part.item is not None else part.label
        if isinstance(part.expected, tuple) and part.flaw:
            cause = _("{subject} is not a tuple of {count}.", subject=subject, count=len(part.expected))
        elif isinstance(part.expected, list | dict) and part.flaw == "type":
            cause = _("{subject} is not a {kind}.", subject=subject, kind=type(part.expected).__name__)
        else:
            continue
        return Diagnosis("wrong_form", cause, single=False, vague=True)
    return None


def from_hidden_argument(observation: dict[str, Any], trials: list[Trial]) -> Diagnosis | None:
    """A loop that takes an argument's name is often harmless, but not when it lets nothing through."""
    names = [name for name in trials[0].exam.parameters if name in observation["loop_names"]]
    if not names or not all(trial.outcome.get("value") == [] for trial in trials):
        return None
    cause = _("a loop variable hides the argument `{name}`, and the result is empty.", name=names[0])
    advice = _("Inside the loop, that name no longer holds the argument. Give the loop another name.")
    return Diagnosis("hidden_argument", cause, advice, general=_("a loop variable hides an argument."))


def from_list(trials: list[Trial], first: Trial) -> Diagnosis | None:
    """For a result that is a list: the right items in another order, or far too many."""
    if any(
        t.error or not isinstance(t.case.expected, list) or not isinstance(t.value, list | tuple)
        for t in trials
    ):
        return None
    items = _(first.exam.words.get("items", N_("items")))
    if all(len(trial.value) > 10 * len(trial.case.expected) + 50 for trial in trials if not trial.case.edge):
        advice = _("Work out their number from the arguments, not from the size of the course's data.")
        return Diagnosis(
            "too_many", _("it makes too many {items}, far more than its arguments hold.", items=items), advice
        )
    if all(trial.right or _same_items(trial.case.expected, trial.value) for trial in trials):
        advice = _("Check the sorting. np.argpartition, a heap and a set do not put items in order.")
        return Diagnosis(
            "unsorted", _("it finds the right {items}, but not in the right order.", items=items), advice
        )
    return None


def _same_items(expected: list[Any], actual: list[Any]) -> bool:
    return same(*(sorted(items, key=lambda item: str(item).lstrip("([")) for items in (expected, actual)))


def nearly_right(trials: list[Trial]) -> Diagnosis | None:
    if not is_nearly_right(trials):
        return None
    advice = _("The checker does not know why. Look for anything rounded, and for a small number added.")
    return Diagnosis(None, _("it is nearly right, but not near enough."), advice)


def all_zeros(trials: list[Trial]) -> Diagnosis | None:
    ordinary = [trial for trial in trials if not trial.case.edge]
    wrong = [part for trial in ordinary for part in trial.wrong_parts]
    if any(trial.error or trial.right for trial in ordinary) or not wrong:
        return None
    if not all(
        part.numeric and part.expected.ndim and 0 < part.actual.size <= MAX_VALUES and not part.actual.any()
        for part in wrong
    ):
        return None
    members = listed(list(dict.fromkeys(part.member for part in wrong)))
    cause = _("{subject} came out as nothing but zeros.", subject=members)
    advice = _("Is a placeholder left in, an array never filled, or a value subtracted from itself?")
    general = _("some or all of the result is nothing but zeros.")
    return Diagnosis("all_zeros", cause, advice, general=general, vague=True)


def from_traits(trials: list[Trial]) -> Diagnosis | None:
    for trait, diagnosis in _TRAITS.items():
        having = [trial for trial in trials if trait in trial.case.traits]
        others_right = all(trial.right for trial in trials if trait not in trial.case.traits)
        # A trait that ordinary cases share is to blame only if the two plainest of them fail.
        if having and others_right and not any(trial.right and not trial.case.edge for trial in having[:2]):
            return diagnosis.translated()
    return None


def from_axes(trials: list[Trial]) -> Diagnosis | None:
    """Right for all arrays with one number of axes, and for no others."""
    for name in trials[0].exam.parameters:
        axes = [getattr(trial.exam.arguments(trial.index).get(name), "ndim", None) for trial in trials]
        right = {count for count, trial in zip(axes, trials, strict=True) if trial.right}
        if len(right) == 1 and all(
            trial.right == (count in right) for count, trial in zip(axes, trials, strict=True)
        ):
            cause = _("it is right only when `{name}` has {count} axes.", name=name, count=right.pop())
            advice = _("It is called with other numbers of axes too. Count from the end, as axis=-1 does.")
            general = _("it is right for only one number of axes.")
            return Diagnosis("fixed_axes", cause, advice, general=general, vague=True)
    return None


def from_ignored_argument(observation: dict[str, Any], first: Trial) -> Diagnosis | None:
    """A name from the notebook that is read in place of an argument."""
    unused, arguments = _names(observation["unused"]), first.exam.arguments(first.index)
    # A constant such as TINY is not read in place of an array.
    for_arrays = all(isinstance(arguments.get(name), np.ndarray) for name in unused)
    outside = _names(
        [name for name, kind in observation["outside"].items() if kind == "array" or not for_arrays]
    )
    if first.error and first.error["type"] == "NotImplementedError":
        return None
    undefined = first.error and undefined_name(first.error)
    if (
        undefined
        and not is_library_name(undefined)
        and undefined not in first.exam.others
        and not difflib.get_close_matches(undefined, unused, cutoff=0.75)
    ):
        outside = [undefined]
    return _global_read(outside, unused[0]) if unused and outside else None


def from_outside_data(observation: dict[str, Any], first: Trial) -> Diagnosis | None:
    """An array from the notebook, or a size from it where sizes went wrong."""
    wrong_size = first.error or any(part.flaw in ("shape", "length") for part in first.wrong_parts)
    kinds = ("array", "size") if wrong_size else ("array",)
    names = _names([name for name, kind in observation["outside"].items() if kind in kinds])
    return _global_read(names) if names else None


def from_fixed_size(observation: dict[str, Any], first: Trial) -> Diagnosis | None:
    """A size of the real network that is written in the code, and turns up in the error or the shape."""
    shapes = [part.actual.shape for part in first.wrong_parts if part.flaw == "shape"]
    seen = re.findall(r"\d{1,12}", first.error["text"] if first.error else str(shapes))
    for size in _REAL_SIZES:
        if size in observation["numbers"] and any(int(found) and int(found) % size == 0 for found in seen):
            advice = _("It is called with other sizes too. Read them from the shapes of its arguments.")
            cause = _("the size {size} is written into it.", size=size)
            return Diagnosis("fixed_size", cause, advice, general=_("a size is written into it."))
    return None


def from_unused(observation: dict[str, Any]) -> Diagnosis | None:
    if not (unused := _names(observation["unused"])):
        return None
    cause = _("it never uses its argument `{name}`.", name=unused[0])
    return replace(quoting("unused_argument", cause, _("Every argument matters."), unused[0]), vague=True)


def _global_read(names: list[str], *unused: str) -> Diagnosis:
    cause = _("it reads {names} from outside the function.", names=listed(names))
    if unused:
        sentence = N_("it reads {names} from outside the function, and never its argument `{unused}`.")
        cause = _(sentence, names=listed(names), unused=unused[0])
    advice = _("It is called with other sizes and values than the notebook's. Use only its arguments.")
    return quoting("global_read", cause, advice, *names, *unused)


def _names(names: Any) -> list[str]:
    return [name for name in names if name.isidentifier() and len(name) <= 40][:5]
