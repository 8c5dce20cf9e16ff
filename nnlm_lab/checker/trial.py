"""A case's actual and expected result, and the diagnosis of a wrong one."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from nnlm_lab.checker.codec import decode
from nnlm_lab.checker.comparing import Part, parts, same
from nnlm_lab.checker.custom import objection
from nnlm_lab.checker.exam import Case, Exam, KnownMistake
from nnlm_lab.checker.verdict import WITHOUT_NAMES, Verdict
from nnlm_lab.language import _


@dataclass(frozen=True)
class Diagnosis:
    """Why an answer is wrong. `id` is None when it is only a symptom. See `Verdict` for the other fields."""

    id: str | None
    cause: str
    advice: str = ""
    evidence: str = ""
    general: str = ""
    quoted: tuple[str, ...] = ()
    single: bool = True
    vague: bool = False

    @classmethod
    def of(cls, mistake: KnownMistake) -> "Diagnosis":
        if not mistake.piece:
            evidence = _(mistake.evidence, **mistake.fields)
            return cls(mistake.id, _(mistake.cause), _(mistake.advice), evidence)
        cause = _("in the step that {piece} does, {cause}", piece=mistake.piece, cause=_(mistake.cause))
        advice = _(
            "If you call {piece} there, check what you pass to it, and in which order. "
            "If you wrote that step out again, call it instead.",
            piece=mistake.piece,
        )
        return cls(mistake.id, cause, advice)

    def translated(self) -> "Diagnosis":
        """For one that is a constant."""
        return replace(self, cause=_(self.cause), advice=_(self.advice))

    def verdict(self, name: str, evidence: list[str], case: int | None = None) -> Verdict:
        fields = dict(vars(self))
        fields.update(evidence=tuple(evidence), single=self.single and self.id is not None)
        return Verdict(name, "failed", mistake=fields.pop("id"), case=case, **fields)


def quoting(id: str | None, cause: str, advice: str, *names: str) -> Diagnosis:
    """A diagnosis whose cause holds names that came from the student's process."""
    return Diagnosis(id, cause, advice, general=_(WITHOUT_NAMES[id]), quoted=names)


def both(first: str, second: str) -> str:
    """Two causes, each of which is a whole sentence."""
    return _("{first} Also, {second}", first=first, second=second)


def should_return(exam: Exam) -> str:
    return _("It should return {returns}.", returns=_(exam.returns))


@dataclass(frozen=True)
class Trial:
    exam: Exam
    index: int
    outcome: dict[str, Any]

    @property
    def case(self) -> Case:
        return self.exam.cases[self.index]

    @property
    def error(self) -> dict[str, Any] | None:
        return self.outcome.get("error")

    @property
    def changed(self) -> list[str]:
        changed = self.outcome.get("changed", [])
        return [self.exam.parameters[index] for index in changed if index not in self.exam.in_place]

    @cached_property
    def value(self) -> Any:
        return decode(self.outcome["value"])

    @cached_property
    def parts(self) -> list[Part]:
        return [] if self.error else list(parts(self.case.expected, self.value, self.exam.parts))

    @property
    def first_parts(self) -> list[Part]:
        """For a list, the parts of its first item, however long the list is."""
        expected, value = self.case.expected, self.value
        if isinstance(expected, list) and isinstance(value, list | tuple) and expected and value:
            return list(parts(expected[:1], value[:1], self.exam.parts))
        return self.parts

    @cached_property
    def wrong_parts(self) -> list[Part]:
        if self.case.accepted and not self.error and isinstance(self.value, float):
            low, high = self.case.accepted
            return [] if low <= self.value <= high else self.parts
        return [part for part in self.parts if part.flaw and not part.is_within(self.case.slack)]

    @cached_property
    def objection(self) -> str | None:
        """What the exercise's own judge says of the result. It gets copies, which it may change."""
        result, arguments = decode(self.outcome["value"]), decode(self.case.arguments)
        return objection(self.exam.judge, result, self.case.expected, arguments)

    @property
    def right(self) -> bool:
        """Whether the result is right, even if an argument was changed."""
        return not self.error and (self.objection is None if self.exam.judge else not self.wrong_parts)

    def agrees_with(self, outcome: dict[str, Any] | None, *, any_error: bool) -> bool:
        """Whether this is the outcome that a known mistake has. None stands for a right one."""
        if outcome is None:
            return self.right
        if "error" in outcome:
            return bool(self.error and (any_error or signature(self.error) == outcome["error"]))
        return not self.error and same(decode(outcome["value"]), self.value)


def signature(error: dict[str, Any]) -> str:
    """An error's type and the sizes in it, or else its first words. NumPy's exact wording changes."""
    text = re.sub(r"gufunc signature \S+|[Ii]nput operand \d|core dimension \d", "", error["text"])
    text = re.sub(r".*not aligned: (\d+) .* != (\d+) .*", r"\2 \1", text)  # np.dot's words for an error of @.
    return " ".join([error["type"], *(re.findall(r"\b\d+\b", text) or text.split()[:4])])
