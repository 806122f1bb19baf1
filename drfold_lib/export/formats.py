"""The text of each exported file."""

import csv
import io
import re
from collections.abc import Sequence

import gemmi
import numpy as np

from drfold_lib import __version__
from drfold_lib.errors import InputError
from drfold_lib.export.finished import Finished
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.reading import read_structure
from drfold_lib.targets.text import located

#: Near the start of every exported file that has room for a remark.
SIGNATURE = "exported by drfold"
_REMARK = f"REMARK   1 {SIGNATURE} {__version__}\n"
#: CASP and Kaggle each take this many models of a target.
_SUBMITTED = 5
_PDB_CHAIN = re.compile(r"\d[A-Za-z0-9]{3}(_[A-Za-z0-9])?")


def md_pdb(target: Finished, rank: int) -> str:
    from drfold_lib.export.dynamics import amber_pdb

    if rank > len(target.models):
        raise InputError(f"{target.id} has no model {rank}; choose up to {len(target.models)}")
    structure = read_structure(path := target.models[rank - 1])
    with located(path):
        return _REMARK + amber_pdb(structure)


def ensemble_pdb(target: Finished) -> str:
    """All models, best first, each laid on the first by least squares on C3'."""
    traces = [read_structure(path).atom("C3'") for path in target.models]
    ensemble, *others = (gemmi.read_structure(str(path)) for path in target.models)
    for other, trace in zip(others, traces[1:], strict=True):
        motion = Frames.fit(trace, traces[0])
        rotation, shift = gemmi.Mat33(motion.rotation.tolist()), gemmi.Vec3(*motion.translation)
        other[0].transform_pos_and_adp(gemmi.Transform(rotation, shift))
        ensemble.add_model(other[0])
    ensemble.renumber_models()
    return _REMARK + ensemble.make_pdb_string(gemmi.PdbWriteOptions(cryst1_record=False))


def casp_ts(target: Finished, author: str) -> str:
    """CASP's TS format. The B-factor column holds the predicted lDDT, as CASP asks."""
    lines = ["PFRMAT TS", f"TARGET {target.name}", f"AUTHOR {author}"]
    lines.append(f"METHOD Predicted and {SIGNATURE} {__version__}")
    for rank, path in enumerate(target.models[:_SUBMITTED], start=1):
        parents = list(filter(_PDB_CHAIN.fullmatch, target.templates[rank - 1]))[:_SUBMITTED]
        records = path.read_text().splitlines()
        lines += [f"MODEL  {rank}", f"PARENT {' '.join(parents) or 'N/A'}"]
        lines += [
            line if line[0] == "A" else "TER" for line in records if line[:3] in ("ATO", "TER")
        ]
        lines.append("END")
    return "\n".join(lines) + "\n"


def kaggle_csv(targets: Sequence[Finished]) -> str:
    """The C1' of each residue in five models. A target with fewer repeats them in turn."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    axes = [f"{axis}_{rank}" for rank in range(1, _SUBMITTED + 1) for axis in "xyz"]
    writer.writerow(["ID", "resname", "resid", *axes])
    for target in targets:
        models = [read_structure(path) for path in target.models[:_SUBMITTED]]
        points = np.hstack([models[k % len(models)].atom("C1'") for k in range(_SUBMITTED)])
        for number, (letter, row) in enumerate(zip(models[0].sequence, points, strict=True), 1):
            writer.writerow([f"{target.id}_{number}", letter, number, *(f"{x:.3f}" for x in row)])
    return text.getvalue()
