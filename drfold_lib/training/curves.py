"""A picture of a run's losses."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from drfold_lib.files import atomic_path

_COLUMNS = 4


def plot_curves(curves: Path, picture: Path) -> None:
    """One panel for each loss in the run's log. A step repeated after a kill counts once."""
    table = pd.read_json(curves, lines=True).groupby("step").last()
    rows = -(-len(table.columns) // _COLUMNS)
    figure = Figure((3.2 * _COLUMNS, 2.4 * rows), layout="constrained")
    for index, name in enumerate(table.columns):
        panel = figure.add_subplot(rows, _COLUMNS, index + 1, title=name, xlabel="step")
        panel.plot(table[name], marker=".")
    with atomic_path(picture) as scratch:
        figure.savefig(scratch)
