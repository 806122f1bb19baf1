"""The finished targets of a result folder, from its published files alone."""

import csv
from pathlib import Path
from typing import NamedTuple

from drfold_lib.errors import InputError
from drfold_lib.pipeline.results.folder import ResultFolder


class Finished(NamedTuple):
    #: As in the summary, where one that looks like a formula has a leading quote.
    id: str
    #: Its folder's name, which is safe in any path or record.
    name: str
    #: The PDB file of each model, best first, and the templates that shaped it.
    models: list[Path]
    templates: list[list[str]]


def finished_targets(root: Path) -> tuple[list[Finished], list[str]]:
    """The targets that are `ok`, and the ids of the others."""
    results = ResultFolder(root)
    if not results.summary.is_file():
        raise InputError(f"{root} has no summary.tsv; give the output of a `drfold predict` run")
    finished, failed = [], []
    for row in _rows(results.summary, "id", "status", "folder"):
        folder = results.predictions / Path(row["folder"]).name
        if row["status"] == "ok" and (folder / "models.tsv").is_file():
            ranked = _rows(folder / "models.tsv", "templates")
            paths = [folder / f"model_{rank}.pdb" for rank in range(1, len(ranked) + 1)]
            templates = [each["templates"].split(",") for each in ranked]
            finished.append(Finished(row["id"], folder.name, paths, templates))
        else:
            failed.append(row["id"])
    if not finished:
        raise InputError(f"no target in {root} has models; see its summary.tsv")
    return finished, failed


def _rows(path: Path, *columns: str) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        reader = csv.DictReader(file, delimiter="\t", restval="")
        rows = list(reader)
    if not rows or not rows[0].keys() >= set(columns):
        raise InputError(f"{path} is not as drfold wrote it; run `drfold predict` again")
    return rows
