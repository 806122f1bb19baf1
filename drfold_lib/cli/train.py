"""`drfold train`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from drfold_lib.training.options import HELP, Options

_DEFAULT = Options()
_PACKING = "Packing a folder"


def train(
    data: Annotated[Path, Argument(help="A folder of PDB or mmCIF files, or a packed data set.")],
    out: Annotated[Path, Option("--out", "-o", help="The run's folder. A rerun resumes it.")],
    validation: Annotated[Path | None, Option(help="Held-out structures, in either form.")] = None,
    before: Annotated[
        datetime | None,
        Option(
            formats=["%Y-%m-%d"],
            help="Train only on entries released before this day.",
            rich_help_panel=_PACKING,
        ),
    ] = None,
    families: Annotated[
        Path | None,
        Option(
            help="Stockholm alignments whose members are threaded onto the structures.",
            rich_help_panel=_PACKING,
        ),
    ] = None,
    mutants: Annotated[
        int,
        Option(min=0, help="Mutants of a sequence with no relatives.", rich_help_panel=_PACKING),
    ] = 12,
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
    preset: Annotated[str, Option(help=HELP["preset"])] = _DEFAULT.preset,
    kind: Annotated[str, Option(help=HELP["kind"])] = _DEFAULT.kind,
    init: Annotated[Path | None, Option(help=HELP["init"])] = _DEFAULT.init,
    steps: Annotated[int, Option(help=HELP["steps"])] = _DEFAULT.steps,
    seed: Annotated[int, Option(help=HELP["seed"])] = _DEFAULT.seed,
    learning_rate: Annotated[float, Option(help=HELP["learning_rate"])] = _DEFAULT.learning_rate,
    weight_decay: Annotated[float, Option(help=HELP["weight_decay"])] = _DEFAULT.weight_decay,
    decay: Annotated[float, Option(help=HELP["decay"])] = _DEFAULT.decay,
    crop: Annotated[int, Option(help=HELP["crop"])] = _DEFAULT.crop,
    batch_pairs: Annotated[int, Option(help=HELP["batch_pairs"])] = _DEFAULT.batch_pairs,
    frames_rate: Annotated[float, Option(help=HELP["frames_rate"])] = _DEFAULT.frames_rate,
    precision: Annotated[str, Option(help=HELP["precision"])] = _DEFAULT.precision,
    checkpointing: Annotated[bool, Option(help=HELP["checkpointing"])] = _DEFAULT.checkpointing,
    devices: Annotated[int, Option(help=HELP["devices"])] = _DEFAULT.devices,
    workers: Annotated[int, Option(help=HELP["workers"])] = _DEFAULT.workers,
    check_every: Annotated[int, Option(help=HELP["check_every"])] = _DEFAULT.check_every,
) -> None:
    """Train a network on known structures."""
    options = Options(**{name: value for name, value in locals().items() if name in HELP})
    from drfold_lib.training.packing import PackOptions, packed

    contacts = kind == "contacts"
    packing = PackOptions(
        before and before.date(), mutants, families, templates and not contacts, contacts
    )
    data = packed(data, out / "train.npz", packing, cores)
    if validation is not None:
        validation = packed(
            validation,
            out / "validation.npz",
            PackOptions(mutants=0, templates=False, contacts=contacts),
            cores,
        )
    if pack_only:
        print(data)
        return
    from drfold_lib.training import curves, trainer

    weights = trainer.train(data, out, options, validation, cores)
    curves.plot_curves(out / trainer.CURVES_FILE, out / "curves.png")
    print(weights)
