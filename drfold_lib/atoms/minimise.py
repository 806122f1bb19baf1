"""The last step of refinement: a short AMBER minimisation that keeps a model sound."""

import dataclasses
import logging
from typing import NamedTuple

import numpy as np
import openmm
from jaxtyping import Int

from drfold_lib.atoms.amber import amber_for, best_platform
from drfold_lib.atoms.protonation import protonate, with_pdbfixer_hydrogens
from drfold_lib.errors import InputError
from drfold_lib.metrics.soundness import ROUNDING_MARGIN, required_links, soundness_faults
from drfold_lib.metrics.stereochemistry import angle_rmsd, bond_rmsd
from drfold_lib.structure.model import Structure

#: The paper takes 0.03 steps an atom, or 60 at 60 nt. A rebuilt model has only local strain, and
#: most converge in a few, whatever their length.
DEFAULT_STEPS = 20
#: A result must have RMS deviations from ideal geometry under these, in Å and degrees.
MAX_BOND_RMSD, MAX_ANGLE_RMSD = 0.02, 3.0
_REBUILDS = 2

_log = logging.getLogger(__name__)


class UnsoundModelError(InputError):
    """No rebuild of the model is sound. The message lists the faults that remain."""


class _Attempt(NamedTuple):
    #: Of the tether on each heavy atom, in kJ/mol/Å².
    stiffness: float
    #: On the CPU, with PDBFixer's hydrogens.
    cautious: bool


_ATTEMPTS = (_Attempt(3.0, cautious=False), _Attempt(200.0, cautious=True))


def minimise(
    structure: Structure,
    partners: Int[np.ndarray, " res"] | None = None,
    steps: int | None = None,
    threads: int = 1,
    seed: int = 0,
) -> Structure:
    """A sound model: `structure` after at most `steps` of L-BFGS in AMBER14.

    An unsound model is first rebuilt with these `partners`. A run that fails is tried again more
    cautiously; if that fails too, the sound model is returned unminimised, with a logged warning.
    """
    steps = DEFAULT_STEPS if steps is None else steps
    if steps < 0 or threads < 1:
        raise InputError("minimisation needs zero or more steps, and one or more threads")
    start = _made_sound(structure, partners, seed)
    # To OpenMM, zero steps means no limit.
    if steps == 0:
        return start
    for attempt in _ATTEMPTS:
        try:
            model = _run(start, attempt, steps, threads, seed)
            faults = _faults(model)
        except openmm.OpenMMException as error:
            faults = [str(error)]
        if not faults:
            return model
    _log.warning("minimisation failed (%s); the model is kept as it was", "; ".join(faults))
    return start


def _made_sound(
    structure: Structure, partners: Int[np.ndarray, " res"] | None, seed: int
) -> Structure:
    faults = soundness_faults(structure, ROUNDING_MARGIN)
    for attempt in range(1, _REBUILDS + 1):
        if faults:
            # Seldom needed, and Numba takes longer to start than a model to minimise.
            from drfold_lib.atoms.rebuild import rebuild

            structure = rebuild(structure, partners, seed + attempt)
            faults = soundness_faults(structure, ROUNDING_MARGIN)
    if faults:
        raise UnsoundModelError(f"the model is too tangled to make sound: {'; '.join(faults)}")
    return structure


def _run(start: Structure, attempt: _Attempt, steps: int, threads: int, seed: int) -> Structure:
    links = required_links(start)
    molecule = protonate(start, links)
    if attempt.cautious:
        molecule = with_pdbfixer_hydrogens(start, molecule, seed)
    platform = "CPU" if attempt.cautious else best_platform()
    coordinates = start.coordinates.copy()
    coordinates[start.present] = amber_for(start, links, molecule).minimise(
        molecule, attempt.stiffness, steps, platform, threads
    )
    return dataclasses.replace(start, coordinates=coordinates)


def _faults(model: Structure) -> list[str]:
    if faults := soundness_faults(model, ROUNDING_MARGIN):
        return faults
    bonds, angles = bond_rmsd(model) or 0.0, angle_rmsd(model) or 0.0
    if bonds > MAX_BOND_RMSD or angles > MAX_ANGLE_RMSD:
        return [f"bonds are {bonds:.3f} Å and angles {angles:.1f}° from ideal"]
    return []
