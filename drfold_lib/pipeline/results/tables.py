"""The tables that we publish."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

#: A spreadsheet takes a cell that starts with one of these for a formula, unless it is a number.
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)[=+@-]")


def table_text(rows: Iterable[Sequence[object]]) -> str:
    """TSV in which the user's text stays text, also in a spreadsheet."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def is_formula(text: str) -> bool:
    return _FORMULA.match(text) is not None


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.4f}"
    if isinstance(value, str) and is_formula(value):
        return f"'{value}"
    return value
