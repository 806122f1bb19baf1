"""`drfold library`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from drfold_lib.errors import InputError

app = typer.Typer(help="Make a library of known structures as templates.", no_args_is_help=True)

#: Where `fetch` keeps the entries, inside the library's folder.
_DOWNLOADS = "wwpdb"
_MAX_LISTED = 10

_Cores = Annotated[int, Option(min=1, help="Processes that read structure files.")]
_Replace = Annotated[
    bool, Option("--replace", help="Replace a library that was built from other structures.")
]


@app.command()
def build(
    folder: Annotated[Path, Argument(help="PDB or mmCIF files, plain or gzipped, at any depth.")],
    out: Annotated[Path, Option("--out", "-o", help="The library's folder. A rerun updates it.")],
    cores: _Cores = 1,
    replace: _Replace = False,
) -> None:
    """Build a library from a folder of structures."""
    from drfold_lib.features.templates.building import SKIPPED_FILE, build_library
    from drfold_lib.features.templates.library import printable

    report, shown = build_library(folder, out, cores, replace), printable(str(out))
    for path, reason in list(report.skipped.items())[:_MAX_LISTED]:
        typer.echo(f"skipped {printable(str(path))}: {reason}", err=True)
    before = "" if report.earlier is None else f"; it had {report.earlier}"
    typer.echo(f"{shown}: {report.templates} templates, {report.undated} of them undated{before}")
    typer.echo(f"{report.files} files, {report.parsed} new or changed")
    if report.skipped:
        typer.echo(f"{len(report.skipped)} skipped, listed in {Path(shown, SKIPPED_FILE)}")


@app.command()
def fetch(
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="The library's folder, if not the one that `predict` finds."),
    ] = None,
    everything: Annotated[
        bool, Option("--all", help="Download every RNA entry, which takes over 10 GB.")
    ] = False,
    entry: Annotated[
        list[str] | None, Option(help="Download only this PDB entry. May be repeated.")
    ] = None,
    url: Annotated[str | None, Option(help="A mirror's folder that holds `derived_data`.")] = None,
    connections: Annotated[int, Option(min=1, max=16, help="Downloads at a time.")] = 8,
    verify: Annotated[
        bool, Option("--verify", help="Check earlier downloads too, and replace damaged ones.")
    ] = False,
    cores: _Cores = 1,
    replace: _Replace = False,
) -> None:
    """Download RNA entries of wwPDB and build a library from them. A rerun updates it."""
    from drfold_lib.features.templates.archive import Archive
    from drfold_lib.features.templates.building import claim_folder
    from drfold_lib.features.templates.default import default_folder
    from drfold_lib.features.templates.fetching import fetch_entries, outdated, wanted_entries
    from drfold_lib.features.templates.origin import require_same_origin

    if everything and entry:
        raise InputError("--all and --entry contradict each other; give one")
    folder = out or default_folder()
    downloads = folder / _DOWNLOADS
    if not replace:
        require_same_origin(folder, downloads, list(downloads.glob("*.gz")))
    claim_folder(folder)
    typer.echo("Reading the archive's list of sequences", err=True)
    archive = Archive.open(url)
    wanted = wanted_entries(archive, downloads, entry or (), everything)
    needed = outdated(wanted, downloads, verify)
    typer.echo(
        f"{len(wanted):,} of {len(archive.entries):,} RNA entries; {len(needed):,} to download, "
        f"about {sum(each.size for each in needed) / 1e6:,.1f} MB"
    )
    failed = fetch_entries(archive, needed, downloads, connections)
    typer.echo(f"{len(wanted)} entries, {len(needed) - len(failed)} downloaded")
    for reason in failed.values():
        typer.echo(f"failed {reason}", err=True)
    if len(failed) < len(wanted):
        build(downloads, folder, cores, replace=True)
        if out is None:
            typer.echo("`drfold predict` uses this library from now on; --no-library turns it off")
    if failed:
        raise InputError(f"{len(failed)} entries failed; run the command again to get them")
