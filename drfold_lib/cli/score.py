"""`drfold score`: compare models with a native, or check their geometry."""

import csv
import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from drfold_lib.errors import InputError

_Row = dict[str, Any]
_HINTS = {
    "tm": "TM-score, 0 to 1; over 0.45 is the same fold",
    "tm_aligned": "the same, with residues matched by shape",
    "rmsd": "Å, all heavy atoms",
    "rmsd_p": "Å, P atoms",
    "rmsd_c3": "Å, C3' atoms",
    "lddt": "local distances kept, 0 to 1",
    "inf_all": "interactions kept, 0 to 1",
    "inf_wc": "the same for Watson-Crick pairs",
    "inf_nwc": "the same for other pairs",
    "inf_stack": "the same for stacks",
    "di": "rmsd over inf_all; lower is better",
    "mcq": "degrees, mean difference in torsions",
    "handedness": "helical residues with the right twist, 0 to 1",
    "pseudoknot_recovery": "crossing pairs formed, 0 to 1",
    "coverage": "share of the native that is matched",
    "clashscore": "overlaps for each 1,000 atoms",
    "bond_rmsd": "Å from ideal",
    "angle_rmsd": "degrees from ideal",
}


def score(
    model: Annotated[Path, typer.Argument(help="A PDB or mmCIF file, or a folder of them.")],
    native: Annotated[
        Path | None, typer.Argument(help="The known structure. Without it, geometry alone.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    as_tsv: Annotated[bool, typer.Option("--tsv", help="Print tab-separated values.")] = False,
    metrics: Annotated[str, typer.Option(help="Only these, such as tm,rmsd,lddt.")] = "",
    chains: Annotated[str, typer.Option(help="Only these chains of the native, such as A,B.")] = "",
    per_residue: Annotated[
        bool, typer.Option("--per-residue", help="Print each residue's error instead.")
    ] = False,
    ensembles: Annotated[
        bool,
        typer.Option(
            "--ensembles", help="Score every state of a model against the native's closest state."
        ),
    ] = False,
) -> None:
    """Score models against a native: TM-score, RMSD, lDDT, INF, MCQ, clashes and more."""
    if as_json and as_tsv:
        raise InputError("--json and --tsv are two formats; give one")
    if per_residue and metrics:
        raise InputError("--per-residue has columns of its own; leave out --metrics")
    if native is None and (per_residue or chains):
        raise InputError("--per-residue and --chains need a native; give one after the model")
    if native is not None and native.is_dir():
        raise InputError(f"{native}: is a folder; give the models first, then one native file")

    from drfold_lib.metrics.batch import Request, read_natives, score_file, score_folder
    from drfold_lib.metrics.scores import METRICS, MODEL_METRICS, known_metrics

    request = Request(
        metrics=known_metrics(_words(metrics.lower())) or (METRICS if native else MODEL_METRICS),
        natives=read_natives(native, _words(chains), ensembles) if native else (),
        ensembles=ensembles,
        per_residue=per_residue,
    )
    rows = list(score_folder(model, request)) if model.is_dir() else score_file(model, request)
    keys = dict.fromkeys(key for row in rows for key in row)
    columns = sorted(keys, key=lambda key: (key == "error", key == "note"))
    rows = [dict.fromkeys(columns) | row for row in rows]
    single = not (model.is_dir() or per_residue or ensembles)
    if as_json:
        typer.echo(json.dumps(rows[0] if single else rows, indent=2, allow_nan=False))
    elif as_tsv:
        csv.writer(sys.stdout, "excel-tab", lineterminator="\n").writerows(_cells(rows, digits=4))
    else:
        _print_table(rows, single)
    errors = [row["error"] for row in rows if row.get("error")]
    for error in errors:
        typer.echo(f"error: {error}", err=True)
    if errors:
        raise typer.Exit(1)


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _cells(rows: list[_Row], digits: int) -> list[list[str]]:
    """The header, then each row as text."""

    def text(value: object) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, float):
            return f"{value:.{digits}f}"
        return "" if value is None else str(value)

    return [list(rows[0]), *([text(value) for value in row.values()] for row in rows)]


def _print_table(rows: list[_Row], upright: bool) -> None:
    """Aligned columns that are never cut or wrapped; `upright` gives a line for each key."""
    hidden = ("error", "note") if upright else ("error",)
    lines = _cells([{k: v for k, v in row.items() if k not in hidden} for row in rows], digits=3)
    if upright:
        lines = [[key, value, _HINTS.get(key, "")] for key, value in zip(*lines, strict=True)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        typer.echo("  ".join(map(str.ljust, line, widths)).rstrip())
    if upright and "note" in rows[0]:
        typer.echo(f"note: {rows[0]['note']}")
