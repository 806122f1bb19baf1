"""How well natives come back from their beads, and how many peers' models become sound.

python benchmarks/refinement.py natives DATA [--every N]
python benchmarks/refinement.py peers DATA [--every N]
"""

import argparse
import dataclasses
import tarfile
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from drfold_lib.atoms.minimise import minimise
from drfold_lib.atoms.rebuild import rebuild
from drfold_lib.errors import InputError
from drfold_lib.metrics.scores import MODEL_METRICS, score
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.model import Structure
from drfold_lib.structure.reading import read_structure

METRICS = ("tm", "rmsd_c3", "lddt", "inf_wc", "inf_stack", *MODEL_METRICS)
#: Added to each coordinate of each bead, in Å.
NOISES = (0.0, 0.5, 1.0)

#: The row of the table, the model to refine and its native.
Case = tuple[str, Structure, Structure]


def natives(data: Path, scratch: Path, every: int) -> Iterator[Case]:
    with tarfile.open(data / "structures" / "later.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    units = pd.read_csv(data / "structures" / "index.tsv", sep="\t", keep_default_na=False)
    units = units.query("split == 'later' and atoms == 'all' and 20 <= length <= 200")
    random = np.random.default_rng(0)
    for _, unit in units[~units.sequence.str.contains("&")][::every].iterrows():
        entry = read_structure(next(scratch.rglob(f"{unit.pdb_id}.cif")))
        kept = (entry.chain_names == unit.chains) & np.isfinite(entry.beads).all((1, 2))
        native = entry.select(np.flatnonzero(kept))
        for noise in NOISES:
            beads = Frames.from_beads(random.normal(native.beads, noise)).beads
            coordinates = Structure.from_beads(native.chains, beads).coordinates
            yield f"noise {noise}", dataclasses.replace(native, coordinates=coordinates), native


def peers(data: Path, scratch: Path, every: int) -> Iterator[Case]:
    with tarfile.open(data / "dev72" / "peer_models.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    for path in sorted(scratch.rglob("*.pdb"))[::every]:
        native = next((data / "dev72" / "natives").glob(f"{path.parent.name}.*"))
        yield "peers", read_structure(path), read_structure(native)


def report(cases: Iterator[Case]) -> pd.DataFrame:
    """Means for each stage. `tm_moved` is the absolute change from the stage before."""
    rows, seconds = [], defaultdict(list)
    for name, model, native in cases:
        scores = score(model, native, METRICS)
        if name == "peers":
            rows.append({"case": name, "stage": "given", **scores})
        for stage in (rebuild, minimise):
            start, before = time.process_time(), scores["tm"]
            try:
                model = stage(model)
            except InputError as error:
                print(f"{name}: {error}")
            seconds[stage.__name__].append((time.process_time() - start) / len(model))
            scores = score(model, native, METRICS)
            moved = abs(scores["tm"] - before) if before and scores["tm"] else None
            rows.append({"case": name, "stage": stage.__name__, **scores, "tm_moved": moved})
    for label, times in seconds.items():
        print(f"{label}: median {1000 * np.median(times):.2f} CPU ms a nucleotide")
    groups = pd.DataFrame(rows).set_index(["case", "stage"]).astype(float).groupby(level=[0, 1])
    return groups.mean().assign(models=groups.size())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=["natives", "peers"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one structure in this many")
    options = parser.parse_args()
    source = natives if options.source == "natives" else peers
    with tempfile.TemporaryDirectory() as scratch:
        print(report(source(options.data, Path(scratch), options.every)).round(3).to_string())


if __name__ == "__main__":
    main()
