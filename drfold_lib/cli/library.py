"""`drfold library`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from drfold_lib.errors import InputError

app = typer.Typer(help="Make a library of known structures as templates.", no_args_is_help=True)

_WWPDB = "https://files.wwpdb.org/pub/pdb"
#: Where `fetch` keeps the entries, inside the library's folder.
_DOWNLOADS = "wwpdb"
_MAX_LISTED = 10

_Out = Annotated[Path, Option("--out", "-o", help="The library's folder. A rerun updates it.")]
_Cores = Annotated[int, Option(min=1, help="Processes that read structure files.")]


@app.command()
def build(
    folder: Annotated[Path, Argument(help="PDB or mmCIF files, plain or gzipped, at any depth.")],
    out: _Out,
    cores: _Cores = 1,
) -> None:
    """Build a library from a folder of structures."""
    from drfold_lib.features.templates.building import SKIPPED_FILE, build_library

    report = build_library(folder, out, cores)
    for path, reason in list(report.skipped.items())[:_MAX_LISTED]:
        typer.echo(f"skipped {path}: {reason}", err=True)
    typer.echo(f"{out}: {report.templates} templates, {report.undated} of them undated")
    typer.echo(f"{report.files} files, {report.parsed} new or changed")
    if report.skipped:
        typer.echo(f"{len(report.skipped)} skipped, listed in {out / SKIPPED_FILE}")


@app.command()
def fetch(
    out: _Out,
    entry: Annotated[
        list[str] | None, Option(help="Download only this PDB entry. May be repeated.")
    ] = None,
    url: Annotated[str, Option(help="The `pub/pdb` folder of wwPDB or of a mirror.")] = _WWPDB,
    connections: Annotated[int, Option(min=1, max=16, help="Downloads at a time.")] = 4,
    verify: Annotated[
        bool, Option("--verify", help="Check earlier downloads too, and replace damaged ones.")
    ] = False,
    cores: _Cores = 1,
) -> None:
    """Download the RNA entries of wwPDB and build a library from them."""
    from drfold_lib.features.templates.building import claim_folder
    from drfold_lib.features.templates.fetching import fetch_entries

    claim_folder(out)
    report = fetch_entries(url, out / _DOWNLOADS, entry, connections, verify)
    typer.echo(f"{report.entries} entries, {report.downloaded} downloaded")
    for reason in report.failed.values():
        typer.echo(f"failed {reason}", err=True)
    if len(report.failed) < report.entries:
        build(out / _DOWNLOADS, out, cores)
    if report.failed:
        raise InputError(f"{len(report.failed)} entries failed; run the command again to get them")
