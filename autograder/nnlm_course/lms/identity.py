"""Who a student is, to the kit and to the LMS, and what the name of a downloaded file says about them."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime

MAX_NAME_BYTES = 120
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Identity:
    """A student, or a group that handed in as one."""

    id: str  # Safe as a folder's name.
    name: str
    lms: str = ""  # Such as "canvas"; empty for folders and nbgrader's exchange.
    lms_id: str = ""  # The user id, Moodle's participant or group number, or Blackboard's user name.
    attachment: str = ""  # Feedback is named by Canvas's id of an upload, or Brightspace's of the assignment.
    other_ids: tuple[str, ...] = ()  # Other readings of `lms_id`; Brightspace's org id; or the roster's ids.
    from_roster: bool = False  # Known from a roster of teams, and not by an LMS's name for a file.
    attachment_type: str = ""  # The ending of that upload's name on Canvas.
    attachments: tuple[str, ...] = field(default=(), compare=False)  # All so far, named or anonymous.
    filed_as: str = ""  # Blackboard's title and user name, less the first word: the same in every download.

    @property
    def name_as_word(self) -> str:
        """For the names of feedback files, which an LMS splits at underscores and searches for numbers."""
        word = "".join(filter(_is_in_word, self.name))[:40]
        return word if word and not word.isdigit() else f"student{word}"


@dataclass(frozen=True)
class Upload:
    """What the name of a file or folder at the top of a download says."""

    student: Identity
    file: str = ""  # The name that the student gave the file.
    time: datetime | None = None
    late: bool = False
    assignment: str = ""
    typed: str | None = None  # For a receipt: what the student typed, which stands in for the file.
    doubt: str = ""  # For the instructor, in words that follow the file's name.


def plain_identity(name: str) -> Identity:
    return Identity(safe_id(composed(name)), composed(name))


def numbered_identity(lms: str, name: str, lms_id: str, attachment: str = "") -> Identity:
    """A student whom the LMS knows by a number. The id holds the name too, so that people can read it."""
    name = composed(name).strip()
    words = "".join(char if _is_in_word(char) else " " for char in name[:30]).split()
    return Identity(safe_id("_".join([*words, lms_id]).rstrip("_")), name or lms_id, lms, lms_id, attachment)


def safe_id(name: str) -> str:
    """The name itself if every system allows it for a folder. Different names stay different."""
    safe = re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]', "_", name)
    safe = safe.encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip(". ")
    if safe and safe == name and not _RESERVED_ON_WINDOWS.fullmatch(safe):
        return name
    return f"{safe.replace('.', '_')}-{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:8]}"


def composed(name: str) -> str:
    """The name as valid text in Unicode's form NFC. macOS stores é as an e and an accent."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def id_key(id: str) -> str:
    """An id or a login, to compare. Excel drops the zeros in front of a number, and may add some behind."""
    number = re.fullmatch(r"0*([1-9][0-9]*|0)(?:[.,]0+)?", id)
    return number[1] if number else composed(id).casefold()


def name_words(name: str) -> tuple[str, ...]:
    """A name, to compare: without case, and without the signs that systems drop from the names of files."""
    words = ("".join(filter(_is_in_word, word)) for word in re.split(r"[\s,_]", composed(name).casefold()))
    return tuple(filter(None, words))


def ascii_only(name: str) -> str:
    """What is left of a name after any system or wrong encoding has had its turn."""
    return re.sub("[^a-z0-9]", "", composed(name).lower())


def share_a_word(name: str, other: str) -> bool:
    """Whether two names may be one person's. In Chinese, a name may be written with a space or without."""
    ours, theirs = (
        {ascii_only(word) or word for word in (*words, "".join(words)) if not word.isdigit()}
        for words in (name_words(name), name_words(other))
    )
    return not ours.isdisjoint(theirs)


def _is_in_word(char: str) -> bool:
    return char == "-" or unicodedata.category(char)[0] in "LMN"
