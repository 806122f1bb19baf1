"""Figures that compare methods. `tm` is TM-scores, targets by methods; NaN is a failure."""

import io
import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_POINT, _FAILED, _GUIDE, _BOX = "#0072b2", "#d55e00", "#888888", "#e4edf3"
_PANEL_INCHES, _PANELS_IN_A_ROW = 2.7, 4
_LIMITS = (-0.03, 1.0)


def distributions(tm: pd.DataFrame, success: float) -> bytes:
    """Each method's targets, with their quartiles and mean, as PNG."""
    figure = Figure((7.5, 1.3 + 0.42 * tm.shape[1]), layout="constrained")
    axes, counted = figure.subplots(), tm.fillna(0.0).to_numpy()
    places = np.arange(tm.shape[1])
    lower, median, upper = np.quantile(counted, [0.25, 0.5, 0.75], axis=0)
    axes.barh(places, upper - lower, 0.64, lower, color=_BOX, edgecolor=_GUIDE, label="quartiles")
    axes.vlines(median, places - 0.32, places + 0.32, "black", label="median")
    rows = places + np.random.default_rng(0).uniform(-0.22, 0.22, (len(tm), 1))
    _scatter(axes, counted, rows, tm.isna().to_numpy())
    axes.scatter(
        counted.mean(0), places, 36, "white", marker="D", edgecolors="black", zorder=4, label="mean"
    )
    axes.axvline(success, color=_GUIDE, linestyle=":", label=f"TM-score {success}")
    axes.set_yticks(places, list(tm.columns), parse_math=False)
    axes.set(xlim=_LIMITS, ylim=(len(places) - 0.5, -0.5), xlabel="TM-score")
    figure.legend(
        loc="outside upper center", ncols=6, frameon=False, columnspacing=1, handletextpad=0.4
    )
    return _png(figure)


def head_to_head(tm: pd.DataFrame, success: float) -> bytes:
    """A panel for the first method against each other one, as PNG."""
    first, *others = tm.columns
    rows = math.ceil(len(others) / _PANELS_IN_A_ROW)
    columns = math.ceil(len(others) / rows)
    figure = Figure((_PANEL_INCHES * columns, _PANEL_INCHES * rows + 0.4), layout="constrained")
    for index, other in enumerate(others, start=1):
        axes = figure.add_subplot(rows, columns, index, xlim=_LIMITS, ylim=_LIMITS, aspect="equal")
        x, y = tm[[other, first]].fillna(0.0).to_numpy().T
        axes.axline((0, 0), slope=1, color=_GUIDE, linewidth=0.8)
        axes.axvline(success, color=_GUIDE, linestyle=":", linewidth=0.8)
        axes.axhline(success, color=_GUIDE, linestyle=":", linewidth=0.8)
        _scatter(axes, x, y, tm[[other, first]].isna().any(axis=1).to_numpy())
        axes.text(0.02, 0.93, f"{(y > x).sum()} above", fontsize="small")
        axes.text(0.97, 0.06, f"{(y < x).sum()} below", fontsize="small", ha="right")
        axes.set(xticks=np.linspace(0, 1, 6), yticks=np.linspace(0, 1, 6))
        axes.set_xlabel(other, parse_math=False)
        axes.set_ylabel(first, parse_math=False)
    figure.suptitle("TM-score" + " (× failed)" * bool(tm.isna().any(axis=None)))
    return _png(figure)


def precision_recall_curves(curves: dict[str, pd.DataFrame], chains: int) -> bytes:
    """Each method's `precision` against its `recall`, as PNG."""
    figure = Figure((5.2, 4.8), layout="constrained")
    axes = figure.subplots()
    lines = [axes.plot(curve["recall"], curve["precision"])[0] for curve in curves.values()]
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Recall", ylabel="Precision")
    axes.set_title(f"Contacts of {chains} test chains")
    for text in axes.legend(lines, list(curves), loc="lower left").get_texts():
        text.set_parse_math(False)
    return _png(figure)


def _scatter(axes: Axes, x: np.ndarray, y: np.ndarray, failed: np.ndarray) -> None:
    axes.scatter(x[~failed], y[~failed], 12, _POINT, alpha=0.6, lw=0, zorder=3, label="target")
    if failed.any():
        axes.scatter(x[failed], y[failed], 20, _FAILED, marker="x", lw=1, zorder=3, label="failed")


def _png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130)
    return content.getvalue()
