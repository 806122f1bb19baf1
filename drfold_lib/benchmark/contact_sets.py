"""Contact networks against other methods, on chains that come with their labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from drfold_lib.benchmark.base_pair_f1 import f1_by_kind
from drfold_lib.benchmark.contact_maps import map_scores
from drfold_lib.benchmark.curves import average_precision, precision_recall
from drfold_lib.benchmark.families import assign_families
from drfold_lib.benchmark.labelled_chains import (
    VALIDATION,
    LabelledChain,
    read_labelled_chains,
    training_sequences,
)
from drfold_lib.benchmark.tables import tsv_bytes
from drfold_lib.errors import InputError
from drfold_lib.features.alignments.features import AlignmentFeatures
from drfold_lib.features.inputs import target_inputs
from drfold_lib.features.pair_channels import CHANNELS
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.files import atomic_path
from drfold_lib.metrics.contacts import Map, best_threshold, classify
from drfold_lib.networks.contact_weights import CONTACT_THRESHOLD
from drfold_lib.networks.contacts import predict_contacts
from drfold_lib.report.benchmark_figures import precision_recall_curves

TABLE, CURVES = "contact_sets.tsv", "precision_recall"
SINGLE, WITH_ALIGNMENT = "ours_single", "ours_alignment"
#: Two of the networks' inputs, as methods of their own.
PAIRING, COUPLINGS = "ViennaRNA", "PLMC"
ALL_TESTS, UNSEEN = "all test sets", "unseen families"
#: The splits of crystal structures, from which SPOT-RNA-2D takes its set of unseen families.
_UNSEEN_FROM = ("TS1", "TS2")
#: Such chains come with their profiles but not their alignments, so depth stands in for Neff.
_DEPTHS = {"1-9 rows": (1, 10), "10-99 rows": (10, 100), "100-999 rows": (100, 1000)}
_DEPTHS |= {"1000+ rows": (1000, 2**63)}


def run_contact_sets(
    folder: Path, output: Path, weights: Sequence[Path], families: Path | None = None
) -> pd.DataFrame:
    """Score the networks, and write `TABLE` and the `CURVES` in `output`. Returns the table."""
    if not weights:
        raise InputError("contacts_weights is empty; name a contact network, or drop the setting")
    chains = read_labelled_chains(folder)
    groups = _groups(chains, _unseen(chains, folder, families) if families else [])
    maps = {chain.id: _ours(chain, weights) | chain.others for chain in chains}
    table = pd.DataFrame(
        {"group": group, "method": method} | _scores(own, members)
        for group, members in groups.items()
        for method, own in _by_method(members, maps).items()
    )
    files = {TABLE: tsv_bytes(table)}
    if tested := groups.get(ALL_TESTS):
        labels = [chain.labels for chain in tested]
        curves = {
            name: precision_recall(own, labels) for name, own in _by_method(tested, maps).items()
        }
        files[f"{CURVES}.tsv"] = tsv_bytes(
            pd.concat(curves, names=["method"]).reset_index("method")
        )
        files[f"{CURVES}.png"] = precision_recall_curves(curves, len(tested))
    for name, content in files.items():
        with atomic_path(output / name) as scratch:
            scratch.write_bytes(content)
    return table


def _by_method(
    chains: list[LabelledChain], maps: dict[str, dict[str, Map]]
) -> dict[str, list[Map]]:
    """The maps of each method that has one of every chain."""
    own = [maps[chain.id] for chain in chains]
    return {
        name: [each[name] for each in own] for name in own[0] if all(name in each for each in own)
    }


def _scores(maps: list[Map], chains: list[LabelledChain]) -> dict[str, float]:
    """Scores are at the default threshold, but for `best_f1`, at these chains' `best_threshold`."""
    labels = [chain.labels for chain in chains]
    paired = [chain.paired for chain in chains if chain.paired is not None]
    best = best_threshold(maps, labels)
    return (
        {"chains": len(chains), "best_f1": classify(maps, labels, best).f1, "best_threshold": best}
        | {"threshold": CONTACT_THRESHOLD}
        | map_scores(maps, labels)
        | {"average_precision": average_precision(maps, labels)}
        | (f1_by_kind(maps, labels, paired) if len(paired) == len(chains) else {})
    )


def _ours(chain: LabelledChain, weights: Sequence[Path]) -> dict[str, Map]:
    def predict(alignment: AlignmentFeatures | None) -> Map:
        predicted = predict_pairs(chain.chains, alignment=alignment)
        inputs = target_inputs(chain.chains, predicted, alignment=alignment)
        return predict_contacts(weights, [inputs])[0]

    maps = {SINGLE: predict(None)}
    if chain.alignment is not None:
        informative = chain.alignment.informative
        maps[WITH_ALIGNMENT] = predict(chain.alignment) if informative else maps[SINGLE]
        maps[COUPLINGS] = chain.alignment.couplings
    predicted = predict_pairs(chain.chains)
    maps[PAIRING] = np.zeros(chain.labels.shape)
    maps[PAIRING][*predicted.pairs.T] = predicted.values[:, CHANNELS.index("turner")]
    return maps


def _unseen(chains: list[LabelledChain], folder: Path, families: Path) -> list[LabelledChain]:
    """Those that share no family with the training split. A chain of no family shares none."""
    tested = [chain for chain in chains if chain.split in _UNSEEN_FROM]
    training = training_sequences(folder)
    family = assign_families(training | {c.id: "".join(c.chains) for c in tested}, families)
    seen = {family[name] for name in training if name in family}
    return [chain for chain in tested if family.get(chain.id) not in seen]


def _groups(
    chains: list[LabelledChain], unseen: list[LabelledChain]
) -> dict[str, list[LabelledChain]]:
    tested = [chain for chain in chains if chain.split != VALIDATION]
    splits = dict.fromkeys(chain.split for chain in chains)
    groups = {split: [chain for chain in chains if chain.split == split] for split in splits}
    groups |= {ALL_TESTS: tested, UNSEEN: unseen}
    groups["RNA-Puzzles"] = [chain for chain in tested if chain.puzzle]
    for name, (low, high) in _DEPTHS.items():
        groups[name] = [c for c in tested if c.alignment and low <= c.alignment.depth < high]
    return {name: members for name, members in groups.items() if members}
