"""What a known part, or the known non-canonical pairs, do for a model.

    python benchmarks/known_structure.py SHEET

The sheet is that of validation_sheet.py. Its first 20 chains of 30 to 100 nt that have
non-canonical pairs are predicted from the sequence, with the native's first half as `template`, and
with the native's non-canonical pairs in their classes.
"""

import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

import drfold_lib
from drfold_lib.metrics.interactions import interactions
from drfold_lib.metrics.scores import score
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure

QUICK = {"models": 1, "contacts_weights": [], "weights": "2020", "library": None}


def measured(sheet: Path, part_file: Path) -> Iterator[dict[str, float]]:
    for name in pd.read_csv(sheet, sep="\t")["native"]:
        native = read_structure(sheet.parent / name)
        rows = [
            {
                "residue1": each.first + 1,
                "residue2": each.second + 1,
                "pair": "tc"[each.cis] + each.first_side + each.second_side,
            }
            for each in sorted(interactions(native))
            if each.kind == "nwc"
        ]
        if not (rows and 30 <= len(native) <= 100):
            continue
        half = np.arange(len(native) // 2)
        write_structure(native.select(half), part_file)
        alone, built, paired = (
            drfold_lib.predict(native.sequence, **given, **QUICK).best
            for given in ({}, {"template": part_file}, {"restraints": rows})
        )
        found = {"pairs": len(rows), "met": paired.met.sum()}
        found["part_rmsd"] = score(built.structure.select(half), native.select(half), ["rmsd"])[
            "rmsd"
        ]
        for label, model in {"alone": alone, "template": built, "pairs": paired}.items():
            scores = score(model.structure, native, ["tm", "lddt"])
            found |= {f"{metric}_{label}": scores[metric] for metric in ("tm", "lddt")}
        yield found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame(islice(measured(Path(sys.argv[1]), Path(folder, "part.cif")), 20))
    print(table.agg(["mean", "max", "sum"]).round(3).T)
    print("lDDT rises with the pairs in", (table["lddt_pairs"] > table["lddt_alone"]).sum())
