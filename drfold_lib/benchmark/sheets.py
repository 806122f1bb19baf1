"""The target sheet of each run: the user's, without the natives, and with what the run adds."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from drfold_lib.benchmark.cases import Case
from drfold_lib.benchmark.methods import Method
from drfold_lib.benchmark.native_labels import native_partners, true_contacts
from drfold_lib.benchmark.our_runs import (
    NATIVE_SECONDARY,
    WITH_ALIGNMENTS,
    WITH_CONTACTS,
    WITH_PEERS,
)
from drfold_lib.files import atomic_path
from drfold_lib.hashes import digest
from drfold_lib.metrics.contacts import CONTACT_DISTANCE
from drfold_lib.structure.dot_bracket import dot_bracket
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR
from drfold_lib.targets.target import Restraint, Target

_COLUMNS = ("id", "sequence", "structure", "shape", "msa", "restraints", "models")
_RESTRAINT_COLUMNS = ("residue1", "residue2", "min", "max", "atom1", "atom2", "weight")


@dataclass(frozen=True)
class Sheets:
    cases: list[Case]
    #: By target id.
    alignments: dict[str, Path]
    others: list[Method]
    seed: int

    def write(self, run: str, folder: Path) -> Path:
        """A target to which the run adds nothing has the full method's row, and so its results."""
        rows = [_row(self._with_knowledge(run, case), folder) for case in self.cases]
        return _write(folder / "targets.tsv", [_COLUMNS, *rows])

    def _with_knowledge(self, run: str, case: Case) -> Target:
        target = case.target
        if run == NATIVE_SECONDARY:
            return replace(target, known=tuple(native_partners(case.match).tolist()))
        if run == WITH_ALIGNMENTS:
            return replace(target, msa=self.alignments.get(target.id, target.msa))
        if run == WITH_CONTACTS:
            drawn = true_contacts(case.match, int(digest(str(self.seed), *target.chains), 16))
            contacts = (Restraint(i, j, 0.0, CONTACT_DISTANCE) for i, j in drawn.tolist())
            return replace(target, restraints=(*target.restraints, *contacts))
        if run == WITH_PEERS:
            predictions = (other.predictions.get(target.id) for other in self.others)
            models = (
                prediction.models[0]
                for prediction in predictions
                if prediction and prediction.models
            )
            return replace(target, models=(*target.models, *models))
        return target


def _row(target: Target, folder: Path) -> tuple[str, ...]:
    """The cells that give `target` back. Its restraints go to a table in `folder`."""
    restraints = target.distances
    if target.restraints:
        rows = ((each.first + 1, each.second + 1, *each[2:7]) for each in target.restraints)
        table = folder / "restraints" / f"{target.folder}.tsv"
        restraints += (_write(table, [_RESTRAINT_COLUMNS, *rows]),)
    return (
        target.folder,
        CHAIN_SEPARATOR.join(target.chains),
        dot_bracket(target.known or ()),
        ",".join("NA" if value is None else repr(value) for value in target.reactivities),
        str(target.msa or ""),
        ";".join(map(str, restraints)),
        ";".join(map(str, target.models)),
    )


def _write(path: Path, rows: Iterable[Sequence[object]]) -> Path:
    """For the workflow to read, so numbers keep every digit and no cell is guarded."""
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, "excel-tab", lineterminator="\n").writerows(rows)
    return path
