"""The two papers' main claims, each beside our own measurement of it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from drfold_lib.benchmark.comparison import SUCCESS, Comparison
from drfold_lib.benchmark.contact_sets import COUPLINGS, SINGLE, UNSEEN, WITH_ALIGNMENT
from drfold_lib.benchmark.our_runs import FULL, NATIVE_SECONDARY, OUR_RUNS, UNREFINED


class Claim(NamedTuple):
    """That a method's mean score, less that of another if one is named, is the `published` one."""

    statement: str
    published: float
    score: str
    method: str
    less: str = ""
    #: Of the chains with contact labels.
    group: str = ""


#: Li et al. 2023, on its 40 RNAs. Each figure is in its Results, or is a difference of two there.
DRFOLD = (
    Claim("Mean TM-score", 0.435, "tm", FULL),
    Claim(f"Share of TM-scores over {SUCCESS}", 0.45, "success", FULL),
    Claim("RMSD against RNAComposer's, Å", 14.45 - 20.80, "rmsd", FULL, "RNAComposer"),
    Claim("TM-score against RhoFold's", 0.435 - 0.420, "tm", FULL, "RhoFold"),
    Claim("TM-score against DeepFoldRNA's", 0.435 - 0.485, "tm", FULL, "DeepFoldRNA"),
    Claim("TM-score from the end-to-end potential", 0.439 - 0.413, "tm", FULL, "geometry_only"),
    Claim("TM-score from the geometry potential", 0.439 - 0.417, "tm", FULL, "e2e_only"),
    Claim("TM-score from secondary structure", 0.439 - 0.295, "tm", FULL, "no_secondary"),
    Claim("TM-score from the sequence", 0.439 - 0.268, "tm", FULL, "no_sequence"),
    Claim("TM-score from the true base pairs", 0.0091 * 0.439, "tm", NATIVE_SECONDARY, FULL),
    Claim("Clashscore from minimisation", 18.57 - 82.79, "clashscore", FULL, UNREFINED),
    Claim("MolProbity score from minimisation", 2.42 - 3.42, "molprobity", FULL, UNREFINED),
    Claim("MolProbity score", 2.42, "molprobity", FULL),
)
#: Singh et al. 2022, Tables 2 and 3. Table 2 counts neighbours in the chain, and we do not.
SPOT_RNA_2D = (
    Claim("F1 on TS1", 0.819, "best_f1", WITH_ALIGNMENT, "", "TS1"),
    Claim("F1 on TS2", 0.754, "best_f1", WITH_ALIGNMENT, "", "TS2"),
    Claim("F1 on TS3", 0.768, "best_f1", WITH_ALIGNMENT, "", "TS3"),
    Claim("F1 on unseen families", 0.773, "best_f1", WITH_ALIGNMENT, "", UNSEEN),
    Claim("F1 on base pairs of TS1", 0.690, "base_pair_f1", WITH_ALIGNMENT, "", "TS1"),
    Claim("F1 on other contacts of TS1", 0.642, "other_contact_f1", WITH_ALIGNMENT, "", "TS1"),
    Claim("F1 against PLMC's on TS1", 0.819 - 0.375, "best_f1", WITH_ALIGNMENT, COUPLINGS, "TS1"),
    Claim("F1 from an alignment on TS1", 0.819 - 0.734, "best_f1", WITH_ALIGNMENT, SINGLE, "TS1"),
    Claim("F1 from an alignment on TS2", 0.754 - 0.727, "best_f1", WITH_ALIGNMENT, SINGLE, "TS2"),
    Claim("F1 from an alignment on TS3", 0.768 - 0.755, "best_f1", WITH_ALIGNMENT, SINGLE, "TS3"),
)
#: The authors' own method in place of each of ours.
_AUTHORS = {FULL: "DRfold", SINGLE: "SPOT-RNA-2D-Single", WITH_ALIGNMENT: "SPOT-RNA-2D"}
_COLUMNS = "paper claim published authors_here ours low high targets finding"


def claim_table(comparison: Comparison, contact_sets: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each claim that these results measure."""
    rows = list(_structure_rows(comparison))
    if contact_sets is not None:
        rows += _contact_rows(contact_sets.set_index(["group", "method"]))
    return pd.DataFrame(rows, columns=_COLUMNS.split())


def finding(published: float, ours: float, low: float, high: float) -> str:
    """How our difference, with its interval if it has one, stands to the paper's."""
    if low <= 0 <= high:
        return "undecided" if low <= published <= high else "disagrees: no effect"
    if published * ours <= 0:
        return "disagrees: opposite"
    if low <= published <= high:
        return "agrees"
    return f"same direction, {'larger' if abs(ours) > abs(published) else 'smaller'}"


def _structure_rows(comparison: Comparison) -> Iterator[tuple[object, ...]]:
    scores = {name: comparison.with_failures(name) for name in comparison.metrics}
    scores["success"] = (comparison.tm > SUCCESS).astype(float)
    for claim in DRFOLD:
        if claim.score not in scores:
            continue
        table = scores[claim.score].reindex(columns=[*{*_names(claim), *_authors(claim)} - {""}])
        ours, theirs = (
            (table[method] - (table[less] if less else 0)).dropna()
            for method, less in (_names(claim), _authors(claim))
        )
        if len(ours):
            estimate = (ours.mean(), *comparison.interval(ours))
            yield _row("DRfold", claim, theirs.mean(), estimate, len(ours))


def _contact_rows(table: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    for claim in SPOT_RNA_2D:
        scores = table.get(claim.score, pd.Series())
        ours, theirs = (
            scores.get((claim.group, method), math.nan)
            - (scores.get((claim.group, less), math.nan) if less else 0)
            for method, less in (_names(claim), _authors(claim))
        )
        if not math.isnan(ours):
            chains = table.loc[(claim.group, claim.method), "chains"]
            yield _row("SPOT-RNA-2D", claim, theirs, (ours, math.nan, math.nan), chains)


def _names(claim: Claim) -> tuple[str, str]:
    return claim.method, claim.less


def _authors(claim: Claim) -> tuple[str, str]:
    """The same comparison with the authors' method. We have none of their ablations."""
    method, less = (
        _AUTHORS.get(name, f"authors' {name}" if name in OUR_RUNS else name)
        for name in _names(claim)
    )
    return method, less


def _row(
    paper: str, claim: Claim, theirs: float, estimate: tuple[float, float, float], count: int
) -> tuple[object, ...]:
    """A plain score gets no finding, since the targets or the rule are not the paper's."""
    found = finding(claim.published, *estimate) if claim.less else ""
    return (paper, claim.statement, claim.published, theirs, *estimate, count, found)
