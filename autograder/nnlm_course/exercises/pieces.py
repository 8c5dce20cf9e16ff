"""Correct pieces, to stand in for a student's own while an exercise that calls them is graded."""

import inspect
from functools import cache

from nnlm_course.exercises.catalogue import EXERCISES

_IMPORTS = "from __future__ import annotations\n\nimport math\n\nimport numpy as np\n"


def _pieces_called(name: str) -> list[str]:
    """The other exercises that the reference for this one calls."""
    return [called for called in EXERCISES if called in EXERCISES[name].reference.__code__.co_names]


def reference_code(name: str) -> tuple[str, list[str]]:
    """Source that defines one correct function, and the exercises that it calls but does not define."""
    return f"{_IMPORTS}\n\n{inspect.getsource(EXERCISES[name].reference)}", _pieces_called(name)


@cache
def reference_source(name: str) -> str:
    """Source that defines one correct function, with all that it needs."""
    functions = [EXERCISES[needed].reference for needed in [*_pieces_called(name), name]]
    return "\n\n".join([_IMPORTS, *map(inspect.getsource, functions)])
