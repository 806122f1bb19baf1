"""`drfold train`."""

import inspect
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from drfold_lib.errors import InputError
from drfold_lib.training.options import Options

_PACKING = "Packing a folder"


def train(
    data: Annotated[
        list[Path],
        Argument(help="Folders of structures, files of base pairs, or packed data sets."),
    ],
    out: Annotated[Path, Option("--out", "-o", help="The run's folder. A rerun resumes it.")],
    validation: Annotated[
        Path | None, Option(help="Held-out structures, as a folder or packed.")
    ] = None,
    before: Annotated[
        datetime | None,
        Option(
            formats=["%Y-%m-%d"],
            help="Train only on entries released before this day.",
            rich_help_panel=_PACKING,
        ),
    ] = None,
    since: Annotated[
        datetime | None,
        Option(
            formats=["%Y-%m-%d"],
            help="Train only on entries released on this day or later.",
            rich_help_panel=_PACKING,
        ),
    ] = None,
    families: Annotated[
        Path | None,
        Option(
            help="A folder of alignments whose members are threaded onto the structures.",
            rich_help_panel=_PACKING,
        ),
    ] = None,
    mutants: Annotated[
        int,
        Option(min=0, help="Mutants of a sequence with no relatives.", rich_help_panel=_PACKING),
    ] = 3,
    templates: Annotated[
        bool,
        Option(help="Align the structures to each other as templates.", rich_help_panel=_PACKING),
    ] = True,
    pack_only: Annotated[
        bool, Option("--pack-only", help="Stop once packed.", rich_help_panel=_PACKING)
    ] = False,
    cores: Annotated[
        int, Option(min=1, help="Cores for packing, and for each training process.")
    ] = 1,
    **chosen: Any,
) -> None:
    """Train a network on known structures."""
    options = Options(**chosen)
    from drfold_lib.training.packing import PackOptions, packed

    contacts = options.kind == "contacts"
    last, first = (day and day.date() for day in (before, since))
    packing = PackOptions(last, mutants, families, templates and not contacts, contacts, first)
    if (before or since or families) and not any(path.is_dir() for path in data):
        raise InputError(f"{data[0]}: --before, --since and --families need a folder of structures")
    if (before or since) and (done := [path for path in data if path.suffix == ".npz"]):
        raise InputError(f"{done[0]}: is packed already, so no date can leave out its entries")
    names = ["train.npz", *(f"train_{number}.npz" for number in range(2, len(data) + 1))]
    data = [
        packed(path, out / name, packing, cores) for path, name in zip(data, names, strict=True)
    ]
    if validation is not None:
        validation = packed(
            validation,
            out / "validation.npz",
            PackOptions(mutants=0, templates=False, contacts=contacts),
            cores,
        )
    if pack_only:
        print(*data, sep="\n")
        return
    from drfold_lib.training import curves, trainer

    weights = trainer.train(data, out, options, validation, cores)
    curves.plot_curves(out / trainer.CURVES_FILE, out / "curves.png")
    print(weights)


# Typer reads the signature, so each of `Options` takes the place of `chosen` there.
train.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [*inspect.signature(train).parameters.values()][:-1]
    + [
        inspect.Parameter(
            option.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=option.default,
            annotation=Annotated[option.type, Option(help=option.metadata["help"])],
        )
        for option in fields(Options)
    ]
)
