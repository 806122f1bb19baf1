"""`drfold refine`."""

from pathlib import Path
from typing import Annotated

import typer

from drfold_lib.errors import InputError


def refine(
    model: Annotated[
        Path, typer.Argument(metavar="IN", help="A coarse or complete model, as PDB or mmCIF.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="Ends in .pdb or .cif.")
    ],
    steps: Annotated[
        int | None, typer.Option(min=0, help="The most minimisation steps; 0 only rebuilds.")
    ] = None,
    threads: Annotated[int, typer.Option(min=1, help="For OpenMM.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="For shaking tangles loose.")] = 0,
    close_gaps: Annotated[
        bool, typer.Option("--close-gaps", help="Join neighbours by number, however far apart.")
    ] = False,
) -> None:
    """Rebuild every heavy atom of a model's RNA, and minimise it."""
    from drfold_lib.metrics.limits import require_scorable
    from drfold_lib.structure.chains import listed, open_links
    from drfold_lib.structure.reading import read_entry
    from drfold_lib.structure.writing import check_suffix, write_structure

    check_suffix(output)
    if output.is_dir():
        raise InputError(f"{output}: is a folder; name the file to write")
    entry = read_entry(model, jumps=not close_gaps)
    try:
        require_scorable(entry.structure, "model")
        from drfold_lib.atoms.minimise import minimise
        from drfold_lib.atoms.rebuild import rebuild

        refined = rebuild(entry.structure, seed=seed)
        refined = minimise(refined, steps=steps, threads=threads, seed=seed)
    except InputError as error:
        raise InputError(f"{model}: {error}") from error
    write_structure(refined, output)
    chains = len(refined.chains)
    typer.echo(
        f"{output}: {len(refined)} nucleotides, sound" + f", in {chains} chains" * (chains > 1)
    )
    closed = open_links(entry.structure)
    for note in entry.notes + [f"closed a gap of {listed(closed)}"] * bool(closed):
        typer.echo(f"note: {note}")
