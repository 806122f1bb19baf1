"""Contact networks against other methods, on chains that come with their labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from drfold_lib.benchmark.contact_maps import map_scores
from drfold_lib.benchmark.labelled_chains import (
    CHAINS_FILE,
    VALIDATION,
    LabelledChain,
    read_labelled_chains,
)
from drfold_lib.errors import InputError
from drfold_lib.features.alignments.features import AlignmentFeatures
from drfold_lib.features.inputs import target_inputs
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.files import atomic_path
from drfold_lib.metrics.contacts import Map, best_threshold, classify
from drfold_lib.networks.contact_weights import CONTACT_THRESHOLD
from drfold_lib.networks.contacts import predict_contacts
from drfold_lib.pipeline.configuration import load_settings
from drfold_lib.pipeline.results.tables import table_text

TABLE = "contact_sets.tsv"
SINGLE, WITH_ALIGNMENT = "ours_single", "ours_alignment"
#: Such chains come with their profiles but not their alignments, so depth stands in for Neff.
_DEPTHS = {"1-9 rows": (1, 10), "10-99 rows": (10, 100), "100-999 rows": (100, 1000)}
_DEPTHS |= {"1000+ rows": (1000, 2**63)}


def run_contact_sets(folder: Path, output: Path, config: Path | None = None) -> pd.DataFrame:
    """Score the networks that the settings name, and write the table as `TABLE` in `output`."""
    settings = load_settings(config, {"targets": folder / CHAINS_FILE, "output": output})
    if not settings.contacts_weights:
        raise InputError("contacts_weights is empty; name a contact network, or drop the setting")
    table = score_contact_sets(folder, settings.contacts_weights)
    with atomic_path(output / TABLE) as scratch:
        scratch.write_text(table_text([table.columns, *table.itertuples(index=False)]), "utf-8")
    return table.round(3)


def score_contact_sets(folder: Path, weights: Sequence[Path]) -> pd.DataFrame:
    """A row for each group of chains and each method that has a map of all of them.

    Scores are at the default threshold, but for `best_f1`, at the group's `best_threshold`.
    """
    chains = read_labelled_chains(folder)
    maps = {chain.id: _ours(chain, weights) | chain.others for chain in chains}
    rows = []
    for group, members in _groups(chains):
        labels = [chain.labels for chain in members]
        for method in maps[members[0].id]:
            if all(method in maps[chain.id] for chain in members):
                own = [maps[chain.id][method] for chain in members]
                best = best_threshold(own, labels)
                rows.append(
                    {"group": group, "method": method, "chains": len(members)}
                    | {"best_f1": classify(own, labels, best).f1, "best_threshold": best}
                    | {"threshold": CONTACT_THRESHOLD}
                    | map_scores(own, labels)
                )
    return pd.DataFrame(rows)


def _ours(chain: LabelledChain, weights: Sequence[Path]) -> dict[str, Map]:
    def predict(alignment: AlignmentFeatures | None) -> Map:
        predicted = predict_pairs(chain.chains, alignment=alignment)
        inputs = target_inputs(chain.chains, predicted, alignment=alignment)
        return np.mean([predict_contacts(path, [inputs])[0] for path in weights], axis=0)

    maps = {SINGLE: predict(None)}
    if chain.alignment is not None:
        informative = chain.alignment.informative
        maps[WITH_ALIGNMENT] = predict(chain.alignment) if informative else maps[SINGLE]
    return maps


def _groups(chains: list[LabelledChain]) -> Iterator[tuple[str, list[LabelledChain]]]:
    tested = [chain for chain in chains if chain.split != VALIDATION]
    splits = dict.fromkeys(chain.split for chain in chains)
    groups = {split: [chain for chain in chains if chain.split == split] for split in splits}
    groups["RNA-Puzzles"] = [chain for chain in tested if chain.puzzle]
    for name, (low, high) in _DEPTHS.items():
        groups[name] = [c for c in tested if c.alignment and low <= c.alignment.depth < high]
    return ((name, members) for name, members in groups.items() if members)
