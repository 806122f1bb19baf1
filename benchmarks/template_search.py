"""Score threading alone: python benchmarks/template_search.py LIB FOLDER

Every single-chain, all-atom unit of 20-600 nt in FOLDER is a target. Its hits' C4' atoms are
copied and scored against its own.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

from drfold_lib.features.secondary import predict_pairs
from drfold_lib.features.templates.library import Library
from drfold_lib.features.templates.search import search
from drfold_lib.metrics.tm import tm_score
from drfold_lib.structure.frames import C4
from drfold_lib.structure.nucleotides import decode, split_chains
from drfold_lib.structure.reading import read_structure, structure_files
from drfold_lib.structure.units import split_structure, trace
from drfold_lib.training.clusters import cluster_sequences


def main(library: Path, folder: Path) -> None:
    templates, rows = Library.open(library), []
    for path in structure_files(folder):
        for unit in split_structure(read_structure(path)):
            if len(unit.chains) > 1 or not 20 <= len(unit) <= 600:
                continue
            if np.isnan(unit.atom("C1'")).all():
                continue
            target = trace(unit)
            chains = split_chains(decode(target.letters), target.chain)
            hits = search(templates, chains, predict_pairs(chains))
            scores = [tm_score(hit.beads[:, C4], target.beads[:, C4], len(unit)) for hit in hits]
            rows.append((unit.sequence, hits[0].score, scores[0], max(scores[:5])))
    table = pd.DataFrame(rows, columns=["sequence", "estimate", "first", "best of five"])
    clusters = table.groupby(cluster_sequences(list(table.pop("sequence")))).mean()
    print(f"{len(table)} targets in {len(clusters)} clusters")
    print(clusters.mean().round(3).to_string())
    print(f"Spearman {clusters['estimate'].corr(clusters['first'], method='spearman'):.2f}")


if __name__ == "__main__":
    typer.run(main)
