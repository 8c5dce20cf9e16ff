"""Running code so that its loops end."""

import sys
from collections.abc import Callable
from functools import cache
from types import FrameType
from typing import Any

from nnlm_lab.checker.source import is_students

_is_students = cache(is_students)


class Stop(BaseException):
    """The code took too many steps."""


class StepLimit:
    """Calls a function, and raises Stop in it after this many lines of the code that `counts`."""

    def __init__(self, limit: int, counts: Callable[[Any, str], bool] = _is_students) -> None:
        self.limit, self.steps, self._counts = limit, 0, counts

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        before = sys.gettrace()
        try:
            sys.settrace(self._on_call)
            return function(*arguments)
        finally:
            sys.settrace(before)

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        counts = self._counts(frame.f_globals.get("__name__"), frame.f_code.co_filename)
        return self._on_line if counts else None

    def _on_line(self, frame: FrameType, event: str, _: Any) -> Any:
        self.steps += 1
        if self.steps > self.limit:
            raise Stop
        return self._on_line
