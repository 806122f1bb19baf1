"""The files of a benchmark's results folder."""

import pandas as pd

from drfold_lib.benchmark.comparison import SUCCESS, Comparison
from drfold_lib.benchmark.our_runs import FULL, WITH_ALIGNMENTS
from drfold_lib.benchmark.page import summary_page
from drfold_lib.benchmark.tables import tsv_bytes
from drfold_lib.report.benchmark_figures import distributions, head_to_head

_TABLES = {
    "summary": Comparison.summary,
    "tests": Comparison.tests,
    "z_scores": Comparison.z_scores,
    "by_cluster": Comparison.by_cluster,
    "by_length": Comparison.by_length,
    "by_identity": Comparison.by_identity,
    "by_depth": Comparison.by_depth,
}
PAGE, RECORD = "summary.md", "record.json"
#: Every file that a benchmark may write at the top of its folder.
NAMES = (
    *(
        PAGE,
        RECORD,
        *(f"{name}.tsv" for name in ("scores", "per_target", "contacts", "claims", *_TABLES)),
    ),
    *(
        f"{name}{scope}.png"
        for name in ("distributions", "head_to_head")
        for scope in ("", "_common")
    ),
)


def result_files(
    scores: pd.DataFrame,
    comparisons: list[Comparison],
    contacts: pd.DataFrame,
    claims: pd.DataFrame,
    notes: list[str],
) -> dict[str, bytes]:
    """All but the record. `scores` has the rows of every source, also of one that is not used."""
    whole = comparisons[0]
    possible = {
        "by_identity": "training_identity" in whole.targets,
        "by_depth": "neff" in whole.targets and {FULL, WITH_ALIGNMENTS} <= set(whole.methods),
    }
    tables = {
        name: pd.concat({each.scope: make(each) for each in comparisons}, names=["scope"])
        .reset_index("scope")
        .reset_index(drop=True)
        for name, make in _TABLES.items()
        if possible.get(name, True)
    }
    files = {PAGE: summary_page(comparisons, tables, contacts, claims, notes).encode()}
    tables |= {name: t for name, t in {"contacts": contacts, "claims": claims}.items() if len(t)}
    tables["scores"] = scores.drop(columns="from_table")
    tables["per_target"] = whole.targets.join(whole.by_target("tm").add_prefix("tm_")).reset_index()
    files |= {f"{name}.tsv": tsv_bytes(table) for name, table in tables.items()}
    for comparison in comparisons:
        suffix = "" if comparison is whole else "_common"
        tm = comparison.by_target("tm")
        files[f"distributions{suffix}.png"] = distributions(tm, SUCCESS)
        if len(comparison.methods) > 1:
            files[f"head_to_head{suffix}.png"] = head_to_head(tm, SUCCESS)
    return files
