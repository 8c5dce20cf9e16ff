"""nbgrader's rule for late work, which is asked each time that a score is worked out."""

import logging
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nnlm_course.course.folder import Course
from nnlm_course.grading.deadlines import Penalty
from nnlm_course.grading.records import Records
from nnlm_lab.errors import KitError

_METHOD = "late_method"  # The list that holds a `penalty_method` from nbgrader's command line.
_CONFIG_FILE = "nbgrader_config.py"


def late_rule(course: Course, assignment: str) -> Penalty | None:
    """The late-submission plugin that nbgrader is set to use, if it is set to use one."""
    config = _configuration(course)
    for method in Records(course, assignment).read_list(_METHOD):
        config.LateSubmissionPlugin.penalty_method = method
    if not (plugin := _plugin(config)):
        return None

    def penalty(student: str, scores: Mapping[str, float], seconds: float) -> float:
        try:
            found = [
                (plugin.late_submission_penalty(student, each, seconds), each) for each in scores.values()
            ]
            return sum(min(max(points or 0.0, 0.0), most) for points, most in found)
        except Exception as error:
            raise KitError(f"nbgrader's late-submission plugin failed on {student}: {error!r}") from error

    return penalty


def remember_rule(course: Course, assignment: str, config: Any) -> None:
    """Autograde may be given a rule that no file has. It holds until the next Autograde."""
    given, in_files = _plugin(config), _plugin(_configuration(course))
    if given and type(given).__name__ not in ("LateSubmissionPlugin", type(in_files).__name__):
        raise KitError(f"Set the late-submission plugin in {_CONFIG_FILE}, so that exports can apply it too.")
    method, usual = (getattr(each, "penalty_method", "none") for each in (given, in_files))
    Records(course, assignment).save_list(_METHOD, [method] if given and method != usual else [])


def _configuration(course: Course) -> Any:
    from jupyter_core.paths import jupyter_config_path
    from traitlets.config import Config
    from traitlets.config.loader import PyFileConfigLoader

    if str(course.root) not in sys.path:  # nbgrader does so too, for a plugin that lies there.
        sys.path.append(str(course.root))
    config = Config()
    for folder in [*map(Path, reversed(jupyter_config_path())), course.root]:
        try:
            if (folder / _CONFIG_FILE).is_file():
                config.merge(PyFileConfigLoader(_CONFIG_FILE, str(folder)).load_config())
        except Exception as error:
            raise KitError(f"{folder / _CONFIG_FILE} cannot be read: {error!r}") from error
    return config


def _plugin(config: Any) -> Any:
    from nbgrader.plugins import LateSubmissionPlugin
    from nbgrader.preprocessors import AssignLatePenalties

    try:
        step = AssignLatePenalties(config=config, log=logging.Logger("late work", logging.ERROR))
        plugin = step.plugin_class(parent=step)
    except Exception as error:
        raise KitError(f"nbgrader's late-submission plugin cannot be started: {error}") from error
    return None if type(plugin) is LateSubmissionPlugin and plugin.penalty_method == "none" else plugin
