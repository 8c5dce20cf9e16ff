"""Making a course folder."""

import json
import secrets
from pathlib import Path

from nnlm_course.course.folder import FORMAT, SEED_FILE, Course
from nnlm_course.course.git import hide_from_git
from nnlm_course.course.workspace import data_files
from nnlm_course.datasets.examples import record_examples
from nnlm_course.formgrader.gradebook import connect
from nnlm_lab.errors import KitError
from nnlm_lab.files import kit_path, write_atomically

ENGINE_CONFIG = """
# `nbgrader autograde`, `generate_assignment` and Formgrader's buttons do what `nnlm grade` and `release` do.
# For that, the folders and the gradebook must keep their names.
from nnlm_course.nbgrader_hooks import use_engine

use_engine(c)
"""


def make_course(root: Path) -> Course:
    """Fill a folder with what a course needs. A file that is there already is never replaced."""
    if root.exists() and not root.is_dir():
        raise KitError(f"{root} is a file. Name a folder for the course.")
    config = kit_path("nbgrader_config.py").read_text(encoding="utf-8")
    files = {"nbgrader_config.py": (config + ENGINE_CONFIG).encode()} | _masters("[!.]*") | _data()
    if (root / SEED_FILE).exists():
        raise KitError(f"{root} is a course folder already. Nothing was changed.")
    for name, content in files.items():
        if (root / name).exists() and (root / name).read_bytes() != content:
            raise KitError(f"{root} has a {name} of its own. Name a new folder for the course.")
    for name, content in files.items():
        write_atomically(root / name, content)
    (root / "assignments").mkdir(exist_ok=True)
    hide_from_git(course := Course(root.resolve()))
    with connect(course):
        # Last, for this file makes it a course: after an interruption, the same command finishes the job.
        write_atomically(
            root / SEED_FILE, json.dumps({"format": FORMAT, "seed": secrets.randbits(63)}) + "\n"
        )
    (root / SEED_FILE).chmod(0o600)
    return course


def add_assignment(root: Path, assignment: str) -> Course:
    """Give a course the masters of one of the kit's assignments, and the data files that it lacks."""
    if not (root / SEED_FILE).is_file():
        raise KitError(f"{root} is not a course folder. `nnlm init` without --add makes one.")
    masters = _masters(assignment)
    for name, content in masters.items():
        if (root / name).exists() and (root / name).read_bytes() != content:
            raise KitError(f"{root} has a {name} of its own. Nothing was changed.")
    for name, content in (_data() | masters).items():
        if not (root / name).exists():
            write_atomically(root / name, content)
    course = Course(root.resolve())
    record_examples(course.data, course.root / "solutions")
    return course


def _masters(pattern: str) -> dict[str, bytes]:
    paths = kit_path("solutions").glob(f"{pattern}/*.ipynb")
    return {f"solutions/{path.parent.name}/{path.name}": path.read_bytes() for path in paths}


def _data() -> dict[str, bytes]:
    return {f"data/{name}": content for name, content in data_files(kit_path("data")).items()}
