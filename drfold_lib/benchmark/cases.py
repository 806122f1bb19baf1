"""The targets of a benchmark, each with its native and its labels."""

from dataclasses import dataclass
from pathlib import Path

from drfold_lib.benchmark.files import alignments_by_stem, path_of, stem, structures_by_stem
from drfold_lib.benchmark.native_labels import match_target
from drfold_lib.benchmark.tables import read_table
from drfold_lib.errors import InputError
from drfold_lib.metrics.limits import MAX_RESIDUES
from drfold_lib.metrics.matching import Match
from drfold_lib.structure.ids import leading_id
from drfold_lib.structure.reading import read_structure
from drfold_lib.targets.reading import read_targets, target_lines
from drfold_lib.targets.sheets import SHEET
from drfold_lib.targets.target import Target
from drfold_lib.training.clusters import cluster_sequences

_LABELS = ("cluster", "pdb_id", "sequence_in_train")
_YES, _NO = ("true", "yes", "1"), ("false", "no", "0", "")


@dataclass(frozen=True)
class Case:
    target: Target
    native: Path
    #: The native's residues among the target's.
    match: Match
    cluster: str
    #: The names that its native may have among other structures, in lower case.
    entries: frozenset[str]
    #: What the labels say; None if they do not.
    sequence_in_training: bool | None


def read_cases(
    path: Path, natives: Path | None, labels: Path | None, longest: int | None = None
) -> list[Case]:
    """Every target. One that no method could be scored on is refused before any work is done."""
    targets = read_targets(path, MAX_RESIDUES)
    for target in targets:
        if target.problem:
            raise InputError(f"target {target.id!r}: {target.problem}")
    targets = [target for target in targets if target.length <= (longest or MAX_RESIDUES)]
    if not targets:
        raise InputError(f"{path}: every target has more than {longest} nt; raise --longest")
    files = structures_by_stem(natives) if natives else {}
    rows = _read_labels(path, targets) if SHEET.find_header(target_lines(path)) else {}
    for name, row in (_read_labels(labels, targets, needed=True) if labels else {}).items():
        rows[name] = rows.get(name, {}) | row
    labelled = [rows.get(target.id, {}) for target in targets]
    return [
        _case(target, target.native or path_of(target, files), cluster, row)
        for target, cluster, row in zip(
            targets, _clusters(targets, labelled), labelled, strict=True
        )
    ]


def find_alignments(folder: Path, cases: list[Case]) -> dict[str, Path]:
    """By id, for the targets that have one."""
    files = alignments_by_stem(folder)
    found = {case.target.id: path for case in cases if (path := path_of(case.target, files))}
    if not found:
        raise InputError(f"{folder}: holds no target's alignment; name them ID.a3m or ID.sto")
    return found


def _case(target: Target, native: Path | None, cluster: str, row: dict[str, str]) -> Case:
    if native is None:
        raise InputError(
            f"target {target.id!r} has no native; fill the sheet's native column, or give"
            f" --natives a folder that holds {target.folder}.pdb or .cif"
        )
    names = [name.lower() for name in (row.get("pdb_id", ""), target.id, stem(native)) if name]
    entries = frozenset([*names, *filter(None, map(leading_id, names))])
    seen = row["sequence_in_train"].lower() in _YES if "sequence_in_train" in row else None
    return Case(target, native, _match(target, native), cluster, entries, seen)


def _match(target: Target, path: Path) -> Match:
    native = read_structure(path)
    try:
        return match_target(target.chains, native)
    except InputError as error:
        raise InputError(f"{path} does not fit target {target.id!r}: {error}") from None


def _read_labels(
    path: Path, targets: list[Target], needed: bool = False
) -> dict[str, dict[str, str]]:
    rows: dict[str, dict[str, str]] = {}
    for place, cells in read_table(path, optional=_LABELS):
        row = {name: cells[name] for name in _LABELS if name in cells}
        if needed and not row:
            raise InputError(f"{path}: has no labels; add any of the columns {', '.join(_LABELS)}")
        if rows.setdefault(cells["id"], row) != row:
            raise InputError(f"{place}: {cells['id']!r} has other labels above; keep one row")
        if row.get("sequence_in_train", "").lower() not in _YES + _NO:
            raise InputError(f"{place}: sequence_in_train is neither true nor false; write one")
    if needed and (absent := [target.id for target in targets if target.id not in rows]):
        raise InputError(f"{path}: has no row for target {absent[0]!r}; add one")
    return rows


def _clusters(targets: list[Target], rows: list[dict[str, str]]) -> list[str]:
    given = [row.get("cluster", "") for row in rows]
    if all(given):
        return given
    if any(given):
        unlabelled = targets[given.index("")].id
        raise InputError(
            f"target {unlabelled!r} has no cluster; give one to every target or to none"
        )
    labels = cluster_sequences(["".join(target.chains) for target in targets])
    return [str(label + 1) for label in labels]
