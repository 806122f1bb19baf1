"""The text of a file that someone typed, and the numbers in it."""

import gzip
import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from drfold_lib.errors import InputError

#: Millions of characters in a file, once unpacked, unless its reader allows more.
MAX_MEGABYTES = 10
#: Lines in a file, and characters in a line.
MAX_LINES, MAX_LINE = 5_000_000, 30_000_000
#: How R and spreadsheets write a missing value.
_MISSING = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-", "–", "—")


def read_text(path: Path, megabytes: int = MAX_MEGABYTES) -> str:
    """A UTF-8 file, or its gzip, with every line ending in a newline."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(megabytes * 10**6 + 1)
    except UnicodeDecodeError:
        raise InputError(
            f"{path}: not UTF-8 text; save it as UTF-8 (in a spreadsheet, CSV UTF-8 or .xlsx), "
            "and end a gzip file's name in .gz"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: not a complete gzip file; copy or compress it again") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    if len(text) > megabytes * 10**6:
        raise InputError(
            f"{path}: holds more than the limit of {megabytes} MB of text; cut it down"
        )
    if "\0" in text[:100]:
        raise InputError(f"{path}: has NUL characters, as UTF-16 does; save it as UTF-8")
    return text


def read_lines(
    path: Path, megabytes: int = MAX_MEGABYTES, wanted: Callable[[list[str]], object] = bool
) -> list[str]:
    """A file's lines. Those of a workbook are the rows of its one `wanted` sheet, with tabs."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from drfold_lib.targets.workbooks import workbook_lines

        with located(path):
            return workbook_lines(path, wanted)
    text = read_text(path, megabytes)
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path}: has more than the limit of {MAX_LINES:,} lines; cut it down")
    # Files that were joined end to end keep their byte-order marks.
    lines = text.replace("\ufeff", "").split("\n")
    if max(map(len, lines)) > MAX_LINE:
        raise InputError(f"{path}: has a line of more than the limit of {MAX_LINE:,} characters")
    return lines


@contextmanager
def located(place: object, joint: str = ": ") -> Iterator[None]:
    """Put `place` in front of the message of any bad input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{joint}{error}") from None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def number(cell: str, name: str) -> float:
    """A comma is a decimal mark: no distance, weight or reactivity is in the thousands."""
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if "_" in cell or not math.isfinite(value):
        raise InputError(f"{name} is {cell[:40]!r}; write a number, as 4.5")
    return value
