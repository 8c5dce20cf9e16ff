"""The checker's stored cases."""

import json
import math
from dataclasses import asdict
from typing import Any

from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_course.exercises.exams import visible_exam

DIGITS = 9


def stored_cases() -> dict[str, str]:
    """The text of each file of nnlm_lab/checker/stored."""
    files = {}
    for name in EXERCISES:
        fields = json.loads(json.dumps(asdict(visible_exam(name))), parse_float=_rounded)
        files[f"{name}.json"] = json.dumps(fields, separators=(",", ":")) + "\n"
    return files


def same_cases(stored: str, fresh: str) -> bool:
    """Whether two files agree but for the rounding in which machines differ."""
    try:
        return _close(json.loads(stored), json.loads(fresh))
    except json.JSONDecodeError:
        return False


def _rounded(text: str) -> float:
    return float(f"{float(text):.{DIGITS}g}")


def _close(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return _close(list(one.items()), list(other.items()))
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_close, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-9)
    return bool(one == other)
