"""The tables that we publish."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

from drfold_lib.targets.target import is_plain

#: A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = ("=", "+", "-", "@")


def table_text(rows: Iterable[Sequence[object]]) -> str:
    """TSV in which the user's text stays text, also in a spreadsheet."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.4f}"
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS) and not is_plain(value):
        return f"'{value}"
    return value
