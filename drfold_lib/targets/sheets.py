"""Target sheets: TSV or CSV with a header row."""

import logging
from collections.abc import Iterator

from drfold_lib.targets.delimited import Layout
from drfold_lib.targets.target import Record
from drfold_lib.targets.text import is_missing

_SHEET = Layout(
    required=("id", "sequence"),
    optional=("structure", "shape", "dms", "msa", "restraints", "models", "native"),
    aliases={"reactivities": "shape", "reactivity": "shape", "secondarystructure": "structure"},
    stand_ins=[
        (heading, column)
        for column, headings in {
            "id": ("targetid", "target", "name", "rna"),
            "sequence": ("seq", "rnasequence"),
            "structure": ("dotbracket", "ss"),
            "msa": ("alignment", "alignments"),
            "restraints": ("contacts", "distances", "constraints"),
        }.items()
        for heading in headings
    ],
)
find_header = _SHEET.find_header

_log = logging.getLogger(__name__)


def sheet_records(lines: list[str], header: int, delimiter: str) -> Iterator[Record]:
    for line, cells, problem in _SHEET.rows(lines, header, delimiter):
        given = {name: cell for name, cell in cells.items() if not is_missing(cell)}
        # Text such as NA is a fine id.
        yield Record(line, problem=problem, **(given | {"id": cells["id"]}))


def note_unread_columns(lines: list[str], header: int, delimiter: str) -> None:
    """They may be the user's notes, or knowledge under a heading that we do not know."""
    columns, read = _SHEET.survey(lines, header, delimiter), _SHEET.required + _SHEET.optional
    if unread := [
        repr(each.heading) for each in columns if each.heading and not _SHEET.reads(each)
    ]:
        _log.warning("note: not reading %s; the columns are %s", ", ".join(unread), ", ".join(read))
