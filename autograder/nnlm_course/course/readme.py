"""The README of a release."""

import re
from pathlib import Path

README = Path(__file__).with_name("release_readme.md")


def is_as_released(content: bytes) -> bool:
    """Whether it has no line of the student's own, which may be an answer."""
    given = re.sub(r"\\{\w+\\}", ".*", re.escape(README.read_text(encoding="utf-8"))).split("\\\n")
    lines = content.decode("utf-8-sig", "replace").splitlines()
    return all(re.fullmatch("|".join(given), line.rstrip()) for line in lines)
