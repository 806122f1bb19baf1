import dataclasses
import random

import numpy as np
import openmm
import pytest
import typer
from openmm import app, unit
from typer.testing import CliRunner

from drfold_lib.atoms import amber, parameters, protonation
from drfold_lib.atoms.minimise import UnsoundModelError, minimise
from drfold_lib.atoms.rebuild import rebuild
from drfold_lib.cli.refine import refine
from drfold_lib.errors import InputError
from drfold_lib.metrics.scores import score
from drfold_lib.metrics.soundness import required_links, soundness_faults
from drfold_lib.structure.nucleotides import ATOM_INDEX
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure


def test_geometry_is_clean_and_the_fold_stays(pseudoknot):
    start = rebuild(pseudoknot)
    model = minimise(start)
    scores = score(model, start, ["sound", "clashscore", "bond_rmsd", "angle_rmsd", "rmsd"])
    assert scores["sound"] and scores["clashscore"] < 10
    assert scores["bond_rmsd"] < 0.02 and scores["angle_rmsd"] < 3
    assert 0.01 < scores["rmsd"] < 0.3


def test_amber_energy_falls_and_each_phosphate_has_its_charge(helix):
    links = required_links(helix)
    system = amber.amber_for(helix, links, protonation.protonate(helix, links))
    context = openmm.Context(system.system, openmm.VerletIntegrator(1.0))

    def energy(model):
        context.setPositions(protonation.protonate(model, links).positions[system.order] / 10)
        return context.getState(getEnergy=True).getPotentialEnergy()

    assert energy(minimise(helix)) < energy(helix)
    force = next(f for f in system.system.getForces() if isinstance(f, openmm.NonbondedForce))
    charges = [force.getParticleParameters(k)[0] for k in range(force.getNumParticles())]
    assert unit.sum(charges)._value == pytest.approx(-len(helix), abs=0.01)


def test_cached_residues_give_the_forces_of_openmms_own_system(predicted):
    model = predicted("trna").select(np.r_[:9, 20, 30:34, 40, 50:56, 60:62, 70:76])
    model.coordinates[[10, 14], :3] = np.nan
    links = required_links(model)
    molecule = protonation.protonate(model, links)
    ours = amber.amber_for(model, links, molecule)
    theirs = app.ForceField("amber14/RNA.OL3.xml").createSystem(
        protonation.topology(model, links, molecule),
        nonbondedMethod=app.CutoffNonPeriodic,
        nonbondedCutoff=amber.CUTOFF,
    )
    positions, forces = np.random.default_rng(0).normal(molecule.positions, 0.02)[ours.order], []
    for system in (ours.system, theirs):
        reference = openmm.Platform.getPlatformByName("Reference")
        context = openmm.Context(system, openmm.VerletIntegrator(1.0), reference)
        context.setPositions(positions / 10)
        forces.append(context.getState(forces=True).getForces(asNumpy=True)._value)
    np.testing.assert_allclose(*forces, atol=0.01)


def test_minimisation_stops_once_it_has_converged(pseudoknot):
    start = rebuild(pseudoknot)
    np.testing.assert_array_equal(
        minimise(start, steps=20).coordinates, minimise(start, steps=500).coordinates
    )


def test_result_does_not_depend_on_what_ran_before(helix, duplex):
    parameters._by_kind.clear()
    amber._latest.clear()
    first = minimise(helix)
    minimise(dataclasses.replace(helix, coordinates=np.roll(helix.coordinates, 1, axis=-1)))
    np.testing.assert_array_equal(minimise(helix).coordinates, first.coordinates)
    minimise(first, steps=3)
    np.testing.assert_array_equal(minimise(helix).coordinates, first.coordinates)
    parameters._by_kind.clear()
    minimise(duplex("GAC", "GUC")[0], steps=3)
    np.testing.assert_array_equal(minimise(helix).coordinates, first.coordinates)


@pytest.mark.parametrize("kept", [[0], [0, 1], [0, 1, 4, 5, 7]])
def test_lone_residues_and_gaps_are_termini(helix, kept, caplog):
    part = helix.select(np.array(kept))
    model = minimise(part, steps=20)
    assert soundness_faults(model) == [] and not caplog.records
    assert 0 < np.nanmax(np.abs(model.coordinates - part.coordinates)) < 0.5


def test_hydrogens_agree_with_pdbfixer_and_are_repeatable(helix):
    ours, state = protonation.protonate(helix, required_links(helix)), random.getstate()
    theirs, again = (protonation.with_pdbfixer_hydrogens(helix, ours, 1) for _ in range(2))
    np.testing.assert_array_equal(theirs.positions, again.positions)
    assert random.getstate() == state
    added = slice(helix.present.sum(), None)
    gaps = np.linalg.norm(ours.positions[added, None] - theirs.positions[added], axis=-1).min(1)
    assert 0 < np.median(gaps) < 0.3


def test_hydrogens_on_the_wrong_side_do_not_invert_the_sugar(helix):
    links = required_links(helix)
    molecule = protonation.protonate(helix, links)
    system = amber.amber_for(helix, links, molecule)
    for residue, name in enumerate(("C1'", "C2'", "C3'", "C4'"), start=1):
        centre = protonation.atom_index(helix)[residue, ATOM_INDEX[name]]
        hydrogen = helix.present.sum() + np.flatnonzero(molecule.parents == centre)
        molecule.positions[hydrogen] = 2 * molecule.positions[centre] - molecule.positions[hydrogen]
    coordinates = helix.coordinates.copy()
    coordinates[helix.present] = system.minimise(molecule, 15.0, 100, "CPU", 1)
    assert soundness_faults(dataclasses.replace(helix, coordinates=coordinates)) == []


def _blow_up(atoms):
    raise openmm.OpenMMException("Particle coordinate is NaN")


@pytest.mark.parametrize("spoil", [_blow_up, lambda atoms: atoms * np.nan, lambda atoms: -atoms])
def test_failed_run_is_retried(helix, monkeypatch, spoil, caplog):
    real, spoilers = amber.Amber.minimise, iter([spoil, lambda atoms: atoms])
    monkeypatch.setattr(amber.Amber, "minimise", lambda *given: next(spoilers)(real(*given)))
    model = minimise(helix, steps=20)
    assert soundness_faults(model) == [] and model is not helix and not caplog.records


def test_sound_model_outlives_every_failure(helix, monkeypatch, caplog):
    monkeypatch.setattr(amber.Amber, "minimise", lambda *given: _blow_up(None))
    assert minimise(helix) is helix
    assert "NaN" in caplog.text


def test_model_that_stays_unsound_says_why(helix, monkeypatch):
    monkeypatch.setattr("drfold_lib.atoms.rebuild.rebuild", lambda structure, *rest: structure)
    with pytest.raises(UnsoundModelError, match="chirality"):
        minimise(dataclasses.replace(helix, coordinates=-helix.coordinates))


def test_listed_cuda_that_cannot_start_is_not_used(monkeypatch):
    monkeypatch.setattr(amber, "_context", lambda *given, **named: _blow_up(None))
    assert not amber.cuda_starts.__wrapped__()


def test_zero_steps_is_no_minimisation(helix):
    assert minimise(helix, steps=0) is helix


def run_refine(*arguments):
    command = typer.Typer()
    command.command()(refine)
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("name", ["out.pdb", "new/out.cif"])
def test_refine_turns_beads_into_a_sound_file(duplex, tmp_path, name):
    write_structure(duplex("GACUGC", "GCAGUC")[0], tmp_path / "beads.pdb")
    assert run_refine(tmp_path / "beads.pdb", "-o", tmp_path / name).exit_code == 0
    model = read_structure(tmp_path / name)
    assert model.chains == ("GACUGC", "GCAGUC") and soundness_faults(model) == []


def refined(tmp_path, given, *options):
    """The result, how far its furthest atom moved, and what the command said."""
    if not isinstance(given, str):
        write_structure(given, tmp_path / "in.pdb")
    else:
        (tmp_path / "in.pdb").write_text(given)
    said = run_refine(tmp_path / "in.pdb", "-o", tmp_path / "out.pdb", *options).output
    before, after = (read_structure(tmp_path / name) for name in ("in.pdb", "out.pdb"))
    assert soundness_faults(after) == [] and (before.present == after.present).all()
    return after, np.nanmax(np.abs(after.coordinates - before.coordinates)), said


@pytest.mark.parametrize("first", [1, 7])
def test_refine_keeps_two_strands_that_only_ter_parts(helix, tmp_path, first):
    numbers = np.r_[1:7, first : first + 6]
    write_structure(dataclasses.replace(helix, numbers=numbers), tmp_path / "a.pdb")
    text = (tmp_path / "a.pdb").read_text().splitlines()
    model, moved, _ = refined(tmp_path, "".join(f"{line[:21]}A{line[22:]}\n" for line in text))
    assert "".join(model.chain_names) == "AAAAAABBBBBB" and moved < 1


def test_refine_names_a_gap_and_closes_it_only_when_asked(predicted, tmp_path):
    gapped = predicted("hairpin").select(np.r_[:8, 13:22])
    gapped = dataclasses.replace(gapped, numbers=np.arange(1, 18))
    model, moved, said = refined(tmp_path, gapped)
    assert moved < 1 and "ends the chain" in said and "between A/A8 and A/C9" in said
    assert set(model.chain_names) == {"A"}
    model, _, said = refined(tmp_path, gapped, "--close-gaps")
    assert model.linked.all() and "closed a gap" in said and "between A/A8 and A/C9" in said


@pytest.mark.parametrize("kept", [range(12), [0], [0, 1, 2]])
def test_refine_keeps_a_hydroxyl_end_and_minimises_it(helix, tmp_path, caplog, kept):
    given = helix.select(np.array(kept))
    given.coordinates[0, :3] = np.nan
    _, moved, _ = refined(tmp_path, given)
    assert moved < 1 and not caplog.records
    links = required_links(given)
    molecule = protonation.with_pdbfixer_hydrogens(given, protonation.protonate(given, links), 0)
    assert np.isfinite(molecule.positions).all()


@pytest.mark.parametrize(("copies", "length", "limit"), [(201, 2, "200"), (150, 70, "10,000")])
def test_refine_refuses_too_many_chains_or_nucleotides(tmp_path, copies, length, limit):
    line = "ATOM      1  P     G  {:4}    {:8.3f}{:8.3f}   0.000\n"
    strands = ("".join(line.format(k, 6 * k, 20 * n) for k in range(length)) for n in range(copies))
    (tmp_path / "a.pdb").write_text("TER\n".join(strands))
    with pytest.raises(InputError, match=f"past the limit of {limit};"):
        run_refine(tmp_path / "a.pdb", "-o", tmp_path / "b.pdb")


def test_refine_names_the_file_at_fault_and_writes_nothing(helix, tmp_path):
    write_structure(
        dataclasses.replace(helix, coordinates=helix.coordinates * 0), tmp_path / "a.pdb"
    )
    with pytest.raises(InputError, match=r"a\.pdb.*on top of each other"):
        run_refine(tmp_path / "a.pdb", "-o", tmp_path / "b.pdb")
    with pytest.raises(InputError, match=r"b\.xyz.*\.pdb or \.cif"):
        run_refine(tmp_path / "a.pdb", "-o", tmp_path / "b.xyz")
    assert [path.name for path in tmp_path.iterdir()] == ["a.pdb"]
