"""A fingerprint of the kit's code that decides scores, so that an upgrade grades the class again."""

import functools
from pathlib import Path

import nnlm_course
import nnlm_lab
import nnlm_ref
from nnlm_course.grading.records import digest
from nnlm_lab.files import sha256


@functools.cache
def kit_digest() -> str:
    course = Path(nnlm_course.__path__[0])
    folders = [Path(nnlm_lab.__path__[0]), Path(nnlm_ref.__path__[0])]
    folders += [course / name for name in ("exercises", "runner", "course", "lms", "grading")]
    files = [path for folder in folders for path in sorted(folder.rglob("*"))]
    return digest([sha256(path) for path in files if path.suffix in (".py", ".json", ".mo")])
