"""The tables that compare methods on one set of targets."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from jaxtyping import Bool

from drfold_lib.benchmark.our_runs import FULL, WITH_ALIGNMENTS
from drfold_lib.metrics.statistics import bootstrap_interval, casp_z_scores, paired_test

#: Above this TM-score, two RNAs have the same fold (Gong, Zhang and Zhang 2019).
SUCCESS = 0.45
LENGTH_BINS = {"1-50": 50, "51-100": 100, "101-200": 200, "201-400": 400, "over 400": np.inf}
IDENTITY_BINS = {"to 60%": 0.6, "60-80%": 0.8, "80-95%": 0.95, "over 95%": 1.0}
#: Of an alignment's effective number of sequences.
NEFF_BINS = {"to 2": 2, "2-10": 10, "10-50": 50, "over 50": np.inf}
#: CASP's two penalty thresholds.
FLOORS = {"floor_-2": -2.0, "floor_0": 0.0}
#: The metrics that get Z-scores, with the sign that makes more better.
_Z_SIGNS = {"tm": 1, "rmsd": -1}


@dataclass(frozen=True, eq=False)
class Comparison:
    """One source of scores for each method, on some of the targets."""

    #: `all` or `common`.
    scope: str
    #: From `Scorer.table`.
    scores: pd.DataFrame
    #: From `target_table`.
    targets: pd.DataFrame
    #: From `Scorer.native_facts`.
    native_facts: pd.DataFrame
    metrics: tuple[str, ...]
    seed: int

    @cached_property
    def methods(self) -> list[str]:
        return list(self.scores["method"].unique())

    @cached_property
    def from_table(self) -> Bool[np.ndarray, " method"]:
        """Whether another program made each method's scores."""
        return self.scores.groupby("method")["from_table"].first()[self.methods].to_numpy()

    def by_target(self, column: str) -> pd.DataFrame:
        """Targets by methods."""
        wide = self.scores.pivot(index="id", columns="method", values=column)
        return wide.loc[self.targets.index, self.methods]

    def with_failures(self, metric: str) -> pd.DataFrame:
        """What enters a mean: a share that the native defines and a method missed is 0."""
        values = self.by_target(metric)
        if metric not in self.native_facts:
            return values
        failed = (self.by_target("status") == "failed").to_numpy()
        # In a table, an empty cell beside a TM-score says nothing about the model.
        reported = values.notna().any().to_numpy() | (metric == "tm")
        missed = values.isna().to_numpy() & (~self.from_table | (failed & reported))
        return values.mask(missed & self.native_facts.loc[values.index, [metric]].to_numpy(), 0.0)

    @cached_property
    def tm(self) -> pd.DataFrame:
        return self.with_failures("tm").fillna(0.0)

    @cached_property
    def cluster_tm(self) -> pd.DataFrame:
        return self.tm.groupby(self.targets["cluster"], sort=False).mean()

    def summary(self) -> pd.DataFrame:
        table = self.scores.groupby("method", sort=False)[["source"]].first()
        table["targets"] = len(self.targets)
        table["failed"] = (self.by_target("status") == "failed").sum()
        table["tm"] = self.tm.mean()
        table[["tm_low", "tm_high"]] = [self.interval(self.tm[name]) for name in self.methods]
        table["tm_median"] = self.tm.median()
        table["success"] = (self.tm > SUCCESS).mean()
        table["tm_clusters"] = self.cluster_tm.mean()
        clusters = self.cluster_tm.index.to_numpy()
        table[["tm_clusters_low", "tm_clusters_high"]] = [
            bootstrap_interval(self.cluster_tm[name].to_numpy(), clusters, self.seed)
            for name in self.methods
        ]
        if "sequence_in_training" in self.targets:
            table["tm_unseen"] = self.tm[~self.seen].mean()
        table["models"] = self.by_target("models").max()
        table["tm_best"] = self.by_target("tm_best").fillna(0.0).mean()
        for name in ("pairs", "knot_pairs"):
            # Pooled over the targets, so that a failed one forms none of its pairs.
            total = self.native_facts.loc[self.targets.index, name].sum()
            table[f"{name}_formed"] = self.by_target(f"{name}_formed").sum() / (total or np.nan)
        table.loc[self.from_table, ["tm_best", "pairs_formed", "knot_pairs_formed"]] = np.nan
        for metric in self.metrics[1:]:
            values = self.with_failures(metric)
            table[metric], table[f"{metric}_median"] = values.mean(), values.median()
        confidence = self.by_target("confidence")
        table["confidence_spearman"] = [
            pd.concat([confidence[name], self.tm[name]], axis=1).corr("spearman").iloc[0, 1]
            for name in self.methods
        ]
        return table.reset_index()

    @property
    def seen(self) -> pd.Series:
        """Whether each target's sequence or entry is in the training set."""
        return self.targets.filter(["sequence_in_training", "entry_in_training"]).any(axis=1)

    def by_cluster(self) -> pd.DataFrame:
        return self._by(self.targets["cluster"], "cluster")

    def by_length(self) -> pd.DataFrame:
        return self._by(binned(self.targets["length"], LENGTH_BINS), "length")

    def by_identity(self) -> pd.DataFrame:
        return self._by(binned(self.targets["training_identity"], IDENTITY_BINS), "identity")

    def by_depth(self) -> pd.DataFrame:
        """What alignments add to the TM-score, by their depth."""
        gain = self.tm[WITH_ALIGNMENTS] - self.tm[FULL]
        groups = gain.groupby(binned(self.targets["neff"], NEFF_BINS), observed=True)
        rows = [(depth, len(own), own.mean(), *self.interval(own)) for depth, own in groups]
        return pd.DataFrame(rows, columns=["neff", "targets", "difference", "low", "high"])

    def tests(self) -> pd.DataFrame:
        """Each method's TM-score less that of each earlier one."""
        rows = []
        for other, method in itertools.combinations(self.methods, 2):
            gain = self.tm[method] - self.tm[other]
            cluster_gain = self.cluster_tm[method] - self.cluster_tm[other]
            estimate = (gain.mean(), *self.interval(gain), (gain > 0).sum(), (gain < 0).sum())
            tests = (*paired_test(gain.to_numpy()), *paired_test(cluster_gain.to_numpy()))
            rows.append((method, other, *estimate, *tests))
        columns = "method other difference low high wins losses t p t_clusters p_clusters"
        return pd.DataFrame(rows, columns=columns.split())

    def z_scores(self) -> pd.DataFrame:
        """Sums over the targets. A method that does not report a metric takes no part in it."""
        table = pd.DataFrame(index=pd.Index(self.methods, name="method"))
        for metric in (name for name in _Z_SIGNS if name in self.metrics):
            values = _Z_SIGNS[metric] * self.by_target(metric)
            values = values.loc[:, self.with_failures(metric).notna().any()]
            for label, floor in FLOORS.items():
                sums = np.sum([casp_z_scores(row, floor) for row in values.to_numpy()], axis=0)
                table[f"{metric}_{label}"] = pd.Series(sums, values.columns)
        return table.reset_index()

    def interval(self, values: pd.Series) -> tuple[float, float]:
        """Of the mean of values by target id."""
        clusters = self.targets.loc[values.index, "cluster"].to_numpy()
        return bootstrap_interval(values.to_numpy(), clusters, self.seed)

    def _by(self, groups: pd.Series, name: str) -> pd.DataFrame:
        """A row for each group and method."""

        def grouped(values: pd.DataFrame) -> "pd.api.typing.DataFrameGroupBy":
            return values.groupby(groups.rename(name), observed=True, sort=name != "cluster")

        columns = {
            "targets": grouped(self.tm).count(),
            "failed": grouped(self.by_target("status") == "failed").sum(),
            "success": grouped(self.tm > SUCCESS).mean(),
            **{metric: grouped(self.with_failures(metric)).mean() for metric in self.metrics},
        }
        stacked = {key: table.stack(future_stack=True) for key, table in columns.items()}
        return pd.DataFrame(stacked).reset_index()


def comparisons(
    scores: pd.DataFrame,
    targets: pd.DataFrame,
    native_facts: pd.DataFrame,
    metrics: tuple[str, ...],
    seed: int,
) -> list[Comparison]:
    """On all targets and, if that is another comparison, on those that every method answered.

    A method's scores never mix two sources. The first comparison takes the source that covers more
    targets; the second takes the models, so that one program has scored as much as it can.
    """
    scores = scores.assign(ok=scores["status"] == "ok")
    covered = scores.groupby(["method", "source"])["ok"].transform("sum")
    widest = _one_source(scores, 2 * covered - scores["from_table"])
    rescored = _one_source(scores, ~scores["from_table"])
    found = [Comparison("all", widest, targets, native_facts, metrics, seed)]
    common = targets[rescored.groupby("id")["ok"].all()[targets.index]]
    if 0 < len(common) < len(targets) or (len(common) and not widest.equals(rescored)):
        kept = rescored[rescored["id"].isin(common.index)]
        found.append(Comparison("common", kept, common, native_facts, metrics, seed))
    return found


def _one_source(scores: pd.DataFrame, merit: pd.Series) -> pd.DataFrame:
    """The rows of each method's source with the most merit, in the order of the methods."""
    chosen = scores[merit == merit.groupby(scores["method"]).transform("max")]
    order = {name: place for place, name in enumerate(scores["method"].unique())}
    return chosen.sort_values("method", key=lambda names: names.map(order), kind="stable")


def binned(values: pd.Series, upper_ends: dict[str, float]) -> pd.Series:
    return pd.cut(values, [-np.inf, *upper_ends.values()], labels=list(upper_ends))
