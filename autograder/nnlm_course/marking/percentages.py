"""The cells of a workbook that are formatted as percentages. One that shows 100% holds the number 1."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from nnlm_course.lms.sheet import WORKBOOKS, Row
from nnlm_lab.errors import KitError

Place = tuple[int, int, int]  # The tab, row and column, each counted from 0.
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("table", "office"))


def with_percentages(tabs: list[list[Row]], path: Path) -> list[list[Row]]:
    """With "100%" where the file shows that. The library that reads the values gives no formats."""
    content = path.read_bytes()
    try:
        with warnings.catch_warnings(action="ignore"):
            for tab, row, column in _places(content) if content.startswith(WORKBOOKS) else ():
                values = tabs[tab][row].values
                values[column] = f"{100 * float(values[column]):g}%"
    except Exception as error:  # The libraries raise errors of many kinds.
        raise KitError(
            f"The formats in {path} cannot be read. Save it again as .xlsx, .ods or CSV."
        ) from error
    return tabs


def _places(content: bytes) -> set[Place]:
    if not zipfile.is_zipfile(packed := io.BytesIO(content)):
        return set(_in_xls(content))
    with zipfile.ZipFile(packed) as archive:
        is_ods = "content.xml" in archive.namelist()
        return set(_in_ods(archive.read("content.xml")) if is_ods else _in_xlsx(packed))


def _in_xlsx(packed: io.BytesIO) -> Iterator[Place]:
    import openpyxl

    book = openpyxl.load_workbook(packed, read_only=True, data_only=True)
    for tab in book.worksheets:
        tab.reset_dimensions()  # Not every program states them rightly.
        for cell in (cell for row in tab.iter_rows() for cell in row):
            if isinstance(cell.value, int | float) and "%" in cell.number_format:
                yield book.sheetnames.index(tab.title), cell.row - 1, cell.column - 1


def _in_xls(content: bytes) -> Iterator[Place]:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())
    for tab in book.sheets():
        for row, cells in enumerate(tab.get_rows()):
            for column, cell in enumerate(cells):
                form = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
                if cell.ctype == xlrd.XL_CELL_NUMBER and "%" in (form or ""):
                    yield tab.number, row, column


def _in_ods(xml: bytes) -> Iterator[Place]:
    for number, tab in enumerate(ElementTree.fromstring(xml).iter(f"{_TABLE}table")):
        for rows, row in _spans(tab.iter(f"{_TABLE}table-row"), "rows"):
            for columns, cell in _spans(iter(row), "columns"):
                if cell.get(f"{_OFFICE}value-type") == "percentage":
                    yield from ((number, r, c) for r in rows for c in columns)


def _spans(parts: Iterator[ElementTree.Element], kind: str) -> Iterator[tuple[range, ElementTree.Element]]:
    """An .ods file stores equal neighbours once, with their number."""
    start = 0
    for part in parts:
        end = start + int(part.get(f"{_TABLE}number-{kind}-repeated", 1))
        yield range(start, end), part
        start = end
