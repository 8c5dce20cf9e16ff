"""Replacing steps of nbgrader in a course of the kit.

nbgrader's own hooks come too late: by then it has passed over a renamed notebook, or failed on a damaged one.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback, NbGraderException
from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeCollect, ExchangeReleaseFeedback

from nnlm_course.course.folder import SEED_FILE, Course
from nnlm_course.course.masters import uses_the_kit
from nnlm_lab.errors import KitError

# It takes nbgrader's step, the course, the assignment, and what nbgrader itself would have done.
Action = Callable[[Any, Course, str, Callable[[], None]], None]
FOLDERS = {
    "source": "solutions",
    "release": "assignments",
    "submitted": "submitted",
    "autograded": "autograded",
}


@functools.cache  # Formgrader reads the configuration again for every request.
def take_over(generate: Action, autograde: Action, feedback: Action, collect: Action, send: Action) -> None:
    _replace(GenerateAssignment, "start", generate, NbGraderException)
    _replace(Autograde, "start", autograde, NbGraderException)
    _replace(GenerateFeedback, "start", feedback, NbGraderException)
    _replace(ExchangeCollect, "copy_files", collect, ExchangeError)
    _replace(ExchangeReleaseFeedback, "copy_files", send, ExchangeError)


def is_the_kits(course: Course, assignment: str) -> bool:
    if not (course.root / SEED_FILE).is_file():
        return False
    if any(sign in assignment for sign in "*?["):
        raise KitError("In this course, name one assignment at a time.")
    is_known = any((course.root / "solutions" / assignment).glob("*.ipynb"))
    return is_known and uses_the_kit(course.assignment(assignment))


def _replace(step: Any, method: str, action: Action, failure: type[Exception]) -> None:
    stock = getattr(step, method)

    def ours(self: Any) -> None:
        course, assignment = Course(Path(self.coursedir.root).resolve()), self.coursedir.assignment_id
        try:
            if not is_the_kits(course, assignment):
                return stock(self)
            _require_usual_layout(self.coursedir, course)
            return action(self, course, assignment, functools.partial(stock, self))
        except (KitError, OSError) as error:
            self.log.error(str(error))
            raise failure(str(error)) from None

    setattr(step, method, ours)


def _require_usual_layout(coursedir: Any, course: Course) -> None:
    moved = any(getattr(coursedir, f"{step}_directory") != name for step, name in FOLDERS.items())
    if moved or Path(coursedir.db_url.removeprefix("sqlite:///")).resolve() != course.gradebook:
        raise KitError(f"The kit needs gradebook.db and {', '.join(FOLDERS.values())} to keep their names.")
