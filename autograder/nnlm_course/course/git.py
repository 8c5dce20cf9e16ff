"""What git may see of a course folder: the masters, the data and the settings."""

from nnlm_course.course.folder import Course
from nnlm_course.course.settings import SETTINGS_FILE
from nnlm_course.course.workspace import DATA_FILES
from nnlm_lab.files import write_atomically

_TITLE = b"# nnlm: git sees only masters, data and settings. To show it more, add a line such as !/README.md"
_SEEN = (
    *(".gitignore", "nbgrader_config.py", SETTINGS_FILE),
    *("solutions/", "solutions/*/", "solutions/*/*.ipynb"),
    *("translations/", "translations/*/", "translations/*/*.po"),
    *("data/", *(f"data/{name}" for name in DATA_FILES)),
)


def hide_from_git(course: Course) -> None:
    """The rules go at the end of .gitignore, where they overrule any others. They are added only once."""
    path = course.root / ".gitignore"
    own = path.read_bytes() if path.exists() else b""
    if _TITLE not in own:
        rules = [_TITLE, b"*", *(f"!/{name}".encode() for name in _SEEN), b""]
        write_atomically(path, b"\n".join([own, *rules] if own else rules))
