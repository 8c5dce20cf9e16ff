"""Explaining wrong values: by a known mistake, by plain relations, or by two of these at once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import permutations
from typing import Any

import numpy as np

from nnlm_lab.checker.codec import MAX_ITEMS, MAX_VALUES, encode
from nnlm_lab.checker.comparing import Part, listed, parts
from nnlm_lab.checker.exam import KnownMistake
from nnlm_lab.checker.quantities import quantities
from nnlm_lab.checker.relations import (
    TRANSPOSED,
    WRONG_SIGN,
    Pair,
    Relation,
    cost,
    relate,
    reordering,
    wrong_term,
)
from nnlm_lab.checker.trial import Diagnosis, Trial, both
from nnlm_lab.language import _

# For each member of a result, such as "delta" or "distance": its parts in all cases, each with its case.
Members = dict[str, list[tuple[int, Part]]]
MAX_COST = 2.5  # Two mistakes. With more, a fit may be chance.


def known_mistake(trials: list[Trial]) -> Diagnosis | None:
    """The known mistake that has the same outcomes."""
    # A mistake that shows on ordinary cases is the same mistake however its author treats the edges,
    # but one that agrees on the edges too comes first.
    for compared in (trials, [trial for trial in trials if not trial.case.edge]):
        for mistake in trials[0].exam.mistakes:
            if _matches(mistake, compared):
                # Other code may raise the same errors, so a spot is worth having.
                vague = any(trial.error for trial in compared)
                return replace(Diagnosis.of(mistake), vague=vague)
    return None


def members_swapped(trials: list[Trial]) -> Diagnosis | None:
    """The members of a tuple, or of each tuple in a list, in another order. There may be a second mistake."""
    if any(trial.error for trial in trials) or all(trial.right or trial.case.edge for trial in trials):
        return None
    count, fits = len(trials[0].exam.parts), all(map(_has_right_form, trials))
    for order in list(permutations(range(count)))[1:] if count <= 3 else []:
        values = [
            encode(_reordered(trial.case.expected, trial.value, order), keep_arrays=True) for trial in trials
        ]
        others = [
            replace(trial, outcome={"value": value}) for trial, value in zip(trials, values, strict=True)
        ]
        if not all(map(_has_right_form, others)):
            continue
        cause = _("it returns its results in the wrong order.")
        advice = _("The order is: {names}.", names=", ".join(trials[0].exam.parts))
        swap = Diagnosis("members_swapped", cause, advice)
        if all(trial.right for trial in others):
            return swap
        also = known_mistake(others) or combination(others)
        if also and also.single:
            return Diagnosis(
                f"{swap.id}_and_{also.id}",
                both(cause, also.cause),
                f"{advice}\n{also.advice}",
                general=both(cause, also.general or also.cause),
                single=False,
            )
        if not fits:
            more = _("There is more to find after that.")
            return replace(swap, advice=f"{advice}\n{more}", single=False, vague=True)
    return None


def _reordered(expected: Any, value: Any, order: tuple[int, ...]) -> Any:
    if not isinstance(value, list | tuple):
        return value
    if isinstance(expected, list):
        return [_reordered((), item, order) for item in value[:MAX_ITEMS]]
    return tuple(value[index] for index in order) if len(value) == len(order) else value


def _has_right_form(trial: Trial) -> bool:
    return all(part.flaw in (None, "values", "finite") for part in trial.first_parts)


def combination(trials: list[Trial]) -> Diagnosis | None:
    """The simplest explanation that fits every ordinary case."""
    ordinary = [trial for trial in trials if not trial.case.edge]
    if sum(not trial.right and not trial.error for trial in ordinary) < 2:  # One case fits too much.
        return None
    comparison = _Comparison(ordinary)
    plain = comparison.explain(None)
    if plain and plain.cost < 2 or is_nearly_right(ordinary):  # Two mistakes that cancel explain nothing.
        return plain.diagnosis() if plain else None
    found = [each for each in [plain, *map(comparison.explain, trials[0].exam.mistakes)] if each]
    best = min(found, key=lambda each: each.cost, default=None)
    if best and best.cost <= 2:
        return best.diagnosis()
    loose = best.diagnosis() if best and best.cost <= MAX_COST + (best is plain) else None
    return loose or comparison.member_by_member()


def is_nearly_right(trials: list[Trial]) -> bool:
    """Whether the miss is so slight that a pattern in it may be chance."""
    return not any(trial.error for trial in trials) and all(
        part.numeric
        and part.flaw == "values"
        and abs(part.actual * 1.0 - part.expected).max() <= 5e-3 * abs(part.expected * 1.0).max()
        for trial in trials
        for part in trial.wrong_parts
    )


def _matches(mistake: KnownMistake, trials: list[Trial]) -> bool:
    pairs = [(trial, mistake.outcomes[trial.index]) for trial in trials if not trial.case.long]
    wrong = [outcome for trial, outcome in pairs if outcome]
    # Wrong values identify a mistake. An error alone must name the same sizes too.
    has_values = any("value" in outcome for outcome in wrong)
    return bool(wrong) and all(trial.agrees_with(outcome, any_error=has_values) for trial, outcome in pairs)


@dataclass(frozen=True)
class _Explanation:
    """Known mistakes, and relations with the members that each holds for, out of `members`."""

    mistakes: list[KnownMistake]
    relations: dict[Relation, list[str]]
    members: list[str]
    unexplained: tuple[str, ...] = ()

    @property
    def cost(self) -> float:
        return len(self.mistakes) + cost(list(self.relations))

    def diagnosis(self) -> Diagnosis:
        ids = [each.id for each in self.mistakes] + [
            "negated" if each is WRONG_SIGN and self.cost > 1 else each.id for each in self.relations
        ]
        advice = [Diagnosis.of(each).advice for each in self.mistakes] + list(
            map(self._advice, self.relations)
        )
        if self.unexplained:
            advice.append(
                _(
                    "That does not explain {parts}, so there may be more to find.",
                    parts=listed(list(self.unexplained)),
                )
            )
        lines = "\n".join(dict.fromkeys(filter(None, advice)))
        # Among many members, or if it is a loose one, a relation does not say which step is at fault.
        vague = len(self.members) > 2 and self.relations or any(each.cost > 1.5 for each in self.relations)
        return Diagnosis(
            "_and_".join(ids + ["more"] * bool(self.unexplained)),
            self._cause(general=False),
            lines,
            general=self._cause(general=True),
            single=len(ids) == 1 and not self.unexplained,
            vague=bool(vague or self.unexplained or self.mistakes and self.relations),
        )

    def _cause(self, *, general: bool) -> str:
        causes = [Diagnosis.of(mistake).cause for mistake in self.mistakes]
        for relation, members in self.relations.items():
            subject = listed([""] if members == self.members else members)
            if general and len(self.members) > 1:
                subject = _("some or all of the result")
            causes.append(relation.about(subject, general=general))
        return reduce(both, causes)

    def _advice(self, relation: Relation) -> str:
        if relation is TRANSPOSED and len(self.members) > 2:
            return _(
                "Check the step that makes it: the order of the arguments or factors, and each transpose."
            )
        return _(relation.advice, **relation.fields)


class _Comparison:
    """The student's results on the ordinary cases, beside the right ones or a known mistake's."""

    def __init__(self, trials: list[Trial]) -> None:
        self._trials, self._exam = trials, trials[0].exam
        self._quantities = quantities(self._exam, [trial.index for trial in trials])

    def explain(self, mistake: KnownMistake | None) -> _Explanation | None:
        """This mistake, or none, with the relations that account for all that is left."""
        members = self._members(mistake)
        relations = defaultdict(list)
        for member, found in members.items():
            related = (
                self._relate(found, known=bool(mistake))
                if self._differs(mistake, member)
                else self._plain[member]
            )
            if related is None:
                return None
            for relation in related:
                relations[relation].append(member)
        return _Explanation([mistake] if mistake else [], relations, list(members)) if relations else None

    def member_by_member(self) -> Diagnosis | None:
        """For a result with several members: up to two mistakes, each of which accounts for some of them."""
        if len(self._plain) < 2 or isinstance(
            self._trials[0].case.expected, list
        ):  # A few words fit too much.
            return None
        left = [member for member, related in self._plain.items() if related != []]
        mistakes: list[KnownMistake] = []
        matches = list(self._partial_matches())
        while len(mistakes) < 2 and (useful := [each for each in matches if each[1] <= set(left)]):
            mistake, explained = min(useful, key=lambda each: (-len(each[1]), each[2]))[:2]
            if all(mistake.id != other.id for other in mistakes):
                mistakes.append(mistake)
            left = [member for member in left if member not in explained]
        relations: dict[Relation, list[str]] = defaultdict(list)
        for member in list(left):
            related = self._plain[member]
            if related and len(mistakes) + len({*relations, *related}) <= 2:
                left.remove(member)
                for relation in related:
                    relations[relation].append(member)
        found = _Explanation(mistakes, relations, list(self._plain), tuple(left))
        return found.diagnosis() if mistakes or relations else None

    def _partial_matches(self) -> Iterator[tuple[KnownMistake, set[str], int]]:
        """Each mistake, the wrong members that it gives exactly, and how many others it gets wrong."""
        for mistake in self._exam.mistakes:
            members = self._members(mistake)
            wrong = [member for member in members if self._differs(mistake, member)]
            given = {member for member in wrong if not any(part.flaw for case, part in members[member])}
            others = set(wrong) - given
            # A mistake that would spoil a member which is right cannot be there.
            if (
                given
                and members.keys() == self._plain.keys()
                and all(self._plain[each] != [] for each in others)
            ):
                yield mistake, given, len(others)

    @cached_property
    def _plain(self) -> dict[str, list[Relation] | None]:
        """How each member relates to the right one."""
        return {member: self._relate(found, known=False) for member, found in self._members(None).items()}

    def _differs(self, mistake: KnownMistake | None, member: str) -> bool:
        """Whether the mistake changes this member."""
        if mistake is None:
            return False
        return member not in self._plain or any(
            part.flaw and part.member in (member, "")
            for trial in self._trials
            if trial.index in mistake.values
            for part in parts(trial.case.expected, mistake.values[trial.index], self._exam.parts)
        )

    def _members(self, mistake: KnownMistake | None) -> Members:
        """Nothing, unless errors come on the same cases, and enough cases are left to compare."""
        members: Members = defaultdict(list)
        values = mistake.values if mistake else {}
        for trial in self._trials:
            outcome = mistake.outcomes[trial.index] if mistake else None
            if bool(trial.error) != bool(outcome and "error" in outcome):
                return {}
            if not trial.error:
                for part in parts(
                    values.get(trial.index, trial.case.expected), trial.value, self._exam.parts
                ):
                    members[part.member].append((trial.index, part))
        return members if not mistake or any(trial.index in values for trial in self._trials) else {}

    def _relate(self, found: list[tuple[int, Part]], *, known: bool) -> list[Relation] | None:
        if not any(part.flaw for case, part in found):
            return []
        if not all(
            part.numeric and max(part.actual.size, part.expected.size) <= MAX_VALUES for case, part in found
        ):
            return None
        pairs = [Pair(part.expected.astype(float), part.actual.astype(float), case) for case, part in found]
        pairs = [pair for pair in pairs if pair.base.size or pair.actual.size]
        if not pairs or not all(np.isfinite(pair.base).all() for pair in pairs):
            return None
        blocks = [int(case.sizes.get("C", 1)) for case in self._exam.cases]
        related = relate(pairs, self._quantities)
        if related and known and any(relation.loses for relation in related):
            return None  # Too many results come out alike for that to show a known mistake under it.
        if related is None and not known:
            term = None if is_nearly_right(self._trials) else wrong_term(pairs, self._quantities)
            loose = reordering(pairs, blocks) or term
            return [loose] if loose else None
        return related or None
