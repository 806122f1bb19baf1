"""A picture of a contact map."""

import io
import textwrap

import numpy as np
from jaxtyping import Float
from matplotlib.figure import Figure

from drfold_lib.metrics.contacts import CONTACT_DISTANCE


def contact_picture(
    target_id: str, chains: tuple[str, ...], contacts: Float[np.ndarray, "res res"]
) -> bytes:
    """The probabilities as PNG, with a line between chains. Residues count from 1."""
    figure = Figure((5.6, 4.8), layout="constrained")
    axes, end = figure.subplots(), len(contacts) + 0.5
    image = axes.imshow(contacts, "Blues", vmin=0, vmax=1, extent=(0.5, end, end, 0.5))
    for border in np.cumsum([len(chain) for chain in chains])[:-1] + 0.5:
        axes.axhline(border, color="grey", linewidth=0.6)
        axes.axvline(border, color="grey", linewidth=0.6)
    axes.set_title("\n".join(textwrap.wrap(target_id, 48, max_lines=2)), parse_math=False)
    axes.set(xlabel="Residue", ylabel="Residue")
    axes.locator_params(integer=True)
    figure.colorbar(image, label=f"Probability of heavy atoms within {CONTACT_DISTANCE:g} Å")
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=130)
    return png.getvalue()
