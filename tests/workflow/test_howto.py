"""The how-to pages, as a reader would follow them."""

import os
import re
import sys
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from drfold_lib.atoms.rebuild import rebuild
from drfold_lib.structure.model import Structure
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure


def follow(page, project, sheet):
    """Save the page's input as `sheet`, run its blocks in turn, and return what they print."""
    printed = ""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.S):
        if kind in ("csv", "fasta"):
            (project.folder / sheet).write_text(block)
        else:
            program = [sys.executable, "-c"] if kind == "python" else ["sh", "-ec"]
            variables = os.environ | {"PATH": path, "OPENMM_CPU_THREADS": "1"}
            printed += project.run([*program, block], env=variables).stdout
    return printed


def test_a_construct_keeps_its_domain(project, checkout, predicted):
    # The loop's letters on a pseudoknot's backbone: a shape that no prediction would give them.
    loop = "UGCUCCUAGUACGAGAGGACCGGAGUG"
    domain = rebuild(Structure.from_beads((loop,), predicted("knot").beads[: len(loop)]))
    write_structure(domain, project.folder / "domain.cif")
    printed = follow(checkout / "docs/howto-construct.md", project, "construct.csv")
    assert re.search(r"domain\.cif\t.*\t1\.0000\t0\.6136", printed)
    for rank in (1, 2):
        model = read_structure(project.folder / f"results/predictions/construct/model_{rank}.pdb")
        kept, given = (each.coordinates[:27][domain.present] for each in (model, domain))
        _, root = Rotation.align_vectors(kept - kept.mean(0), given - given.mean(0))
        assert root / len(kept) ** 0.5 < 1.0


def test_dynamics_run_from_a_sequence(project, checkout):
    printed = follow(checkout / "docs/howto-dynamics.md", project, "hairpin.fasta")
    assert re.search(r"after 10 steps: -\d+", printed)
    before, after = (read_structure(project.folder / n) for n in ("md/hairpin.pdb", "after.pdb"))
    assert 0 < np.nanmax(np.abs(before.coordinates - after.coordinates)) < 2
