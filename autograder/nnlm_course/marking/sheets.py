"""A marker's sheet: writing it, and reading what was filled in."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nnlm_course.grading.records import digest
from nnlm_course.lms.sheet import Row, as_text, plain_words
from nnlm_course.lms.workbook import read_tables, workbook
from nnlm_course.marking.percentages import with_percentages
from nnlm_lab.errors import KitError

WIDTHS = {
    "Question": 28,
    "Model answer": 34,
    "Rubric": 26,
    "Students": 14,
    "Answer": 50,
    "Out of": 9,
    "Mark": 8,
    "Comment": 30,
    "Current mark": 16,
    "Reason for change": 22,
    "Marker": 12,
    "Key": 15,
}
_TO_FILL = ("Mark", "Comment", "Reason for change")
_READ_AS_A_VALUE = re.compile(r"(?i)[\d\We]+|true|false")  # A spreadsheet would change 007 or 1/2.
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")  # With a decimal point or comma.
_NEEDED = ("Key", "Mark", "Comment")


@dataclass(frozen=True)
class Entry:
    """A row in which a marker wrote something. `place` is its file and row, and `answer` is a `wording`."""

    place: str
    key: str
    answer: str
    mark: str
    comment: str
    reason: str
    marker: str
    score: float = 0.0  # For one question, once the row's `scores` have been found good.

    def scores(self, points: Sequence[float]) -> list[float]:
        """The numbers in the mark, or none if it holds anything else. 0 or the total is for all."""
        text = unicodedata.normalize("NFKC", self.mark).strip("' ").replace("−", "-")
        parts = re.split(r"\s*;\s*|,?\s+", text) if len(points) > 1 else [text]
        if not all(map(_NUMBER.fullmatch, parts)):
            return []
        numbers = [float(part.replace(",", ".")) for part in parts]
        if numbers == [0]:
            return [0.0] * len(points)
        return list(points) if numbers == [round(sum(points), 6)] else numbers


def sheet_bytes(rows: Sequence[Mapping[str, str]], kind: str) -> bytes:
    """`kind` is "xlsx" or "csv". Each row gives its cells by their titles."""
    table = [[row.get(title, "") for title in WIDTHS] for row in rows]
    if kind == "xlsx":
        return workbook(WIDTHS, table, _TO_FILL)
    for row in table:
        if _READ_AS_A_VALUE.fullmatch(row[place := list(WIDTHS).index("Answer")]):
            row[place] = f"'{row[place]}"
    csv.writer(text := io.StringIO()).writerows([list(WIDTHS), *(map(as_text, row) for row in table)])
    return text.getvalue().encode("utf-8-sig", "replace")


def read_entries(path: Path, encoding: str | None) -> list[Entry]:
    """Columns are known by their titles, so rows and columns may be sorted, added or deleted."""
    entries: list[Entry] = []
    headers = 0
    for rows in with_percentages(read_tables(path, encoding), path):
        tops = [place for place, row in enumerate(rows) if _is_header(row)]
        headers += len(tops)
        for top, end in zip(tops, [*tops[1:], len(rows)], strict=False):
            entries += _entries(path, rows[top], rows[top + 1 : end])
    if not headers:
        raise KitError(f"{path} is not a marking sheet: no row has the titles {', '.join(_NEEDED)}.")
    return entries


def wording(answer: str) -> str:
    """A digest of an answer that does not depend on how a spreadsheet saved its spaces and signs."""
    return (words := plain_words(answer)) and digest(words)[:16]


def _is_header(row: Row) -> bool:
    return all(row.find(title.casefold()) is not None for title in _NEEDED)


def _entries(path: Path, header: Row, rows: list[Row]) -> Iterator[Entry]:
    titles = list(map(plain_words, header.values))
    if twice := [title for title in WIDTHS if titles.count(title.casefold()) > 1]:
        raise KitError(f"{path} has two columns with the title {twice[0]}. Delete or rename one.")
    for row in rows:
        cells = dict(zip(titles, row.values, strict=False))
        key, answer, mark, comment, reason, marker = (
            re.sub(r"\r\n?", "\n", cells.get(title, ""))
            for title in ("key", "answer", "mark", "comment", "reason for change", "marker")
        )
        if mark or comment:
            comment = comment[1:] if as_text(comment[1:]) == comment else comment
            yield Entry(
                f"{path}, row {row.number}", key.lower(), wording(answer), mark, comment, reason, marker
            )
