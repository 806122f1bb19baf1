"""The contact maps of our runs against the natives', scored as SPOT-RNA-2D's are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from drfold_lib.benchmark.cases import Case
from drfold_lib.benchmark.comparison import NEFF_BINS, binned
from drfold_lib.benchmark.methods import Method
from drfold_lib.benchmark.native_labels import contact_labels
from drfold_lib.metrics.contacts import TOP_DIVISORS, Labels, Map, classify, top_precision
from drfold_lib.networks.contact_weights import CONTACT_THRESHOLD

TOP_COLUMNS = tuple(f"top_L/{divisor}".removesuffix("/1") for divisor in TOP_DIVISORS)


def contact_table(cases: list[Case], ours: list[Method], targets: pd.DataFrame) -> pd.DataFrame:
    """A row for each run that made maps: over all targets, and by Neff if `targets` has it."""
    groups = {"all": list(targets.index)}
    if "neff" in targets:
        for name, own in targets.groupby(binned(targets["neff"], NEFF_BINS), observed=True):
            groups[f"Neff {name}"] = list(own.index)
    labels, rows = {case.target.id: contact_labels(case.match) for case in cases}, []
    for run in ours:
        files = {
            name: prediction.contacts
            for name, prediction in run.predictions.items()
            if prediction.contacts
        }
        for group, ids in groups.items() if files else ():
            maps = [np.load(files[name]) if name in files else None for name in ids]
            counts = {"targets": len(ids), "failed": sum(each is None for each in maps)}
            scores = map_scores(maps, [labels[name] for name in ids])
            rows.append({"method": run.name, "group": group} | counts | scores)
    return pd.DataFrame(rows)


def map_scores(maps: Sequence[Map | None], labels: list[Labels]) -> dict[str, float]:
    """A target with no map calls no contact, and has none among its top pairs."""
    filled, tops = [], []
    for given, true in zip(maps, labels, strict=True):
        filled.append(np.zeros(true.shape) if given is None else given)
        top = [top_precision(filled[-1], true, len(true) // divisor) for divisor in TOP_DIVISORS]
        tops.append(np.multiply(top, given is not None))
    means = pd.DataFrame(tops, columns=TOP_COLUMNS).mean()
    return classify(filled, labels, CONTACT_THRESHOLD)._asdict() | means.to_dict()
