"""The `drfold` command. Each subcommand imports its libraries only when it runs."""

import gc
import sys
from typing import Annotated

import typer

from drfold_lib import __version__
from drfold_lib.cli import library
from drfold_lib.cli.benchmark import benchmark
from drfold_lib.cli.export import export
from drfold_lib.cli.fold import fold
from drfold_lib.cli.predict import contacts, predict
from drfold_lib.cli.refine import refine
from drfold_lib.cli.schema import schema
from drfold_lib.cli.score import score
from drfold_lib.cli.status import status
from drfold_lib.cli.train import train
from drfold_lib.errors import InputError
from drfold_lib.pipeline.running.compiling import numba_cache
from drfold_lib.pipeline.running.worker import RARE_COLLECTION

app = typer.Typer(
    help="Predict RNA 3D structures from sequences.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (predict, status, contacts, fold, refine, score, export, benchmark, train, schema):
    app.command()(command)
app.add_typer(library.app, name="library")


def _echo_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"drfold {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_echo_version, help="Print the version.")
    ] = False,
) -> None:
    # The workflow's jobs choose for themselves, on their own nodes.
    if context.invoked_subcommand not in ("predict", "contacts", "status", "schema"):
        numba_cache()


def main() -> None:
    """Run the command line; bad input ends it with one line and status 2."""
    gc.set_threshold(RARE_COLLECTION)
    try:
        app()
    except InputError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(1)
    finally:
        # The last collection would only free what the end of the process frees anyway.
        gc.freeze()
