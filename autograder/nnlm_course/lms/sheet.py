"""A sheet in a text file, changed cell by cell so that every other byte stays as it was."""

import csv
import io
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from nnlm_course.decoding import decode
from nnlm_lab.errors import KitError

MAX_BYTES = 50_000_000
_DELIMITERS = ",;\t|"
_ROWS_SAMPLED = 50
_TITLE_ROWS = 30
WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


@dataclass
class Row:
    number: int  # As a spreadsheet shows it.
    values: list[str]
    start: int = 0  # Its place in the text.
    end: int = 0

    def __getitem__(self, column: int) -> str:
        return self.values[column] if column < len(self.values) else ""

    def filled(self, columns: Iterable[int]) -> list[str]:
        return [self[column] for column in columns if self[column]]

    def find(self, *titles: str) -> int | None:
        return next((i for i, title in enumerate(self.values) if plain_words(title) in titles), None)

    def matching(self, pattern: str) -> dict[int, re.Match[str]]:
        return {i: m for i, cell in enumerate(self.values) if (m := re.fullmatch(pattern, cell[:500]))}


@dataclass
class Sheet:
    name: str
    content: bytes
    text: str
    encoding: str
    delimiter: str
    rows: list[Row]
    changes: dict[tuple[int, int], str] = field(default_factory=dict)  # By start and end in the text.

    def headers(self) -> Iterator[tuple[Row, list[Row]]]:
        """Each row that may be the header, as there may be a title above it, with the rows below it."""
        rows = [row for row in self.rows if any(row.values)]
        return ((header, rows[index + 1 :]) for index, header in enumerate(rows[:_TITLE_ROWS]))

    def put(self, row: Row, column: int, number: str) -> None:
        line = self.text[row.start : row.end].rstrip("\r\n")

        def start_of(column: int) -> int:
            """The csv module does not say where a cell is, but it counts the cells before any place."""
            return bisect_left(
                range(len(line) + 1), column + 1, key=lambda at: _width(line[:at], self.delimiter)
            )

        start, end = min(start_of(column), len(line)), start_of(column + 1) - 1
        is_quoted = line[start:end].startswith('"') or line == self.delimiter.join(
            f'"{value}"' if value else "" for value in row.values
        )
        cell = f'"{number}"' if is_quoted or self.delimiter in number else number
        dropped = self.delimiter * (column + 1 - len(row.values))  # Excel may drop a row's last empty cells.
        self.changes[row.start + start, row.start + end] = dropped + cell

    def to_bytes(self) -> bytes:
        """The bytes between the changes are copied, as some code pages have two codes for one character."""
        encode = partial(str.encode, encoding=self.encoding)
        source, parts, done = io.BytesIO(self.content), [], 0
        for (start, end), cell in sorted(self.changes.items()):
            parts += [source.read(len(encode(self.text[done:start]))), encode(cell)]
            source.read(len(encode(self.text[start:end])))
            done = end
        return b"".join(parts) + source.read()


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise KitError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB, so it is no sheet of a class.")
    if content.startswith(WORKBOOKS):
        raise KitError(
            f"{path} is a workbook or a zip. Give the sheet as it was downloaded, "
            'or open it in Excel and choose File > Save As > "CSV UTF-8".'
        )
    text, encoding = decode(content, str(path), encoding)
    if "\0" in text:
        raise KitError(f"{path} is not text in the encoding {encoding}. Give the sheet as it was downloaded.")
    # Naming the byte order keeps it, and keeps the byte-order mark as a character.
    order = "-be" if content.startswith((b"\xfe\xff", b"\0")) else "-le"
    encoding = encoding.removesuffix("-sig") + order * (encoding in ("utf-16", "utf-32"))
    text = content.decode(encoding)
    delimiter = max(_DELIMITERS, key=lambda delimiter: _fit(text, delimiter))
    return Sheet(path.name, content, text, encoding, delimiter, list(_rows(text, delimiter)))


def _fit(text: str, delimiter: str) -> int:
    """The right delimiter gives a row with many words, the header, and another row as wide."""
    rows = list(islice(_rows(text, delimiter), _ROWS_SAMPLED))
    words = sorted(sum(bool(re.search(r"[^\W\d]", cell)) for cell in row.values) for row in rows)
    widths = sorted(len(row.values) for row in rows)
    return min(words[-1], widths[-2:][0]) if rows else 0


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    start = lines.seek(len(text) - len(text.lstrip("\ufeff")))
    for number, cells in enumerate(_reader(lines, delimiter), 1):
        yield Row(number, [cell.strip() for cell in cells], start, start := lines.tell())


def _width(line: str, delimiter: str) -> int:
    return len(next(_reader([line], delimiter))) or 1


def _reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_BYTES)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def plain_words(title: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", title.casefold()))


def as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
