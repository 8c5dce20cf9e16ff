"""The autograder for Gradescope. It carries the kit's code and the course, and installs only libraries."""

import io
import stat
import sys
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import nnlm_course
import nnlm_lab
import nnlm_ref
from nnlm_course.course.editions import TRANSLATIONS
from nnlm_course.course.folder import SEED_FILE, Course
from nnlm_course.course.settings import SETTINGS_FILE
from nnlm_course.grading.engine import Scheme
from nnlm_lab.files import kit_path

ASSIGNMENT_FILE = "assignment"
_KIT = "nnlm-course-kit"
_SCRIPTS = Path(__file__).with_name("gradescope")
# What grading imports, and what students may import in their notebooks.
_LIBRARIES = "babel cattrs chardet jinja2 psutil numpy scipy matplotlib scikit-learn tqdm ipywidgets"


def autograder_zip(course: Course, assignment: str) -> bytes:
    Scheme.read(course.masters(assignment), course.seed, course.data)  # What would fail there fails here.
    version = metadata.version(_KIT)
    texts = {
        f"nnlm_course_kit-{version}.dist-info/METADATA": f"Name: {_KIT}\nVersion: {version}\n",
        ASSIGNMENT_FILE: assignment,
        "python-version": f"{sys.version_info.major}.{sys.version_info.minor}",
        "requirements.txt": "".join(f"{name}=={metadata.version(name)}\n" for name in _LIBRARIES.split()),
    }
    files = {name: text.encode() for name, text in texts.items()}
    files |= {name: path.read_bytes() for name, path in _carried(course)}
    # A checkout on Windows may have changed the line ends, which bash would not forgive.
    scripts = {path.name: path.read_bytes().replace(b"\r\n", b"\n") for path in _SCRIPTS.iterdir()}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in sorted((files | scripts).items()):
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, or the mode would be ignored.
            member.external_attr = (stat.S_IFREG | (0o755 if name in scripts else 0o644)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _carried(course: Course) -> Iterator[tuple[str, Path]]:
    """The zip's root is a course folder with the three packages in it."""
    for package in (nnlm_lab, nnlm_ref, nnlm_course):
        folder = Path(package.__path__[0])
        for path in folder.rglob("[!.]*"):
            if path.is_file() and "__pycache__" not in path.parts:
                yield path.relative_to(folder.parent).as_posix(), path
    for path in kit_path(TRANSLATIONS).rglob("*.po"):
        yield path.relative_to(kit_path("")).as_posix(), path
    for pattern in (
        SEED_FILE,
        SETTINGS_FILE,
        "solutions/[!.]*/[!.]*.ipynb",
        f"{TRANSLATIONS}/*/*.po",
        "data/data.mat",
        "data/experiments.json",
    ):
        for path in course.root.glob(pattern):
            yield path.relative_to(course.root).as_posix(), path
