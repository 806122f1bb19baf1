"""From beads, or any other coarse or faulty model, to every heavy atom.

This takes the place of the paper's Arena step. It departs from it in choosing among many
conformers, not A-form alone, and in tethering the beads where Arena freezes them.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.spatial import KDTree

from drfold_lib.atoms import conformers
from drfold_lib.atoms import skeleton as sk
from drfold_lib.atoms.blueprint import Blueprint
from drfold_lib.atoms.known_shapes import pair_shapes
from drfold_lib.atoms.relaxation import FORCEFUL_STAGES, GHOST, STAGES, Relaxation
from drfold_lib.errors import InputError
from drfold_lib.metrics.soundness import ROUNDING_MARGIN, find_faults, hydroxyl_ends, required_links
from drfold_lib.metrics.stereochemistry import bond_rmsd
from drfold_lib.structure.frames import N
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import (
    ATOM_INDEX,
    ATOM_MASK,
    BACKBONE_ATOMS,
    COMPLEMENT,
    PHOSPHATE_SLOTS,
    encode,
)
from drfold_lib.structure.pairs import canonical_partners, greedy_partners
from drfold_lib.targets.target import Restraint

#: The least error in Å ascribed to a coarse model's atoms. Folding smooths them, so they fit odd
#: conformers better than they fit the truth.
_COARSE_NOISE = 0.5
#: A model with a smaller share of its heavy atoms is coarse.
_COARSE_SHARE = 0.3
#: Rounds of mending: for any strain, and in all for faults that make a model unsound.
_STRAIN_ROUNDS, _MAX_ROUNDS = 3, 12
#: Bonds this many Å RMS from ideal are held by a knot, which minimisation would not undo.
_KNOTTED = 0.018
#: Each round multiplies the trust in strained residues, and later ones that in all, by this.
_LOOSENING, _SLACKENING = 0.25, 0.4
#: Each round moves strained residues at random by this many Å more than the last did.
_KICK = 0.25
#: Mending moves the residues within this many Å of trouble. Each later round reaches further.
_MENDED, _WIDENING = 10.0, 1.3
#: The most residues, on average, within so many Å of a residue's centre. Dense natives have 6.
_MAX_CROWD, _CROWD_RADIUS = 7.5, 10.0
_MAX_DILATION = 20.0


def rebuild(
    structure: Structure,
    partners: Int[np.ndarray, " res"] | None = None,
    seed: int = 0,
    restraints: Sequence[Restraint] = (),
    pairs: Sequence[Restraint] = (),
    circular: bool = False,
    held: Bool[np.ndarray, " res"] | None = None,
) -> Structure:
    """A complete model near `structure`, with ideal geometry, paired bases and no overlaps.

    `partners` gives each residue's canonical partner or -1; without it, pairs are read from the
    coordinates. An `N` becomes its partner's complement, or U. A 5' hydroxyl is kept. If no mending
    makes the model sound, the last attempt is returned, and `soundness_faults` says what is wrong.
    `pairs` are the non-canonical ones. A ring stays closed, and `circular` closes one. The
    atoms of `held` residues are known, and move as little as they can.
    """
    _check(structure, partners)
    links = required_links(structure)
    structure = _with_known_letters(structure, partners)
    letters = encode(structure.sequence)
    given = _uncrowded(sk.with_standard_phosphates(structure.coordinates))
    known = sk.skeletons(given, letters)
    guessed = conformers.with_guessed_beads(known, links)
    fits = conformers.SuiteFits(guessed, links)
    is_coarse = structure.present.sum() < _COARSE_SHARE * ATOM_MASK[letters].sum()
    noise = max(fits.noise, _COARSE_NOISE * is_coarse)
    if partners is None:
        helical = conformers.helical_partners(known, letters, links, fits.noise)
        partners = _merged(helical, canonical_partners(structure))
    partners = conformers.feasible_partners(partners, guessed, letters, links)
    chosen, shapes = fits.likeliest(letters, partners, noise), pair_shapes(pairs, structure)
    circular = circular or structure.is_circular
    blueprint = Blueprint(letters, links, partners, chosen, shapes, circular)
    absent = np.zeros_like(blueprint.mask)
    absent[hydroxyl_ends(structure), PHOSPHATE_SLOTS] = True
    relaxation = Relaxation(blueprint, given, noise, restraints, absent, held)
    x = relaxation.run(blueprint.laid_on(guessed)[blueprint.mask], (GHOST, *STAGES))
    return _mended(structure, relaxation, x, absent, np.random.default_rng(seed))


def _check(structure: Structure, partners: Int[np.ndarray, " res"] | None) -> None:
    if not len(structure):
        raise InputError("the model has no residues")
    if np.isinf(structure.coordinates).any():
        raise InputError("the model has infinite coordinates")
    if not (placed := structure.present.any(1)).all():
        number = structure.numbers[placed.argmin()]
        raise InputError(f"residue {number} has no RNA heavy atom; give it one, or remove it")
    if partners is None:
        return
    if np.shape(partners) != (len(structure),) or partners.max() >= len(structure):
        raise InputError(f"give a partner, or -1, for each of the {len(structure)} residues")
    paired = np.flatnonzero(partners >= 0)
    if (partners[partners[paired]] != paired).any():
        raise InputError("the partners are not mutual: if i pairs with j, j must pair with i")


def _with_known_letters(
    structure: Structure, partners: Int[np.ndarray, " res"] | None
) -> Structure:
    """Name each `N`, and keep of its base the glycosidic nitrogen alone."""
    sequence, coordinates = list(structure.sequence), structure.coordinates.copy()
    nitrogens = structure.beads[:, N]
    for residue in np.flatnonzero(np.array(sequence) == "N"):
        partner = -1 if partners is None else partners[residue]
        sequence[residue] = "U" if partner < 0 else COMPLEMENT.get(sequence[partner], "U")
        coordinates[residue, len(BACKBONE_ATOMS) :] = np.nan
        name = "N9" if sequence[residue] in "AG" else "N1"
        coordinates[residue, ATOM_INDEX[name]] = nitrogens[residue]
    coordinates[~ATOM_MASK[encode("".join(sequence))]] = np.nan
    return dataclasses.replace(structure, sequence="".join(sequence), coordinates=coordinates)


def _uncrowded(given: Float[np.ndarray, "res atom 3"]) -> Float[np.ndarray, "res atom 3"]:
    """Move the residues of a collapsed model apart until atoms could fit between them."""
    centres = np.nanmean(given, axis=1)
    tree, dilation = KDTree(centres), 1.0
    while tree.count_neighbors(tree, _CROWD_RADIUS / dilation) > (_MAX_CROWD + 1) * len(given):
        dilation *= 1.03
        if dilation > _MAX_DILATION:
            raise InputError("the model's residues lie on top of each other; check its coordinates")
    return given + (dilation - 1) * (centres - centres.mean(0))[:, None]


def _merged(
    first: Int[np.ndarray, " res"], second: Int[np.ndarray, " res"]
) -> Int[np.ndarray, " res"]:
    own, partner = np.tile(np.arange(len(first)), 2), np.r_[first, second]
    return greedy_partners(len(first), own[partner >= 0], partner[partner >= 0])


def _mended(
    structure: Structure,
    relaxation: Relaxation,
    x: Float[np.ndarray, "atom 3"],
    absent: Bool[np.ndarray, "res atom"],
    random: np.random.Generator,
) -> Structure:
    """Loosen, shake and relax the residues in trouble, until there are none."""
    mask = ATOM_MASK[encode(structure.sequence)]
    for attempt in range(_MAX_ROUNDS + 1):
        coordinates = np.full_like(structure.coordinates, np.nan)
        coordinates[mask] = x
        coordinates[absent] = np.nan
        model = dataclasses.replace(structure, coordinates=coordinates)
        faults, troubled = find_faults(model, ROUNDING_MARGIN), relaxation.strained(x)
        for fault in faults:
            troubled[fault.residues] = True
        tolerable = attempt >= _STRAIN_ROUNDS and not faults
        if tolerable and (bond_rmsd(model) or 0.0) < _KNOTTED:
            break
        if not troubled.any() or attempt == _MAX_ROUNDS:
            break
        relaxation.trust[troubled] *= _LOOSENING
        forceful = attempt >= _STRAIN_ROUNDS
        if forceful:
            # A knot is pulled tight from afar.
            relaxation.trust *= _SLACKENING
        kicks = (
            random.normal(0.0, _KICK * min(attempt, _STRAIN_ROUNDS), (len(mask), 3))
            * troubled[:, None]
        )
        x = x + kicks[np.nonzero(mask)[0]]
        radius = _MENDED * _WIDENING ** max(attempt + 1 - _STRAIN_ROUNDS, 0)
        moving = relaxation.around(x, troubled, radius)
        x = relaxation.run(x, FORCEFUL_STAGES if forceful else STAGES, moving)
    return model
