"""Whether an observation is well formed. It comes from the student's process, so it could hold anything."""

import math
from typing import Any

from nnlm_lab.checker.codec import FUNCTIONS, MAX_DEPTH, MAX_LENGTH
from nnlm_lab.checker.exam import Exam
from nnlm_lab.checker.verdict import Spot

_LARGEST = {"bool": 1, "int32": 2**31 - 1, "int64": 2**63 - 1, "float64": 1.7976931348623157e308}
_NOT_FINITE = ("nan", "inf", "-inf")


def is_observation(observation: Any, exam: Exam) -> bool:
    match observation:
        case {"undefined": error}:
            return _is_error(error)
        case {"outcomes": [*outcomes], "remembers": bool(), "outside": {**outside}, "unused": [*unused]}:
            return (
                len(outcomes) == len(exam.cases)
                and all(_is_outcome(outcome, len(exam.parameters)) for outcome in outcomes)
                and _all_are([*outside, *outside.values(), *unused], str)
                and _all_are(observation.get("numbers"), int)
                and _all_are(observation.get("returns"), str)
                and _all_are(observation.get("loop_names"), str)
                and type(observation.get("statements")) is int
            )
    return False


def valid_spots(reply: Any, code: str) -> list[Spot]:
    """The spots in a reply of `spots_as_json`. Only text that is in the student's `code` is believed."""
    match reply:
        case {"spots": [*spots]} if len(spots) <= 1 and all(_is_spot(spot, code) for spot in spots):
            return [Spot(*spot) for spot in spots]
    return []


def _is_spot(spot: Any, code: str) -> bool:
    match spot:
        case [int(line), str(text), str(source), int(column), str(helper)] if min(line, column) >= 0:
            return source[column:].startswith(text) and source in code and helper in code and line < 10**6
    return False


def _all_are(items: Any, kind: type) -> bool:
    return isinstance(items, list) and all(type(item) is kind for item in items)


def _is_error(error: Any) -> bool:
    match error:
        case {"type": str(), "text": str(), **rest}:
            return (
                all(type(rest.get(key, 0)) in (int, type(None)) for key in ("line", "depth"))
                and _all_are([rest.get(key, "") for key in ("source", "function", "raised_in", "call")], str)
                and isinstance(operands := rest.get("operands", []), list)
                and all(map(_is_operand, operands))
            )
    return False


def _is_operand(operand: Any) -> bool:
    match operand:
        case {"text": str(), "kind": str(), "sizes": sizes}:
            return _all_are(sizes, int) and all(abs(size) < 2**63 for size in sizes)
    return False


def _is_outcome(outcome: Any, argument_count: int) -> bool:
    match outcome:
        case {"error": error}:
            return _is_error(error) and "changed" not in outcome
        case {"value": value, "changed": changed} if _all_are(changed, int):
            return _is_encoded(value) and all(0 <= index < argument_count for index in changed)
    return False


def _is_encoded(code: Any, depth: int = 0) -> bool:
    match code:
        case str():
            return True
        case int() | float():
            return abs(code) < 1e300
        case {"shape": shape}:
            sizes_fit = _all_are(shape, int) and len(shape) <= 32 and min(shape, default=0) >= 0
            return sizes_fit and math.prod(size or 1 for size in shape) < 2**50 and _has_valid_values(code)
        case {"number": text}:
            return len(code) == 1 and text in _NOT_FINITE
        case dict() if len(code) != 1:
            return False
        case {"length": int(length)}:
            return depth == 0 and 0 <= length <= MAX_LENGTH
        case {"items": [*pairs]}:
            return all(
                isinstance(pair, list) and len(pair) == 2 and _is_encoded(pair, depth) for pair in pairs
            )
        case [*items] | {"tuple": [*items]} | {"set": [*items]}:
            return depth < MAX_DEPTH and all(_is_encoded(item, depth + 1) for item in items)
        case {"dict": {**entries}}:
            return _is_encoded(list(entries.values()), depth)
        case {"function": str(name)} | {"unusable": str(name)}:
            return name in FUNCTIONS or "unusable" in code
    return code is None


def _has_valid_values(code: dict[str, Any]) -> bool:
    match code:
        case {"values": [*values], "dtype": str(dtype)} if dtype in _LARGEST:
            if dtype == "float64" and set(map(type, values)) == {float}:  # The usual case, found quickly.
                return len(values) == math.prod(code["shape"])
            words = _NOT_FINITE if dtype == "float64" else ()
            return len(values) == math.prod(code["shape"]) and all(
                -_LARGEST[dtype] - 1 <= value <= _LARGEST[dtype]
                if isinstance(value, int | float)
                else value in words
                for value in values
            )
    return len(code) == 1
