"""From an alignment's evidence to the TM-score that copying its coordinates should give."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from jaxtyping import Float

#: Written by benchmarks/fit_template_ranking.py.
COEFFICIENTS = Path(__file__).with_name("ranking.json")
FORMAT = 1


@cache
def _coefficients() -> dict[str, np.ndarray]:
    return {name: np.array(value) for name, value in json.loads(COEFFICIENTS.read_bytes()).items()}


def estimate_tm(features: Float[np.ndarray, "hit feature"]) -> Float[np.ndarray, " hit"]:
    """A perceptron with one hidden layer. Features are held to the range that it was fitted on."""
    fitted = _coefficients()
    inputs = (features.clip(fitted["low"], fitted["high"]) - fitted["mean"]) / fitted["spread"]
    hidden = np.tanh(inputs @ fitted["hidden"] + fitted["hidden_bias"])
    return 1 / (1 + np.exp(-(hidden @ fitted["output"] + fitted["output_bias"])))
