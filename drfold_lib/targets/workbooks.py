"""Excel workbooks, as the lines of a tab-separated file."""

import csv
import io
import warnings
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import openpyxl

from drfold_lib.errors import InputError

#: Unpacked, which is room for about 100,000 targets; and cells, with the empty ones between them.
MAX_MEGABYTES, MAX_CELLS = 30, 5_000_000


def workbook_lines(path: Path, wanted: Callable[[list[str]], object]) -> list[str]:
    """The rows of the only sheet that is filled, or else of the only one that is `wanted`."""
    try:
        sheets = {name: lines for name, lines in _sheets(path).items() if "".join(lines).strip()}
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{error.strerror or error}; check the path") from None
    except Exception:  # A damaged part raises whatever its parser does.
        raise InputError("not a whole Excel workbook; save it again, as .xlsx or CSV") from None
    names = [name for name in sheets if wanted(sheets[name])] or list(sheets)[:1]
    if len(names) > 1:
        raise InputError(f"the sheets {names[0]!r} and {names[1]!r} both hold data; keep one")
    return sheets[names[0]] if names else []


def _sheets(path: Path) -> dict[str, list[str]]:
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_MEGABYTES * 10**6:
            raise InputError(
                f"unpacks to more than the limit of {MAX_MEGABYTES} MB; save it as CSV"
            )
    sheets, cells = {}, 0
    # openpyxl warns of styles and other parts that it leaves out.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            text = io.StringIO()
            writer = csv.writer(text, "excel-tab", lineterminator="\n")
            for row in sheet.values:
                if (cells := cells + len(row) + 1) > MAX_CELLS:
                    raise InputError(f"has more than {MAX_CELLS:,} cells; save it as CSV")
                writer.writerow(row)
            sheets[sheet.title] = text.getvalue().split("\n")
    return sheets
