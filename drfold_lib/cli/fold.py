"""`drfold fold`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def fold(
    folder: Annotated[Path, Argument(help="A work folder with seq.fasta, e2e_*.npy and geo.npy.")],
    out: Annotated[Path, Option("--out", "-o", help="The model, as .pdb or .cif.")],
) -> None:
    """Fold a work folder in DRfold's format into an all-atom model, without minimising it."""
    from drfold_lib.atoms.rebuild import rebuild
    from drfold_lib.folding.work_folder import fold_work_folder
    from drfold_lib.structure.writing import write_structure

    write_structure(rebuild(fold_work_folder(folder)), out)
