"""Write a target sheet, with natives, of the validation set's units of one or two chains.

It takes the all-atom units of 20 to 600 nt in which no chain has a break, since the sequence of a
gap is not known.

Usage: python benchmarks/validation_sheet.py DATA OUT [--chains 2] [--one-a-cluster]
"""

import argparse
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from drfold_lib.pipeline.results.tables import table_text
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure
from drfold_lib.training.clusters import cluster_sequences


def validation_units(data: Path, chains: int) -> Iterator[tuple[str, Structure]]:
    units = pd.read_csv(data / "structures" / "index.tsv", sep="\t", dtype=str, na_filter=False)
    units = units.query("split == 'later' and atoms == 'all'")
    units = units[units["length"].astype(int).between(20, 600)]
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(data / "structures" / "later.tar.xz") as archive:
            archive.extractall(scratch, filter="data")
        files = {path.stem: path for path in Path(scratch).rglob("*.cif")}
        for unit in units[units["chains"].str.count(",") == chains - 1].itertuples():
            entry, names = read_structure(files[unit.pdb_id]), unit.chains.split(",")
            native = entry.select(np.flatnonzero(np.isin(entry.chain_names, names)))
            yield "_".join([unit.pdb_id, *names]), native


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--chains", type=int, default=1)
    parser.add_argument("--one-a-cluster", action="store_true", help="keep each cluster's first")
    options = parser.parse_args()
    units = dict(validation_units(options.data, options.chains))
    whole = {name: unit for name, unit in units.items() if (~unit.linked).sum() < options.chains}
    clusters = cluster_sequences([unit.sequence for unit in whole.values()])
    rows, seen = [("id", "sequence", "native", "cluster")], set()
    for (name, unit), cluster in zip(whole.items(), clusters, strict=True):
        if not (options.one_a_cluster and cluster in seen):
            seen.add(cluster)
            native = f"natives/{name}.cif"
            write_structure(unit, options.out / native)
            rows.append((name, CHAIN_SEPARATOR.join(unit.chains), native, str(cluster)))
    (options.out / "targets.tsv").write_text(table_text(rows))
    print(f"{len(units)} units, {len(whole)} with no break, in {len(seen)} clusters")
    print(f"{len(rows) - 1} targets in {options.out / 'targets.tsv'}")


if __name__ == "__main__":
    main()
