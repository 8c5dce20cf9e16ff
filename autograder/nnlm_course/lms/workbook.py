"""Tables as spreadsheet programs save them: a workbook (.xlsx, .xls or .ods), or text."""

import io
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import xlsxwriter
from python_calamine import CalamineError, load_workbook

from nnlm_course.lms.sheet import MAX_BYTES, WORKBOOKS, Row, read_sheet
from nnlm_lab.errors import KitError

SUFFIXES = (".xlsx", ".xls", ".ods", ".csv", ".tsv", ".txt")
_LINE_HEIGHT, _HIGHEST_ROW = 15, 409  # In points.


def read_tables(path: Path, encoding: str | None = None) -> list[list[Row]]:
    """The rows of each tab. A formula gives the value that was saved with it."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES or not content.startswith(WORKBOOKS):
        return [read_sheet(path, encoding).rows]
    try:
        book = load_workbook(io.BytesIO(content))
        tabs = [book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names]
    except CalamineError as error:
        raise KitError(
            f"{path} cannot be read as a workbook. Save it again as .xlsx, .ods or CSV."
        ) from error
    return [[Row(number, list(map(_text, row))) for number, row in enumerate(tab, 1)] for tab in tabs]


def workbook(widths: Mapping[str, int], rows: Sequence[Sequence[str]], to_fill: Collection[str]) -> bytes:
    """An .xlsx file with these column titles. All of it is text, and so is what people type in `to_fill`."""
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"in_memory": True}) as book:
        tab, wrapped = book.add_worksheet(), {"text_wrap": True, "valign": "top"}
        plain, bold = book.add_format(wrapped), book.add_format(wrapped | {"bold": True, "bottom": 1})
        # In any other format, a spreadsheet turns 1/2 into a date and 50% into 0.5.
        tinted = book.add_format(wrapped | {"num_format": "@", "bg_color": "#FFF8DC", "border": 4})
        for column, (title, width) in enumerate(widths.items()):
            tab.set_column(column, column, width)
            tab.write_string(0, column, title, bold)
            for number, row in enumerate(rows, 1):
                tab.write_string(number, column, row[column], tinted if title in to_fill else plain)
        for number, row in enumerate(rows, 1):  # Not every program fits a row to its text by itself.
            lines = max(map(_lines, row, widths.values()))
            tab.set_row(number, min(_LINE_HEIGHT * lines, _HIGHEST_ROW))
        tab.freeze_panes(1, 0)
        tab.autofilter(0, 0, len(rows), len(widths) - 1)
        tab.ignore_errors({"number_stored_as_text": "A:Z"})
    return packed.getvalue()


def _lines(text: str, width: int) -> int:
    """About how many lines it takes in a column. Counting bytes leaves room for wide characters."""
    return sum(1 + len(line.encode(errors="replace")) // width for line in text.split("\n")) + 1


def _text(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value).strip()
