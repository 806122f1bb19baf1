"""`summary.md`: the results as Markdown."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from drfold_lib.benchmark.comparison import SUCCESS, Comparison
from drfold_lib.benchmark.contact_maps import TOP_COLUMNS
from drfold_lib.benchmark.our_runs import FULL, OUR_RUNS, WITH_PEERS, WITH_TEMPLATES
from drfold_lib.metrics.statistics import LEVEL

#: Columns of the summary after the mean TM-score: the heading and the format of each.
_SUMMARY = {
    "tm_median": ("Median", ".3f"),
    "success": (f"TM > {SUCCESS}", ".0%"),
    "tm_clusters": ("Over clusters", ".3f"),
    "tm_unseen": ("Not in training", ".3f"),
    "tm_best": ("Best model", ".3f"),
    "confidence_spearman": ("Confidence ρ", ".2f"),
}
_METRICS = {
    "rmsd": ("RMSD, Å", ".1f"),
    "lddt": ("lDDT", ".3f"),
    "inf_all": ("INF", ".3f"),
    "inf_wc": ("WC INF", ".3f"),
    "clashscore": ("Clashscore", ".1f"),
    "molprobity": ("MolProbity", ".2f"),
    "bond_rmsd": ("Bonds, Å", ".3f"),
    "angle_rmsd": ("Angles, °", ".1f"),
    "sound": ("Sound", ".0%"),
}
_PAIRS = {"pairs_formed": ("Pairs formed", ".1%"), "knot_pairs_formed": ("In pseudoknots", ".1%")}
#: The runs that other methods are tested against.
_REFERENCES = (FULL, WITH_TEMPLATES, WITH_PEERS)
_DIFFERENCE = f"Difference ({LEVEL:.0%} interval)"
_OVERLAPS = {
    "entry_in_training": "Entry in the training set",
    "sequence_in_training": "Sequence in the training set",
    "entry_in_library": "Entry in the template library",
    "sequence_in_library": "Sequence in the template library",
}
#: An underscore between letters or digits is no mark-up.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


def summary_page(
    comparisons: list[Comparison],
    tables: dict[str, pd.DataFrame],
    contacts: pd.DataFrame,
    claims: pd.DataFrame,
    notes: list[str],
) -> str:
    """`tables` are the comparisons' own, with a `scope` column; `notes` say what is left out."""
    blocks = ["# Benchmark"]
    for comparison in comparisons:
        own = {
            name: table[table["scope"] == comparison.scope].drop(columns="scope")
            for name, table in tables.items()
        }
        blocks += _section(comparison, own)
    if len(contacts):
        blocks += ["## Contact maps", _contacts(contacts)]
    if len(claims):
        blocks += ["## The papers' claims", _claims(claims)]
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
    if 0 < comparison.from_table.sum() < len(comparison.methods):
        scope += " Rows from a table were scored by another program, and may differ for that alone."
    blocks = [heading, scope, *_summary(tables["summary"], comparison.metrics)]
    methods = comparison.methods
    if len(methods) > 1:
        references = [name for name in methods if name in _REFERENCES] or methods[:1]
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
    if "by_depth" in tables:
        rows = (
            [str(row.neff), str(row.targets), _estimate(row.difference, row.low, row.high, "+.3f")]
            for row in tables["by_depth"].itertuples()
        )
        blocks += [
            "### TM-score gained from alignments",
            _table(["Neff", "Targets", _DIFFERENCE], rows),
        ]
    return blocks


def _summary(summary: pd.DataFrame, metrics: tuple[str, ...]) -> list[str]:
    """A table of the TM-score, and one of the other metrics."""
    summary = summary.assign(tm_best=summary["tm_best"].where(summary["models"] > 1))
    fits = {
        f"Mean TM ({LEVEL:.0%} interval)": [
            _estimate(row.tm, row.tm_low, row.tm_high, ".3f") for row in summary.itertuples()
        ],
        **_columns(summary, _SUMMARY),
        "Failed": list(map(str, summary["failed"])),
        "Scores from": list(map(_text, summary["source"])),
    }
    styles = {name: _METRICS.get(name, (name, ".3f")) for name in metrics[1:]} | _PAIRS
    names = list(map(_text, summary["method"]))
    return [
        _table(["Method", *columns], zip(names, *columns.values(), strict=True))
        for columns in (fits, _columns(summary, styles))
        if columns
    ]


def _columns(table: pd.DataFrame, styles: dict[str, tuple[str, str]]) -> dict[str, list[str]]:
    """The cells of each column that has a value, by heading."""
    return {
        heading: [_number(value, style) for value in table[key]]
        for key, (heading, style) in styles.items()
        if key in table and table[key].notna().any()
    }


def _against(reference: str, tests: pd.DataFrame) -> list[str]:
    """Our runs each differ from the full method in one way, and are tested against that alone."""
    rows = [
        [
            _text(row.method),
            _estimate(row.difference, row.low, row.high, "+.3f"),
            *(str(row.wins), str(row.losses)),
            *(_number(row.p, ".2g"), _number(row.p_clusters, ".2g")),
        ]
        for row in tests[tests["other"] == reference].itertuples()
        if reference not in _REFERENCES[1:] or row.method not in OUR_RUNS
    ]
    table = _table(["Method", _DIFFERENCE, "Better", "Worse", "p", "p over clusters"], rows)
    return [f"### TM-score against {_text(reference)}", table] if rows else []


def _strata(table: pd.DataFrame, name: str, methods: list[str]) -> str:
    counts = table.groupby(name, sort=False, observed=True)["targets"].first()
    means = table.pivot(index="method", columns=name, values="tm").loc[methods, list(counts.index)]
    return _numbers(means, [f"{label} (n = {count})" for label, count in counts.items()], ".3f")


def _contacts(table: pd.DataFrame) -> str:
    styles = {"method": ("Method", "s"), "group": ("Group", "s")}
    styles |= {name: (name.capitalize(), "d") for name in ("targets", "failed")}
    styles |= {name: (name.capitalize(), ".3f") for name in ("precision", "sensitivity", "f1")}
    styles |= {"mcc": ("MCC", ".3f")}
    styles |= {name: (name.replace("top_", "Top "), ".3f") for name in TOP_COLUMNS}
    columns = _columns(table, styles)
    return _table(list(columns), zip(*columns.values(), strict=True))


def _claims(table: pd.DataFrame) -> str:
    """A difference, which is what has a finding, shows its sign."""
    rows = []
    for row in table.itertuples():
        style = "+.3f" if row.finding else ".3f"
        theirs = (_number(value, style) for value in (row.published, row.authors_here))
        ours = _estimate(row.ours, row.low, row.high, style)
        rows.append([row.paper, row.claim, *theirs, ours, str(row.targets), row.finding])
    headings = ["Paper", "Claim", "Published", "Authors' method here", "Ours", "Targets", "Finding"]
    return _table(headings, rows)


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
