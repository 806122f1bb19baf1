"""`summary.md`: the results as Markdown."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from drfold_lib.benchmark.comparison import SUCCESS, Comparison
from drfold_lib.benchmark.variants import ABLATIONS, FULL, WITH_TEMPLATES
from drfold_lib.metrics.statistics import LEVEL

#: Columns of the summary after the mean TM-score: the heading and the format of each.
_SUMMARY = {
    "tm_median": ("Median", ".3f"),
    "success": (f"TM > {SUCCESS}", ".0%"),
    "tm_clusters": ("Over clusters", ".3f"),
    "tm_unseen": ("Not in training", ".3f"),
}
_METRICS = {
    "rmsd": ("RMSD, Å", ".1f"),
    "lddt": ("lDDT", ".3f"),
    "inf_all": ("INF", ".3f"),
    "inf_wc": ("WC INF", ".3f"),
    "clashscore": ("Clashscore", ".1f"),
    "sound": ("Sound", ".0%"),
}
_OVERLAPS = {
    "entry_in_training": "Entry in the training set",
    "sequence_in_training": "Sequence in the training set",
    "entry_in_library": "Entry in the template library",
    "sequence_in_library": "Sequence in the template library",
}
#: An underscore between letters or digits is no mark-up.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


def summary_page(
    comparisons: list[Comparison], tables: dict[str, pd.DataFrame], notes: list[str]
) -> str:
    """`tables` are the comparisons' own, with a `scope` column; `notes` say what is left out."""
    blocks = ["# Benchmark"]
    for comparison in comparisons:
        own = {
            name: table[table["scope"] == comparison.scope].drop(columns="scope")
            for name, table in tables.items()
        }
        blocks += _section(comparison, own)
    blocks += ["## Overlap with known structures", _overlaps(comparisons[0].targets, notes)]
    return "\n\n".join([*blocks, "## Failures", _failures(comparisons[0])]) + "\n"


def _section(comparison: Comparison, tables: dict[str, pd.DataFrame]) -> list[str]:
    count, clusters = len(comparison.targets), len(comparison.cluster_tm)
    heading, scope = f"## All {count} targets", "A failed target counts as TM-score 0."
    if comparison.scope == "common":
        heading, scope = f"## The {count} common targets", "Every method has a score for each."
    scope += f" Clusters: {clusters}."
    if "tm_unseen" in tables["summary"]:
        scope += f" Not in training: {(~comparison.seen).sum()} targets."
    blocks = [heading, scope, _summary(tables["summary"], comparison.metrics)]
    methods = comparison.methods
    if len(methods) > 1:
        references = [name for name in methods if name in (FULL, WITH_TEMPLATES)] or methods[:1]
        for reference in references:
            blocks += _against(reference, tables["tests"])
        z_scores = tables["z_scores"].set_index("method").dropna(axis=1, how="all")
        headings = [name.replace("_floor_", ", floor ") for name in z_scores]
        blocks += ["### Summed CASP Z-scores", _numbers(z_scores, headings, ".2f")]
    for name, title in (("length", "length in nt"), ("identity", "identity to the training set")):
        if f"by_{name}" in tables:
            blocks += [
                f"### Mean TM-score by {title}",
                _strata(tables[f"by_{name}"], name, methods),
            ]
    return blocks


def _summary(summary: pd.DataFrame, metrics: tuple[str, ...]) -> str:
    columns = _SUMMARY | {name: _METRICS.get(name, (name, ".3f")) for name in metrics[1:]}
    columns["confidence_spearman"] = ("Confidence ρ", ".2f")
    shown = {key: how for key, how in columns.items() if key in summary.dropna(axis=1, how="all")}
    headings = [heading for heading, _ in shown.values()]
    return _table(
        ["Method", f"Mean TM ({LEVEL:.0%} interval)", *headings, "Failed", "Scores from"],
        (
            [
                _text(row["method"]),
                _estimate(row["tm"], row["tm_low"], row["tm_high"], ".3f"),
                *(_number(row[key], style) for key, (_, style) in shown.items()),
                str(row["failed"]),
                _text(row["source"]),
            ]
            for row in summary.to_dict("records")
        ),
    )


def _against(reference: str, tests: pd.DataFrame) -> list[str]:
    """The ablations differ from the full method without templates, and are tested against that."""
    rows = [
        [
            _text(row.method),
            _estimate(row.difference, row.low, row.high, "+.3f"),
            *(str(row.wins), str(row.losses)),
            *(_number(row.p, ".2g"), _number(row.p_clusters, ".2g")),
        ]
        for row in tests[tests["other"] == reference].itertuples()
        if not (reference == WITH_TEMPLATES and row.method in ABLATIONS)
    ]
    difference = f"Difference ({LEVEL:.0%} interval)"
    table = _table(["Method", difference, "Better", "Worse", "p", "p over clusters"], rows)
    return [f"### TM-score against {_text(reference)}", table] if rows else []


def _strata(table: pd.DataFrame, name: str, methods: list[str]) -> str:
    counts = table.groupby(name, sort=False, observed=True)["targets"].first()
    means = table.pivot(index="method", columns=name, values="tm").loc[methods, list(counts.index)]
    return _numbers(means, [f"{label} (n = {count})" for label, count in counts.items()], ".3f")


def _overlaps(targets: pd.DataFrame, notes: list[str]) -> str:
    lines = [
        f"{title}: {', '.join(map(_text, targets.index[targets[column]])) or 'none'}."
        for column, title in _OVERLAPS.items()
        if column in targets
    ]
    return "\n".join(f"- {line}" for line in [*lines, *map(_text, notes)])


def _failures(comparison: Comparison) -> str:
    failed = comparison.scores[comparison.scores["status"] == "failed"]
    rows = [
        [_text(method), _text(", ".join(group["id"])), _text(message)]
        for (method, message), group in failed.groupby(["method", "message"], sort=False)
    ]
    return _table(["Method", "Targets", "Cause"], rows) if rows else "None."


def _numbers(table: pd.DataFrame, headings: list[str], style: str) -> str:
    rows = ([_text(name), *(_number(x, style) for x in row)] for name, *row in table.itertuples())
    return _table(["Method", *headings], rows)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


def _estimate(value: float, low: float, high: float, style: str) -> str:
    interval = "" if pd.isna(low) else f" ({low:{style}} to {high:{style}})"
    return f"{value:{style}}{interval}"


def _number(value: float, style: str) -> str:
    return "" if pd.isna(value) else format(value, style)


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
