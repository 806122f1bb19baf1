"""What the rebuild and the minimisation do to a model, and how long they take.

python benchmarks/refinement.py SOURCE DATA [--sample N] [--arena PROGRAM]

SOURCE is `folded` (our own coarse models of `later` chains), `knots` (the same for chains with a
pseudoknot, given their true pairs), `natives` (the beads of those chains, with noise), `long` (the
same for pieces of an rRNA) or `peers` (other predictors' models of `dev72`).
"""

import argparse
import dataclasses
import itertools
import os
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int

from drfold_lib.atoms.minimise import minimise
from drfold_lib.atoms.rebuild import rebuild
from drfold_lib.errors import InputError
from drfold_lib.metrics.pseudoknots import crossing_pairs
from drfold_lib.metrics.scores import MODEL_METRICS, score
from drfold_lib.metrics.tm import tm_score
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.model import Structure
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure

METRICS = ("tm", "lddt", "inf_wc", "inf_stack", *MODEL_METRICS)
#: Added to each coordinate of each bead, in Å.
NOISE = 0.7
LONG_LENGTHS = (250, 500, 1000, 2000)

Partners = Int[np.ndarray, " res"]


class Case(NamedTuple):
    #: The row of the table.
    group: str
    name: str
    model: Structure
    native: Structure
    partners: Partners | None = None


def later_chains(data: Path, scratch: Path, query: str) -> Iterator[tuple[str, Structure]]:
    """Single chains, in a fixed random order, without the residues that lack a bead."""
    with tarfile.open(data / "structures" / "later.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    units = pd.read_csv(data / "structures" / "index.tsv", sep="\t", keep_default_na=False)
    units = units[(units.split == "later") & ~units.sequence.str.contains("&|N")].query(query)
    for unit in units.sample(frac=1, random_state=0).itertuples():
        entry = read_structure(next(scratch.rglob(f"{unit.pdb_id}.cif")))
        kept = (entry.chain_names == unit.chains) & np.isfinite(entry.beads).all((1, 2))
        yield str(unit.pdb_id), entry.select(np.flatnonzero(kept))


def short_chains(data: Path, scratch: Path) -> Iterator[tuple[str, Structure]]:
    return later_chains(data, scratch, "atoms == 'all' and 30 <= length <= 200")


def folded(data: Path, scratch: Path, knots: bool) -> Iterator[Case]:
    from drfold_lib.features.inputs import target_inputs
    from drfold_lib.features.secondary import predict_pairs
    from drfold_lib.folding.fold import fold
    from drfold_lib.folding.knowledge import Knowledge
    from drfold_lib.folding.settings import FoldSettings
    from drfold_lib.networks.inference import predict
    from drfold_lib.networks.predictions import shipped_weights

    for name, native in short_chains(data, scratch):
        chains, known = native.chains, canonical_partners(native) if knots else None
        if known is not None and not crossing_pairs(known):
            continue
        inputs = target_inputs(chains, predict_pairs(chains, known), known)
        frames = [predict(weights, [inputs])[0].frames for weights in shipped_weights("2020")]
        geometries = [predict(weights, [inputs])[0].geometry for weights in shipped_weights("2020")]
        (best,) = fold(chains, frames, geometries, FoldSettings(), 1, 0, Knowledge(known))
        yield Case("all", name, Structure.from_beads(chains, best.beads), native, best.partners)


def blurred(native: Structure) -> Structure:
    beads = Frames.from_beads(np.random.default_rng(0).normal(native.beads, NOISE)).beads
    coordinates = Structure.from_beads(native.chains, beads).coordinates
    return dataclasses.replace(native, coordinates=coordinates)


def natives(data: Path, scratch: Path) -> Iterator[Case]:
    for name, native in short_chains(data, scratch):
        yield Case("all", name, blurred(native), native)


def long(data: Path, scratch: Path) -> Iterator[Case]:
    name, whole = next(later_chains(data, scratch, f"length > {1.1 * max(LONG_LENGTHS)}"))
    for length in LONG_LENGTHS:
        native = whole.select(np.arange(length))
        yield Case(f"{length:4} nt", name, blurred(native), native)


def peers(data: Path, scratch: Path) -> Iterator[Case]:
    with tarfile.open(data / "dev72" / "peer_models.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    paths = sorted(scratch.rglob("*.pdb"))
    for index in np.random.default_rng(0).permutation(len(paths)):
        path = paths[index]
        native = read_structure(data / "dev72" / "natives" / f"{path.parent.name}.pdb.gz")
        yield Case(path.stem, path.parent.name, read_structure(path), native)


SOURCES: dict[str, Callable[[Path, Path], Iterator[Case]]] = {
    "folded": partial(folded, knots=False),
    "knots": partial(folded, knots=True),
    "natives": natives,
    "long": long,
    "peers": peers,
}


def measure(model: Structure, case: Case) -> dict[str, float | None]:
    row = score(model, case.native, METRICS)
    if np.isnan(case.model.atom("C3'")).all():
        # Beads have no C3', so C4' stands in for it at every stage.
        row["tm"] = tm_score(model.atom("C4'"), case.native.atom("C4'"), len(model))
    if case.partners is not None:
        formed = canonical_partners(model) == case.partners
        asked = np.flatnonzero(case.partners > np.arange(len(model)))
        knotted = [first for first, _ in crossing_pairs(case.partners)]
        row |= {"pairs": len(asked), "formed": formed[asked].sum()}
        row |= {"knotted": len(knotted), "knotted_formed": formed[knotted].sum()}
    return row


def run_arena(program: Path, model: Structure, scratch: Path) -> tuple[Structure, float]:
    """Arena's default rebuild, and its CPU seconds."""
    given, built = scratch / "beads.pdb", scratch / "arena.pdb"
    write_structure(model, given)
    start = os.times()
    subprocess.run([program.resolve(), given, built], check=True, capture_output=True)
    return read_structure(built), sum(os.times()[2:4]) - sum(start[2:4])


def stages(case: Case, arena: Path | None, scratch: Path) -> Iterator[tuple[str, Structure, float]]:
    """Each stage's name, model and CPU seconds."""
    model = case.model
    yield "given", model, 0.0
    if arena:
        yield "Arena", *run_arena(arena, model, scratch)
    for stage in (rebuild, minimise):
        start = time.process_time()
        try:
            model = stage(model, case.partners)
        except InputError as error:
            print(f"{case.name} ({case.group}): {error}")
        yield stage.__name__, model, time.process_time() - start


def report(cases: list[Case], arena: Path | None, scratch: Path) -> pd.DataFrame:
    """Means for each stage. `tm_moved` is the absolute change from the given model."""
    # Compiled code and the force field load here, outside the timings.
    minimise(cases[0].model.select(np.arange(8)))
    table = pd.DataFrame(
        {"case": index, "group": case.group, "stage": stage, "nt": len(model), "seconds": seconds}
        | measure(model, case)
        for index, case in enumerate(cases)
        for stage, model, seconds in stages(case, arena, scratch)
    )
    table["tm_moved"] = (table.tm - table.groupby("case").tm.transform("first")).abs()
    if table.group.nunique() > 1:
        table = pd.concat([table, table.assign(group="all")])
    table = table.drop(columns="case").set_index(["group", "stage"]).astype(float)
    groups = table.groupby(level=[0, 1], sort=False)
    return groups.mean().assign(models=groups.size())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", choices=SOURCES)
    parser.add_argument("data", type=Path, help="the folder that holds structures/ and dev72/")
    parser.add_argument("--sample", type=int, help="only this many, drawn with a fixed seed")
    parser.add_argument("--arena", type=Path, help="an Arena program to run beside the rebuild")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        cases = itertools.islice(SOURCES[options.source](options.data, Path(name)), options.sample)
        print(report(list(cases), options.arena, Path(name)).round(3).to_string())


if __name__ == "__main__":
    main()
