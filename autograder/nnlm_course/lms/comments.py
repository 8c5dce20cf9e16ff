"""What students typed into Brightspace's comment box, which a download holds only in its index.html.

That page is a table, with a row for each student's name and then one for each of their files. Any other
text may be a comment too. It is not passed on, as it may be another student's: the marker is sent to look.
"""

import html
import re
from collections import defaultdict
from dataclasses import replace

from nnlm_course.decoding import decode
from nnlm_course.lms.archives import Entry
from nnlm_course.lms.brightspace import read_time
from nnlm_course.lms.identity import Upload, name_words
from nnlm_lab.errors import KitError

INDEX_FILE = "index.html"
_INDEX_BYTES = 50_000_000
_FILE_ROW = re.compile(r"(?s)[^\n]*?\s*Comments:\s*(?P<comment>.*)\bSubmitted:\s*(?P<time>[^\n]*)")
_LOOK = f"Brightspace's {INDEX_FILE} may hold a comment on this work. Look for it there."
_REMARK = f"{INDEX_FILE} may hold students' comments that could not be read. Look at it when you mark."


def read_comments(index: Entry, uploads: list[Upload]) -> tuple[list[Upload], list[str]]:
    """The comments as files of their attempts, and a remark if some text has no certain owner."""
    rows, by_name = _rows(index), defaultdict(list)
    for upload in uploads:
        by_name[_letters(upload.student.name.split(" - ")[-1])].append(upload)
    in_doubt = [upload for name in by_name.keys() - map(_letters, rows) for upload in by_name[name] if rows]
    typed: dict[tuple[object, object, str], Upload] = {}  # By student, time and text, so each comes once.
    owners, is_lost = list[Upload](), False
    for row in rows:
        if not (match := _FILE_ROW.fullmatch(row)):
            in_doubt += [] if _letters(row) in by_name else owners
            owners = by_name.get(_letters(row), [])
        elif comment := match["comment"].strip():
            senders = [upload for upload in owners if upload.time == read_time(match["time"])] or owners
            if len({upload.student.id for upload in senders}) == 1:
                typed |= {(upload.student, upload.time, comment): upload for upload in senders}
            else:
                in_doubt, is_lost = in_doubt + senders, True
    typed |= {(upload.student, upload.time, _LOOK): upload for upload in in_doubt}
    comments = [replace(upload, file="Comments.txt", typed=text) for (*_, text), upload in typed.items()]
    return comments, [_REMARK] if in_doubt or is_lost else []


def _rows(index: Entry) -> list[str]:
    """The text of each row, with a line for each cell and paragraph."""
    try:
        page = decode(index.read(_INDEX_BYTES), INDEX_FILE, None)[0]
    except KitError as error:
        return [str(error)]  # It names nobody, so all are in doubt.
    page = re.sub(r"(?i)<(img|video|audio|iframe|math)\b[^<>]*>", r"[\1: see Brightspace]", page)
    page = re.sub(r"(?i)<(br|p|div|li|td)\b[^<>]*>", "\n", page)
    texts = (re.sub(r"</?[A-Za-z!][^<>]*>", "", row) for row in re.split(r"(?i)<tr\b[^<>]*>", page))
    return [row for text in texts if (row := html.unescape(text).strip())]


def _letters(name: str) -> str:
    """The same for "Lee, Ann" and "Ann Lee", with a space or without."""
    return "".join(sorted("".join(name_words(name[:200]))))
