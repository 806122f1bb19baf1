"""A model as a still picture for notebooks. It needs no script, so it outlives the kernel."""

import html

import numpy as np
from jaxtyping import Float, Int
from scipy.interpolate import CubicSpline

from drfold_lib.structure.dot_bracket import chain_brackets
from drfold_lib.structure.model import Structure

#: The lower end of each band of predicted lDDT, with its colour and name, as in the report.
_BANDS = (
    (90, "#0053d6", "over 90"),
    (70, "#65cbf3", "70–90"),
    (50, "#ffdb13", "50–70"),
    (-np.inf, "#ff7d45", "under 50"),
)
#: In Å: the widths of the backbone, of a base and of their outline, and the margin.
_BACKBONE, _BASE, _OUTLINE, _MARGIN = 2.0, 1.0, 0.4, 4.0
_HEIGHT = 280


def model_html(
    structure: Structure,
    partners: Int[np.ndarray, " res"],
    lddt: Float[np.ndarray, " res"],
    confidence: float,
) -> str:
    """Two views at right angles, coloured by predicted lDDT, over the sequence and its pairs."""
    strokes, residues, widths = _strokes(structure)
    points = strokes.reshape(-1, 3)
    _, middle, longest = np.linalg.eigh(np.cov(points.T))[1].T
    strokes = (strokes - points.mean(0)) @ np.array([longest, middle, np.cross(longest, middle)]).T
    colours = [next(colour for least, colour, _ in _BANDS if x >= least) for x in lddt[residues]]
    views = (strokes, strokes[..., [0, 2, 1]] * [1, 1, -1])
    brackets = chain_brackets(partners.tolist(), structure.chains)
    legend = " ".join(f'<span style="color:{c}">■</span> {name}' for _, c, name in _BANDS)
    return (
        f"<div>{''.join(_svg(view, colours, widths) for view in views)}"
        f"<p>{len(structure)} nt, predicted TM-score {confidence:.2f}. Predicted lDDT: {legend}</p>"
        f"<pre>{html.escape('&'.join(structure.chains))}\n{html.escape(brackets)}</pre></div>"
    )


def _strokes(
    structure: Structure,
) -> tuple[Float[np.ndarray, "stroke 4 3"], Int[np.ndarray, " stroke"], list[float]]:
    """Short polylines: a stretch of smooth backbone and a stick for the base of each residue."""
    sugars, own, pieces = structure.atom("C3'"), np.arange(len(structure)), []
    for chain in np.split(own, np.flatnonzero(np.diff(structure.chain_index)) + 1):
        ends = sugars[[-1, 0]] if structure.is_circular else sugars[chain[[0, -1]]]
        curve = CubicSpline(np.arange(-1, len(chain) + 1), np.r_[ends[:1], sugars[chain], ends[1:]])
        pieces.append(curve(np.arange(len(chain))[:, None] + np.linspace(-0.5, 0.5, 4)))
    purine = np.isin(list(structure.sequence), ["A", "G"])
    edges = np.where(purine[:, None], structure.atom("N1"), structure.atom("N3"))
    strokes = np.concatenate([*pieces, np.linspace(sugars, edges, 4, axis=1)])
    return strokes, np.tile(own, 2), [_BACKBONE] * len(own) + [_BASE] * len(own)


def _svg(strokes: Float[np.ndarray, "stroke 4 3"], colours: list[str], widths: list[float]) -> str:
    """Seen along z. Nearer strokes are drawn over farther ones."""
    flat = strokes[..., :2] * [1, -1]
    corner, size = flat.min((0, 1)) - _MARGIN, np.ptp(flat, axis=(0, 1)) + 2 * _MARGIN
    lines = []
    for k in np.argsort(strokes[..., 2].mean(1)):
        line = f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in flat[k])}"'
        lines.append(f'{line} stroke="#333" stroke-width="{widths[k] + _OUTLINE}"/>')
        lines.append(
            f'{line} stroke="{colours[k]}" stroke-width="{widths[k]}" stroke-linecap="round"/>'
        )
    box = " ".join(f"{x:.1f}" for x in (*corner, *size))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" width="48%" height="{_HEIGHT}" '
        f'fill="none" stroke-linejoin="round">{"".join(lines)}</svg>'
    )
