"""Target sheets: TSV or CSV with a header row."""

from collections.abc import Iterator

from drfold_lib.targets.delimited import Layout
from drfold_lib.targets.target import Record
from drfold_lib.targets.text import is_missing

_SHEET = Layout(
    required=("id", "sequence"),
    optional=("structure", "shape", "dms", "msa", "restraints", "models", "native"),
    aliases={"reactivities": "shape", "reactivity": "shape", "secondarystructure": "structure"},
)
find_header = _SHEET.find_header


def sheet_records(lines: list[str], header: int, delimiter: str) -> Iterator[Record]:
    for line, cells, problem in _SHEET.rows(lines, header, delimiter):
        given = {name: cell for name, cell in cells.items() if not is_missing(cell)}
        # Text such as NA is a fine id.
        yield Record(line, problem=problem, **(given | {"id": cells["id"]}))
