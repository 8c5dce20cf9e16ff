"""The parts that an exercise is declared with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from nnlm_course.exercises.inputs import Call, Draw

Function = Callable[..., Any]


@dataclass(frozen=True)
class Mistake:
    """One wrong idea, in the `forms` that people write it.

    `cause` and `advice` say what is wrong and where to look, and never give the code. `evidence` points at
    the place where it shows. `fields` gives its values, from the arguments of the first case that fails.
    """

    id: str
    cause: str
    advice: str
    forms: Sequence[Function]
    evidence: str = ""
    fields: Function | None = None
    piece: str = ""  # See `KnownMistake`.


def mistake(id: str, cause: str, advice: str, *forms: Function, **evidence: Any) -> Mistake:
    return Mistake(id, cause, advice, forms, **evidence)


@dataclass(frozen=True)
class Exercise:
    """`returns` completes "It should return …", and `parts` names the members of a tuple that is returned."""

    reference: Function
    returns: str
    cases: Callable[[Draw], list[Call]]
    hints: Sequence[str]
    mistakes: Sequence[Mistake]
    parts: Sequence[str] = field(default_factory=tuple)
    classic: bool = False
    words: Mapping[str, str] = field(default_factory=dict)  # See `Exam`, also for the next two.
    run: str = ""
    judge: str = ""

    @property
    def name(self) -> str:
        return self.reference.__name__

    def inside(self, caller: Function, *ids: str) -> list[Mistake]:
        """Some of this exercise's mistakes, as made by someone who writes it out again within `caller`."""

        def calling(form: Function) -> Function:
            return FunctionType(caller.__code__, {**caller.__globals__, self.name: form})

        by_id = {known.id: known for known in self.mistakes}
        return [
            Mistake(id, by_id[id].cause, "", list(map(calling, by_id[id].forms[:2])), piece=self.name)
            for id in ids
        ]
