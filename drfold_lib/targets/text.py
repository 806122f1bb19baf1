"""The text of a file that someone typed, and the numbers in it."""

import gzip
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from drfold_lib.errors import InputError

#: How R and spreadsheets write a missing value.
_MISSING = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-", "–", "—")


def read_text(path: Path) -> str:
    """A UTF-8 file, or its gzip, with every line ending in a newline."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError:
        raise InputError(
            f"{path}: not UTF-8 text; save it as UTF-8 (in a spreadsheet, CSV UTF-8), "
            "and end a gzip file's name in .gz"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: not a complete gzip file; copy or compress it again") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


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
    if not math.isfinite(value):
        raise InputError(f"{name} is {cell!r}; write a number, as 4.5")
    return value


def position(cell: str, length: int) -> int:
    """The index of a nucleotide that users number from 1."""
    digits = cell.removesuffix(".0")
    if not (digits.isdecimal() and len(digits) < 10 and 1 <= int(digits) <= length):
        raise InputError(f"there is no nucleotide {cell!r}; number them from 1 to {length}")
    return int(digits) - 1
