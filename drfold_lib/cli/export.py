"""`drfold export`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from drfold_lib.errors import InputError
from drfold_lib.files import atomic_path


class Form(StrEnum):
    MD = "md"
    ENSEMBLE = "ensemble"
    CASP = "casp"
    KAGGLE = "kaggle"


def export(
    results: Annotated[Path, typer.Argument(metavar="OUT", help="The output of `drfold predict`.")],
    form: Annotated[
        Form,
        typer.Option(
            "--as",
            case_sensitive=False,
            help="md: with hydrogens, for AMBER14. ensemble: all models in one file, superposed. "
            "casp: the TS format. kaggle: the Stanford RNA 3D Folding table.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A folder.")],
    model: Annotated[int, typer.Option(min=1, help="For md: the model's rank.")] = 1,
    author: Annotated[str, typer.Option(help="For casp: your group's code.")] = "0000-0000-0000",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that are not drfold's exports.")
    ] = False,
) -> None:
    """Write the models of a run for simulation, for viewing or for a contest."""
    from drfold_lib.export import formats
    from drfold_lib.export.finished import finished_targets

    if not re.fullmatch(r"[ -~]+", author):
        raise InputError(f"the author {author!r} is not one line of ASCII; give your group's code")
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file; name a folder to export to")
    targets, failed = finished_targets(results)
    if form is Form.KAGGLE:
        files = iter([("submission.csv", formats.kaggle_csv(targets))])
    elif form is Form.CASP:
        files = ((f"{each.name}.ts", formats.casp_ts(each, author)) for each in targets)
    elif form is Form.ENSEMBLE:
        files = ((f"{each.name}.pdb", formats.ensemble_pdb(each)) for each in targets)
    else:
        files = ((f"{each.name}.pdb", formats.md_pdb(each, model)) for each in targets)
    for name, text in files:
        path, content = output / name, text.encode()
        old = path.read_bytes() if path.exists() and not overwrite else content
        if old != content and formats.SIGNATURE.encode() not in old[:1000]:
            raise InputError(f"{path} exists; choose another folder, or add --overwrite")
        with atomic_path(path) as scratch:
            scratch.write_bytes(content)
    for each in failed:
        typer.echo(f"note: {each!r} has no models and is left out; see summary.tsv", err=True)
    typer.echo(f"{output}: {len(targets)} of {len(targets) + len(failed)} targets exported")
