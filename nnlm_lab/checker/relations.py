"""Plain relations between two results, such as a transpose or a factor."""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from nnlm_lab.arrays import Array
from nnlm_lab.checker.codec import MAX_VALUES
from nnlm_lab.checker.comparing import agreement
from nnlm_lab.checker.quantities import Quantity
from nnlm_lab.language import N_, _


@dataclass(frozen=True)
class Relation:
    """The sentences are templates for `fields` and `subject`. `general` has none of the student's numbers."""

    id: str
    cause: str
    advice: str = ""
    general: str = ""
    cost: float = 1  # A relation with a free number in it fits by chance more easily, so it costs more.
    fields: dict[str, Any] = field(default_factory=dict, hash=False)

    def about(self, subject: str, *, general: bool) -> str:
        return _(general and self.general or self.cause, subject=subject, **self.fields)

    @property
    def loses(self) -> bool:
        """Whether it throws away most of what the values hold, or which entry stood where."""
        coarse = self.id in ("truncated", "signs_only", "thresholded", "clipped", "reshaped")
        return coarse or self in _REDUCTIONS


@dataclass(frozen=True)
class Pair:
    """One array or number of the student's result in one case, and the one that it is compared with."""

    base: Array
    actual: Array
    case: int


WRONG_SIGN = Relation("wrong_sign", N_("{subject} came out with the wrong sign."))
TRANSPOSED = Relation(
    "transposed",
    N_("{subject} came out transposed."),
    N_("Its rows and columns have changed places. This course keeps one column per case."),
)
_LOST_AXIS = Relation(
    "missing_axis",
    N_("{subject} came out without an axis of length 1."),
    N_("The next step would broadcast (n,) against (n, 1) into (n, n), with no error. Keep the axis."),
)
_EXTRA_AXIS = Relation(
    "extra_axis",
    N_("{subject} came out with an extra axis of length 1."),
    N_("The next step would broadcast it, with no error. Find the step where the axis comes in."),
)
_REFILLS = N_("A reshape never swaps axes: it refills the array row by row.")
_REFILLED = Relation(
    "permuted_entries", N_("{subject} came out mixed up, as by a reshape in place of a transpose."), _REFILLS
)
_RESHAPED = Relation(
    "reshaped",
    N_("{subject} came out in another shape."),
    N_("Look for a reshape, ravel or join that is wrong or missing."),
)
_OTHER_STEPS = N_("Compare your steps with the formula's: one is missing, or one is extra.")
_ROUNDS = N_("Return the full values. Round only when you print.")
_ROUNDED = Relation(
    "rounded",
    N_("{subject} came out rounded to {digits} decimals."),
    _ROUNDS,
    N_("{subject} came out rounded."),
)
_FUNCTIONS: dict[Relation, Callable[..., Any]] = {
    Relation(
        "thresholded", N_("{subject} came out as 0 or 1, with nothing in between."), _OTHER_STEPS
    ): lambda x: 1.0 * (x > 0.5),
    Relation("truncated", N_("{subject} came out rounded to whole numbers."), _ROUNDS): np.round,
    Relation(
        "truncated",
        N_("{subject} came out cut to whole numbers."),
        N_("An array of integers drops the fractions."),
    ): np.trunc,
    Relation(
        "low_precision", N_("{subject} came out rounded to float16."), N_("That keeps only three digits.")
    ): lambda x: x.astype("e"),
    Relation(
        "absolute", N_("{subject} came out without its signs."), N_("Negative entries must stay negative.")
    ): np.abs,
    Relation(
        "negatives_lost", N_("{subject} came out with 0 for each negative entry."), _OTHER_STEPS
    ): lambda x: x.clip(0),
    Relation("signs_only", N_("{subject} came out as its signs alone."), _OTHER_STEPS): np.sign,
    Relation(
        "squared", N_("{subject} came out squared."), N_("Look for a square too many, or a root too few.")
    ): np.square,
    Relation(
        "rooted",
        N_("{subject} came out as its square root."),
        N_("Look for a root too many, or a square too few."),
    ): np.sqrt,
    Relation("logarithm", N_("{subject} came out as its logarithm."), _OTHER_STEPS): np.log,
    Relation("exponential", N_("{subject} came out as its exponential."), _OTHER_STEPS): np.exp,
    Relation(
        "reciprocal",
        N_("{subject} came out as 1 over the right value."),
        N_("Check what is in the numerator and the denominator."),
    ): np.reciprocal,
    Relation(
        "complement", N_("{subject} came out as 1 minus the right value."), N_("Check the signs.")
    ): lambda x: 1 - x,
    Relation("tanh_applied", N_("{subject} came out with tanh applied to it."), _OTHER_STEPS): np.tanh,
    Relation("normalised", N_("{subject} came out scaled to length 1."), _OTHER_STEPS): lambda x: (
        x / np.linalg.norm(x)
    ),
}
_REDUCTIONS: dict[Relation, Callable[..., Any]] = {
    Relation(id, cause, N_("Each entry is needed by itself.")): partial(reduce, axis=axis)
    for id, cause, reduce, axis in (
        ("summed_to_one_number", N_("{subject} came out summed to one number."), np.sum, None),
        ("summed_over_rows", N_("{subject} came out summed over its rows."), np.sum, 0),
        ("summed_over_columns", N_("{subject} came out summed over its columns."), np.sum, -1),
        ("averaged_to_one_number", N_("{subject} came out averaged to one number."), np.mean, None),
        ("averaged_over_rows", N_("{subject} came out averaged over its rows."), np.mean, 0),
        ("averaged_over_columns", N_("{subject} came out averaged over its columns."), np.mean, -1),
    )
}


def relate(pairs: list[Pair], quantities: list[Quantity]) -> list[Relation] | None:
    """The fewest relations that turn the base into the actual value in every pair, or None if none do."""
    if any(not 0 < pair.actual.size <= MAX_VALUES or not np.isfinite(pair.actual).all() for pair in pairs):
        return None
    sizes = [each for each in quantities if each.id == "B"]
    found = [
        layout + values
        for layout, aligned in _layouts(pairs)
        if (values := _value_relations(aligned, sizes if _REFILLED in layout else quantities)) is not None
    ]
    return min(found, key=cost) if found else _reduced(pairs)


def relation_ids(quantities: list[Quantity]) -> set[str]:
    fixed = (WRONG_SIGN, TRANSPOSED, _LOST_AXIS, _EXTRA_AXIS, _RESHAPED, *_FUNCTIONS, *_REDUCTIONS)
    return {
        *(relation.id for relation in fixed),
        *("rounded", "constant_factor", "constant_offset", "clipped", "wrong_term"),
        *(f"permuted_{what}" for what in ("blocks", "rows", "columns", "entries")),
        *(f"{how}_{each.id}" for how in ("times", "divided_by", "plus", "minus") for each in quantities),
    }


def cost(relations: list[Relation]) -> float:
    return sum(relation.cost for relation in relations)


def _equal(expected: Array, actual: Array) -> bool:
    if np.shape(expected) != actual.shape:
        return False
    # Thousands of relations are tried, and the first entry rules out nearly all of them.
    is_far = (
        actual.size and abs(np.asarray(expected).flat[0] - actual.flat[0]) > 1e-3 * abs(actual).max() + 1e-9
    )
    return not is_far and bool(agreement(np.asarray(expected), actual).all())


def _layouts(pairs: list[Pair]) -> Iterator[tuple[list[Relation], list[Pair]]]:
    """Each way to bring the actual values into the base's shape."""

    def moved(move: Callable[[Array, tuple[int, ...]], Array]) -> list[Pair]:
        return [replace(pair, actual=move(pair.actual, pair.base.shape)) for pair in pairs]

    matrices = all(pair.base.ndim == 2 for pair in pairs)
    if same_shape := all(pair.actual.shape == pair.base.shape for pair in pairs):
        yield [], pairs
    if matrices and all(pair.actual.T.shape == pair.base.shape for pair in pairs):
        yield [TRANSPOSED], moved(lambda actual, shape: actual.T)
    if any(pair.actual.size != pair.base.size for pair in pairs):
        return
    if same_shape and matrices:
        yield [_REFILLED], moved(lambda actual, shape: actual.reshape(shape[::-1]).T)
        yield [_REFILLED], moved(lambda actual, shape: actual.T.reshape(shape))
    elif not same_shape:
        more = sum(pair.actual.ndim - pair.base.ndim for pair in pairs)
        only_ones = more and all(pair.actual.squeeze().shape == pair.base.squeeze().shape for pair in pairs)
        relation = (_EXTRA_AXIS if more > 0 else _LOST_AXIS) if only_ones else _RESHAPED
        yield [relation], moved(np.reshape)
        if matrices and more > 0 and all(p.actual.squeeze().shape == p.base.T.squeeze().shape for p in pairs):
            yield [TRANSPOSED, _EXTRA_AXIS], moved(lambda actual, shape: actual.reshape(shape[::-1]).T)
        yield [_RESHAPED], moved(lambda actual, shape: actual.reshape(shape, order="F"))


def _value_relations(pairs: list[Pair], quantities: list[Quantity]) -> list[Relation] | None:
    if all(_equal(pair.base, pair.actual) for pair in pairs):
        return []
    values = np.concatenate([pair.actual.ravel() for pair in pairs])
    if np.ptp(values) <= 1e-9 * abs(values).max():  # A constant fits too much.
        return None
    return (
        _function_of(pairs)
        or _scaled(pairs, quantities)
        or _shifted(pairs)
        or _with_argument(pairs, quantities)
        or _clipped(pairs)
    )


def _function_of(pairs: list[Pair]) -> list[Relation] | None:
    for digits in range(1, 7):  # A half may go either way.
        half = 0.501 * 10**-digits
        if all(
            (abs(p.actual - p.actual.round(digits)) < half / 1000).all()
            and (abs(p.actual - p.base) < half).all()
            for p in pairs
        ):
            return [replace(_ROUNDED, fields={"digits": digits})]
    for relation, function in _FUNCTIONS.items():
        if all(_equal(function(pair.base), pair.actual) for pair in pairs):
            return [relation]
    return None


def _scaled(pairs: list[Pair], quantities: list[Quantity]) -> list[Relation] | None:
    factors = []
    for pair in pairs:
        if pair.base.any():
            factors.append((pair.case, float(np.sum(pair.actual * pair.base) / np.sum(pair.base**2))))
        if not _equal(pair.base * (factors[-1][1] if factors else 0), pair.actual):
            return None

    def constant(values: list[float]) -> float | None:
        return values[0] if all(math.isclose(value, values[0], rel_tol=1e-4) for value in values) else None

    def signed(number: float) -> list[Relation]:
        if math.isclose(abs(number), 1, rel_tol=1e-4):
            return [WRONG_SIGN] if number < 0 else []
        cause = N_("{subject} came out multiplied by {number}.")
        advice = N_("Look for a constant that is missing, or one too many.")
        general = N_("{subject} came out off by a constant factor.")
        return [Relation("constant_factor", cause, advice, general, 1.4, {"number": f"{number:.4g}"})]

    if number := constant([factor for case, factor in factors]):
        return signed(number) if abs(number - 1) > 1e-3 else None
    found = [
        [*signed(number), _factor(quantity, power)]
        for quantity, power in product((each for each in quantities if each.is_number), (1, -1))
        if (number := constant([factor / quantity.values[case] ** power for case, factor in factors]))
        and round(abs(number), 3) in (0.5, 1, 2)
    ]
    return min(found, key=cost, default=None)


def _factor(quantity: Quantity, power: int) -> Relation:
    id, cause = "times", N_("{subject} came out multiplied by `{factor}`.")
    if power < 0:
        id, cause = "divided_by", N_("{subject} came out divided by `{factor}`.")
    advice = N_("Look for a step with `{source}` that is missing, or one too many.")
    if quantity.id == "B":
        advice = N_(
            "Sum or mean is a convention. In this course the loss is a mean, gradients are sums, "
            "and the update divides by B."
        )
    elif power < 0 and not quantity.is_number:  # The missing factor itself would be part of the answer.
        cause = N_("{subject} came out without a factor that depends on `{source}`.")
        advice = N_("Compare it with the formula.")
    fields = {"factor": quantity.text, "source": quantity.source}
    return Relation(f"{id}_{quantity.id}", cause, advice, cost=quantity.cost, fields=fields)


def _shifted(pairs: list[Pair]) -> list[Relation] | None:
    offset = float(np.mean(pairs[0].actual - pairs[0].base))
    if abs(offset) < 1e-3 or not all(_equal(pair.base, pair.actual - offset) for pair in pairs):
        return None
    cause = N_("{subject} came out too large by {number} everywhere.")
    if offset < 0:
        cause = N_("{subject} came out too small by {number} everywhere.")
    advice = N_("Look for a constant that is added or taken away.")
    general, cost = N_("{subject} came out off by a constant."), 1.1 if round(abs(offset), 4) == 1 else 1.4
    return [Relation("constant_offset", cause, advice, general, cost, {"number": f"{abs(offset):.4g}"})]


def _with_argument(pairs: list[Pair], quantities: list[Quantity]) -> list[Relation] | None:
    """An argument, or a simple function of one, as a factor or a term too many or too few."""

    first = pairs[0]
    base, actual, near = first.base.flat[0], first.actual.flat[0], 1e-3 * abs(first.actual).max()

    def fits(quantity: Quantity, sign: int, combine: Callable[[Any, Any], Any]) -> bool:
        return abs(sign * combine(base, quantity.values[first.case].flat[0]) - actual) <= near and all(
            quantity.fits(p.case, p.base.shape)
            and _equal(sign * combine(p.base, quantity.values[p.case]), p.actual)
            for p in pairs
        )

    for quantity in (each for each in quantities if each.values[first.case].size):
        for sign, (power, combine) in product((1, -1), ((1, operator.mul), (-1, operator.truediv))):
            if not quantity.is_number and fits(quantity, sign, combine):
                return [*[WRONG_SIGN] * (sign < 0), _factor(quantity, power)]
        for id, combine in (("plus", operator.add), ("minus", operator.sub)):
            if quantity.text == quantity.source and fits(quantity, 1, combine):
                cause = N_("{subject} came out off by exactly `{term}`.")
                advice = N_("Look for a term that is missing, or one too many.")
                return [Relation(f"{id}_{quantity.id}", cause, advice, "", 1.2, {"term": quantity.text})]
    return None


def _clipped(pairs: list[Pair]) -> list[Relation] | None:
    values = np.concatenate([pair.actual.ravel() for pair in pairs])
    low, high = values.min(), values.max()
    inside = np.sum((values > low) & (values < high))
    if not values.size / 4 < inside < values.size - 2 or not all(
        _equal(p.base.clip(low, high), p.actual) for p in pairs
    ):
        return None
    return [
        Relation("clipped", N_("{subject} came out clipped to a narrower range."), _OTHER_STEPS, cost=1.4)
    ]


def _reduced(pairs: list[Pair]) -> list[Relation] | None:
    for relation, reduce in _REDUCTIONS.items():
        if all(p.base.ndim and _equal(np.squeeze(reduce(p.base)), p.actual.squeeze()) for p in pairs):
            return [relation] if any(abs(pair.actual).max() > 1e-9 for pair in pairs) else None
    return None


def reordering(pairs: list[Pair], blocks: list[int]) -> Relation | None:
    """The right values in another order. `blocks` is how many blocks of rows each case's result has."""
    # Where few values differ, as in one-hot columns, any wrong result looks like a reordering.
    if not all(
        p.base.ndim == 2 and p.base.shape == p.actual.shape and np.unique(p.base).size > 2 for p in pairs
    ):
        return None
    if all(
        len(p.base) % blocks[p.case] == 0 and _same_pieces(p.base, p.actual, blocks[p.case]) for p in pairs
    ):
        id, cause = "permuted_blocks", N_("{subject} came out with the right blocks in the wrong order.")
        advice = N_("Follow one slot's block of rows from the argument to the result.")
    elif all(_same_pieces(pair.base, pair.actual, len(pair.base)) for pair in pairs):
        id, cause = "permuted_rows", N_("{subject} came out with the right rows in the wrong order.")
        advice = N_("Follow one row from the argument to the result.")
    elif all(_same_pieces(pair.base.T, pair.actual.T, len(pair.base.T)) for pair in pairs):
        id, cause = "permuted_columns", N_("{subject} came out with the right columns in the wrong order.")
        advice = N_("Follow one column from the argument to the result.")
    elif all(_same_pieces(pair.base, pair.actual, pair.base.size) for pair in pairs):
        id, cause = "permuted_entries", N_("{subject} came out with the right entries in the wrong order.")
        advice = N_("Follow one entry from the argument to the result. A reshape or a sort can move it.")
    else:
        return None
    return Relation(id, cause, advice, cost=1.9)


def wrong_term(pairs: list[Pair], quantities: list[Quantity]) -> Relation | None:
    """All that is wrong is some multiple of one argument, with any factor."""
    if any(pair.actual.shape != pair.base.shape or not np.isfinite(pair.actual).all() for pair in pairs):
        return None
    arrays = [each for each in quantities if not each.is_number and each.text == each.source]
    arrays = [each for each in arrays if all(np.isfinite(value).all() for value in each.values.values())]
    arrays = [each for each in arrays if all(each.fits(pair.case, pair.base.shape) for pair in pairs)]

    def fits(pair: Pair, quantity: Quantity) -> bool:
        term = np.broadcast_to(quantity.values[pair.case], pair.base.shape)
        return _equal(
            pair.base + term * np.sum((pair.actual - pair.base) * term) / np.sum(term**2), pair.actual
        )

    for quantity in arrays:
        if pairs[0].base.size > 4 and all(fits(pair, quantity) for pair in pairs):
            cause = N_("{subject} came out with the wrong amount of `{term}` in it.")
            advice = N_("Check the sign and the factors of `{term}`, and how often it is added.")
            return Relation("wrong_term", cause, advice, "", 2.2, {"term": quantity.text})
    return None


def _same_pieces(one: Array, other: Array, count: int) -> bool:
    """Whether the two arrays, each cut into `count` pieces, hold the same pieces."""
    pieces = (array.reshape(count, -1) for array in (one, other))
    return _equal(*(rows[np.lexsort(rows.round(4).T)] for rows in pieces))
