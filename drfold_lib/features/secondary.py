"""Secondary structure from ViennaRNA: the four pair channels of the networks."""

import re
from functools import cache
from typing import Any

import numpy as np
import RNA
from jaxtyping import Bool, Float, Int

from drfold_lib.features.alignments.consensus import pair_energies
from drfold_lib.features.alignments.features import AlignmentFeatures
from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.structure.nucleotides import (
    CAN_PAIR,
    HELD_UNPAIRED,
    chain_index,
    encode,
    split_chains,
)

#: Chains are folded as one strand. This linker cannot pair, and the hairpin that it closes costs
#: about as much as starting a duplex.
_LINKER = "NNNN"
_MIN_PROBABILITY = 0.02
#: A stacked residue costs slope x ln(reactivity + 1) + intercept kcal/mol (Deigan et al. 2009, with
#: the values of Hajdin et al. 2013).
_PROBING_SLOPE, _PROBING_INTERCEPT = 1.8, -0.6
#: ViennaRNA's limits: runs of two G or more, with loops of 1 to 15.
_FOUR_RUNS = re.compile("(GG.{1,15}){3}GG")
#: In kcal/mol.
_MIN_QUADRUPLEX_GAIN = 1.0


@cache
def _parameter_sets(circular: bool) -> list[tuple[Any, Any]]:
    """Turner 2004 and Andronescu 2007, copied out of ViennaRNA's process-wide tables."""
    sets = []
    for load in (RNA.params_load_RNA_Andronescu2007, RNA.params_load_RNA_Turner2004):
        load()
        model = RNA.md(circ=int(circular))
        sets.append((RNA.param(model), RNA.exp_param(model)))
    return sets[::-1]


def predict_pairs(
    chains: tuple[str, ...],
    known: Int[np.ndarray, " res"] | None = None,
    alignment: AlignmentFeatures | None = None,
    reactivities: Float[np.ndarray, " res"] | None = None,
    circular: bool = False,
) -> PairChannels:
    """Fold `chains`, keeping the residues that are `known` paired or unpaired from other pairs.

    An informative `alignment` turns the first two channels into its consensus. The other two stay
    the target's own, since a search may have bent the alignment. `reactivities` are normalised
    SHAPE or DMS values, NaN where there is none.
    """
    strand = _LINKER.join(chains)
    real = _real_places(chains)
    guide = pair_energies(alignment) if alignment is not None and alignment.informative else None
    maps = []
    for index, (energies, weights) in enumerate(_parameter_sets(circular)):
        compound = RNA.fold_compound(
            strand, RNA.md(circ=int(circular)), RNA.OPTION_MFE | RNA.OPTION_PF
        )
        compound.params_subst(energies)
        compound.exp_params_subst(weights)
        if known is not None:
            _constrain(compound, real, known)
        if reactivities is not None:
            _add_reactivities(compound, real, reactivities)
        if guide is not None and index == 0:
            _add_pair_energies(compound, real, guide, encode("".join(chains)))
        brackets, energy = compound.mfe()
        compound.exp_params_rescale(energy)
        compound.pf()
        probability = np.zeros((len(strand), len(strand)), dtype=np.float32)
        for pair in compound.plist_from_probs(_MIN_PROBABILITY):
            probability[pair.i - 1, pair.j - 1] = pair.p
        if index == 1 and probability.any():
            brackets, _ = compound.MEA()
        partner = np.array(RNA.ptable(brackets)[1:]) - 1
        maps += [np.triu(partner[:, None] == np.arange(len(strand))), probability]
    dense = np.stack(maps, axis=-1)[np.ix_(real, real)]
    i, j = np.nonzero(dense.any(-1))
    return PairChannels(np.stack([i, j], axis=-1), dense[i, j].astype(np.float32))


def predict_quadruplexes(
    chains: tuple[str, ...], free: Bool[np.ndarray, " res"]
) -> Bool[np.ndarray, " res"]:
    """The G in those quadruplexes of `free` residues that clearly lower the free energy."""
    letters = "".join(np.where(free, list("".join(chains)), "N"))
    strand = _LINKER.join(split_chains(letters, chain_index(chains)))
    if _FOUR_RUNS.search(strand):
        marks, energy = RNA.fold_compound(strand, RNA.md(gquad=1)).mfe()
        if "+" in marks and energy < RNA.fold(strand)[1] - _MIN_QUADRUPLEX_GAIN:
            return np.isin(list(marks), ["+", "~"])[_real_places(chains)]
    return np.zeros_like(free)


def _real_places(chains: tuple[str, ...]) -> Int[np.ndarray, " res"]:
    """Where each residue is in the strand that has linkers."""
    chain = chain_index(chains)
    return np.arange(len(chain)) + len(_LINKER) * chain


def _add_reactivities(
    compound: Any, real: Int[np.ndarray, " res"], reactivities: Float[np.ndarray, " res"]
) -> None:
    """A negative reactivity is noise around zero."""
    energies = _PROBING_SLOPE * np.log1p(np.maximum(reactivities, 0)) + _PROBING_INTERCEPT
    for residue in np.flatnonzero(np.isfinite(energies)):
        compound.sc_add_stack(int(real[residue]) + 1, float(energies[residue]))


def _add_pair_energies(
    compound: Any,
    real: Int[np.ndarray, " res"],
    energies: Float[np.ndarray, "res res"],
    letters: Int[np.ndarray, " res"],
) -> None:
    i, j = np.nonzero(np.triu(CAN_PAIR[letters[:, None], letters] & (np.abs(energies) >= 0.05), 1))
    for first, second, energy in zip(real[i] + 1, real[j] + 1, energies[i, j], strict=True):
        compound.sc_add_bp(int(first), int(second), float(energy))


def _constrain(
    compound: Any, real: Int[np.ndarray, " res"], known: Int[np.ndarray, " res"]
) -> None:
    """Enforce the known pairs that nest; the rest, pseudoknots among them, are kept free."""
    for residue in real[known == HELD_UNPAIRED]:
        compound.hc_add_up(int(residue) + 1)
    closing: list[int] = []
    sequence = compound.sequence
    for i in np.flatnonzero(known > np.arange(len(known))):
        first, second = int(real[i]), int(real[known[i]])
        while closing and closing[-1] < first:
            closing.pop()
        pairable = sequence[first] + sequence[second] in ("AU", "UA", "CG", "GC", "GU", "UG")
        if pairable and second - first > RNA.TURN and (not closing or second < closing[-1]):
            closing.append(second)
            compound.hc_add_bp(
                first + 1,
                second + 1,
                RNA.CONSTRAINT_CONTEXT_ALL_LOOPS | RNA.CONSTRAINT_CONTEXT_ENFORCE,
            )
        else:
            compound.hc_add_up(first + 1)
            compound.hc_add_up(second + 1)
