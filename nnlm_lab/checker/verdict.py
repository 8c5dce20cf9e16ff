"""What the checker says about one answer."""

import unicodedata
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from nnlm_lab.language import N_, _

Status = Literal["passed", "failed", "unattempted"]
MARKS: dict[Status, str] = {"passed": "✓", "failed": "✗", "unattempted": "○"}

_USUAL = {"passed": N_("correct."), "failed": N_("not right yet."), "unattempted": N_("not attempted yet.")}

# For the causes that quote a name from the student's process: the same cause without the name.
WITHOUT_NAMES = {
    None: N_("it raised an error."),
    "undefined_name": N_("it uses a name that is not defined."),
    "global_read": N_("it reads a variable from outside the function."),
    "unused_argument": N_("it never uses one of its arguments."),
}


@dataclass(frozen=True)
class Spot:
    """A place in the student's code: `text`, at `column` of the line `source`. It may be the whole line."""

    line: int
    text: str
    source: str = ""
    column: int = 0
    helper: str = ""  # The function that it is in, if that is not the answer itself.


@dataclass(frozen=True)
class Verdict:
    """The cause, the evidence and the next step. Only `evidence` may hold values from a case."""

    name: str
    status: Status
    cause: str = ""
    evidence: tuple[str, ...] = ()
    advice: str = ""
    mistake: str | None = None  # Set only when the cause is known.
    case: int | None = None  # The index of the case that showed it.
    general: str = ""  # The cause without this student's names and numbers, if it has any.
    quoted: tuple[str, ...] = ()  # The names in the cause that came from the student's process.
    spot: Spot | None = None  # Set only when a change there alone passes every visible case.
    single: bool = False  # Whether `mistake` is one cause, and nothing else was seen to be wrong.
    vague: bool = False  # Whether the cause says how it fails more than why, so that a spot adds to it.
    outputs: str = field(default="", compare=False)  # A digest of wrong results that have no known cause.

    @property
    def general_cause(self) -> str:
        """The cause, in words that are true for everyone who made this mistake."""
        return self.general or self.cause

    @property
    def needs_spot(self) -> bool:
        """Whether the answer ran and failed, and a search for the spot could tell the student more."""
        return self.case is not None and (self.mistake is None or self.vague)

    def with_spots(self, spots: list[Spot]) -> "Verdict":
        """This verdict, pointing at what `find_spots` found."""
        if not spots:
            return self
        spot = spots[0]
        fields = {"text": spot.text, "place": place(spot.line, spot.helper), "source": spot.source}
        evidence = list(self.evidence)
        quoting = [index for index, line in enumerate(evidence) if line.endswith(spot.source)]
        if not quoting:
            evidence.append(_("In {place}: {source}", **fields))
        if spot.text != spot.source:
            at = quoting[0] if quoting else len(evidence) - 1
            evidence.insert(at + 1, _underline(evidence[at], spot))
        found = replace(self, evidence=tuple(evidence), spot=spot)
        # Two mistakes can give the same result as one slip. If one change is enough, it was a slip.
        is_named = self.mistake is not None and "_and_" not in self.mistake
        if is_named and quoting:
            return found
        advice = _("One change in {place} is enough to pass.", **fields)
        if is_named or spot.text == spot.source and not self.mistake:
            return replace(found, advice=advice)
        if spot.text == spot.source:
            cause = _("the result is not right.")
        else:
            cause = _("the mistake is at `{text}` in {place}.", **fields)
            advice = _("One small change there is enough to pass.")
        general = _("the result is not right.") if self.mistake else self.general_cause
        return replace(found, cause=cause, advice=advice, mistake=None, general=general, quoted=())

    @property
    def message(self) -> str:
        """The next step comes last. For an answer that ran, it is a hint, and the advice is the reason."""
        if self.case is None:
            parts = [*self.evidence, self.advice]
        else:
            parts = [self.advice, *self.evidence, _('hint("{name}") says more.', name=self.name)]
        first = f"{MARKS[self.status]} {self.name}: {self.cause or _(_USUAL[self.status])}"
        return "\n  ".join([first, *(line for part in parts for line in part.splitlines() if line)])

    def as_json(self) -> dict[str, Any]:
        spot = self.spot and {"line": self.spot.line, "text": self.spot.text}
        return {"status": self.status, "mistake": self.mistake, "spot": spot, "message": self.message}


def place(line: int, helper: str) -> str:
    return _("line {line} of {helper}", line=line, helper=helper) if helper else _("line {line}", line=line)


def _underline(line: str, spot: Spot) -> str:
    """Marks to go under a line that ends with the spot's source."""
    before = line.removesuffix(spot.source) + spot.source[: spot.column]
    return " " * _width(before) + "^" * _width(spot.text)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
