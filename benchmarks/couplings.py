"""Our DCA against PLMC's: python benchmarks/couplings.py DATA PLMC [COUNT]

DATA is the data folder of docs/benchmarks.md, and PLMC the program. The alignments are the COUNT
smallest deep ones, of 100 rows or more, whose query is a chain with contact labels. PLMC has
RNAcmap's options. Times are CPU seconds on one thread, from the file to the scores.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from drfold_lib.features.alignments.features import alignment_features
from drfold_lib.features.alignments.reading import a3m_text, parse_alignment, read_alignment
from drfold_lib.metrics.contacts import NON_LOCAL, top_precision

PLMC_OPTIONS = ["-a", "-ACGU", "-le", "20", "-lh", "0.01", "-m", "50"]
MIN_ROWS = 100


def compare(path: Path, query: str, labels: np.ndarray, plmc: Path) -> dict[str, float]:
    start = time.process_time()
    features = alignment_features(read_alignment(path, (query,)))
    ours_time, start = time.process_time() - start, sum(os.times()[2:4])
    scores = path.with_suffix(".dca")
    subprocess.run([plmc, "-c", scores, *PLMC_OPTIONS, path], check=True, capture_output=True)
    plmc_time = sum(os.times()[2:4]) - start
    upper, theirs = np.triu_indices(len(query), 1), np.zeros(labels.shape)
    theirs[upper] = np.loadtxt(scores, usecols=5)
    return {
        "length": len(query),
        "rows": features.depth,
        "neff": float(features.neff),
        "ours_top_L": top_precision(features.couplings, labels, len(query), NON_LOCAL),
        "plmc_top_L": top_precision(theirs, labels, len(query), NON_LOCAL),
        "correlation": np.corrcoef(features.couplings[upper], theirs[upper])[0, 1],
        "ours_s": ours_time,
        "plmc_s": plmc_time,
    }


def main(data: Path, plmc: Path, count: int = typer.Argument(8)) -> None:
    chains = pd.read_csv(data / "contacts/chains.tsv", sep="\t").query("has_label")
    ids = dict(zip(chains["sequence"], chains["id"], strict=True))
    labels, found, rows = np.load(data / "contacts/contact_labels.npz"), [], {}
    with tarfile.open(data / "alignments/coconet.tar.xz") as archive:
        for member in archive:
            if member.name.endswith(".faclean"):
                lines = archive.extractfile(member).read().decode().splitlines()
                if lines[1] in ids and len(lines) >= 2 * MIN_ROWS:
                    found.append((len(lines) * len(lines[1]) ** 2, Path(member.name).stem, lines))
    with tempfile.TemporaryDirectory() as scratch:
        for _, name, lines in sorted(found)[:count]:
            path, query = Path(scratch, "alignment.fa"), lines[1]
            path.write_text(a3m_text(parse_alignment(lines, query)))
            rows[name] = compare(path, query, labels[ids[query]], plmc)
    table = pd.DataFrame.from_dict(rows, orient="index", dtype=float)
    table.loc["mean"] = table.mean()
    table["speed_up"] = table["plmc_s"] / table["ours_s"]
    print(table.round(3).to_string())


if __name__ == "__main__":
    typer.run(main)
