"""The key to a question: an exercise with no arguments, whose answer is a number, numbers or a choice."""

import base64
import json
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlm_lab.checker.codec import MAX_VALUES, decode, encode
from nnlm_lab.checker.comparing import agreement
from nnlm_lab.checker.custom import as_sentence
from nnlm_lab.checker.trial import Diagnosis
from nnlm_lab.language import _


@dataclass(frozen=True)
class AnswerKey:
    """`wrong` is from a message to the answer that gets it. `tolerance` is absolute."""

    right: Any
    wrong: dict[str, Any]
    tolerance: float | None

    def scrambled(self) -> str:
        """Text that does not show the answer at a glance. It is no secret from someone who sets to work."""
        fields = json.dumps(encode([self.right, self.wrong, self.tolerance]))
        return base64.b85encode(fields.encode()).decode()

    @classmethod
    def unscramble(cls, text: str) -> "AnswerKey":
        return cls(*decode(json.loads(base64.b85decode(text))))

    def diagnose(self, answer: Any) -> Diagnosis | None:
        """None for a right answer. Nothing in a diagnosis shows the right one."""
        if self._matches(self.right, answer):
            return None
        for message, value in self.wrong.items():
            if self._matches(value, answer):
                return Diagnosis(message, as_sentence(_(message)))
        if answer is None:
            return Diagnosis(
                "missing_return", _("it returns nothing."), _("Write `return` before your answer.")
            )
        if isinstance(self.right, str):
            form = "" if isinstance(answer, str) else _("Return your choice as text, in quotes.")
        elif (numbers := as_numbers(answer)) is not None and numbers.shape == np.shape(self.right):
            form = ""
        elif np.ndim(self.right):
            form = _("Return numbers in a tuple, a list or an array. Check how many are asked for.")
        else:
            form = _("Return one number.")
        return Diagnosis(None, _("that is not the right answer."), form)

    def _matches(self, value: Any, answer: Any) -> bool:
        if isinstance(value, str):
            return isinstance(answer, str) and _plain(answer) == _plain(value)
        expected, actual = np.asarray(value), as_numbers(answer)
        if actual is None or actual.shape != expected.shape:
            return False
        if self.tolerance is None:
            return bool(agreement(expected, actual).all())
        return bool(np.isclose(actual, expected, rtol=1e-12, atol=self.tolerance).all())


def as_numbers(answer: Any) -> np.ndarray | None:
    """A number or numbers as an array, also a number in quotes. None for anything else."""
    if answer is None or np.size(answer if isinstance(answer, np.ndarray) else 0) > MAX_VALUES:
        return None
    try:
        return np.array(_plain(answer) if isinstance(answer, str) else answer, float)
    except (TypeError, ValueError):
        return None


def _plain(text: str) -> str:
    """So that "B", "(b)", "b." and the full-width letter of a Chinese keyboard are one choice."""
    words = unicodedata.normalize("NFKC", text).casefold().replace("−", "-").split()
    return " ".join(words).lstrip("( ").rstrip(").。 ")
