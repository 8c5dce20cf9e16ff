"""The README of a release."""

import re
from pathlib import Path

from nnlm_course.translation.passages import in_markdown
from nnlm_lab.language import _, languages, speaking


def readme(language: str) -> str:
    """A template, with the fields `assignment`, `first` and `zip`."""
    english = Path(__file__).with_name("release_readme.md").read_text(encoding="utf-8")
    with speaking(language):
        return in_markdown(english, lambda passage, note: _(passage))


def is_as_released(content: bytes) -> bool:
    """Whether it has no line of the student's own, which may be an answer."""
    given = re.sub(r"\\{\w+\\}", ".*", re.escape("".join(map(readme, languages())))).split("\\\n")
    lines = content.decode("utf-8-sig", "replace").splitlines()
    return all(re.fullmatch("|".join(given), line.rstrip()) for line in lines)
