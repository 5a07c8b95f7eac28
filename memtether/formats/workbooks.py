"""An Excel workbook as a CSV file for each of its visible sheets."""

import csv
import io
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import date
from typing import IO

from memtether import limits
from memtether.errors import InvalidInput, TooLarge

SUFFIXES = (".xlsx", ".xlsm")

_COLUMNS = 256


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def sheets(raw: IO[bytes], archive: zipfile.ZipFile, name: str) -> Iterator[tuple[str, bytes]]:
    """Each sheet's title and its CSV, in which a line's number is its row's. Formulas give their saved values."""
    import openpyxl

    if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
        raise TooLarge(f"{name} unpacks to over {limits.WORKBOOK_BYTES // 2**20} MB. Save it as CSV and import that.")
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles that it would not save
            workbook = openpyxl.load_workbook(raw, read_only=True, data_only=True)
            visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            for sheet in visible:
                sheet.reset_dimensions()  # some programs state a wrong size
            found = [
                (each.title, _as_csv(each.iter_rows(max_col=_COLUMNS, values_only=True), name)) for each in visible
            ]
    except InvalidInput:
        raise
    except (LookupError, ValueError, TypeError, SyntaxError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise InvalidInput(f"{name} is a damaged workbook ({error}). Open it in Excel and save it again.") from error
    yield from found


def _as_csv(rows: Iterable[tuple[object, ...]], name: str) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    for row in rows:
        filled = max((number for number, cell in enumerate(row, 1) if cell is not None), default=0) if any(row) else 0
        writer.writerow(cell.isoformat() if isinstance(cell, date) else cell for cell in row[:filled])
        if text.tell() > limits.WORKBOOK_BYTES:
            raise TooLarge(f"{name} holds over {limits.WORKBOOK_BYTES // 2**20} MB of text. Save it as CSV instead.")
    return text.getvalue().encode("utf-8-sig")
