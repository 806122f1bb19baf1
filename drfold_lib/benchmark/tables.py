"""The user's tables of labels and of scores, with a column of target ids; and our own."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from drfold_lib.errors import InputError
from drfold_lib.pipeline.results.tables import table_text
from drfold_lib.targets.delimited import Layout
from drfold_lib.targets.reading import MAX_MEGABYTES
from drfold_lib.targets.text import is_missing, located, read_lines

#: A row's place, for messages, and its cells by column. A missing value is empty.
Line = tuple[str, dict[str, str]]


def read_table(
    path: Path, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> list[Line]:
    """The rows below the header, without the optional columns that hold nothing.

    The column `id`, or else `target`, is always under `id`.
    """
    lines = read_lines(path, MAX_MEGABYTES)
    spellings = {name.replace("_", ""): name for name in (*required, *optional)}
    for key in ("id", "target"):
        layout = Layout(("id", *required), tuple(optional), spellings | {key: "id"})
        with located(path, ", "):
            if table := layout.read(lines):
                break
    else:
        names = ", ".join(("id or target", *required))
        raise InputError(f"{path}: no header has the columns {names}; give a TSV or CSV table")
    rows = []
    with located(path, ", "):
        for line, cells, problem in table.rows:
            if problem:
                raise InputError(f"line {line}: {problem}")
            cells = {name: cells.get(name, "") for name in layout.columns}
            given = {name: "" if is_missing(cell) else cell for name, cell in cells.items()}
            rows.append((f"{path}, line {line}", given | {"id": cells["id"]}))
    filled = [name for name in optional if any(row[name] for _, row in rows)]
    kept = (*layout.required, *filled)
    return [(place, {name: row[name] for name in kept}) for place, row in rows]


def tsv_bytes(table: pd.DataFrame) -> bytes:
    # Four decimals would turn a small p into 0.
    p_values = table.filter(["p", "p_clusters"]).map(lambda p: "" if pd.isna(p) else f"{p:.3g}")
    table = table.assign(**p_values)
    return table_text([table.columns, *table.itertuples(index=False)]).encode()
