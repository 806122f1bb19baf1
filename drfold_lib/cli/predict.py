"""`drfold predict`: sequences in, ranked all-atom models out."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drfold_lib.cli.status import echo_failures, echo_tally
from drfold_lib.pipeline.stages import STAGE_NAMES

if TYPE_CHECKING:
    from drfold_lib.pipeline.plan import Plan, Row


class Deployment(StrEnum):
    conda = "conda"


def predict(
    targets: Annotated[Path, typer.Argument(help="A FASTA file, or a TSV or CSV sheet.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The result folder.")],
    cores: Annotated[
        int | None, typer.Option("--cores", "-c", min=1, help="Cores to use [1].")
    ] = None,
    models: Annotated[int | None, typer.Option(help="Models for each target [5].")] = None,
    library: Annotated[Path | None, typer.Option(help="A template library.")] = None,
    max_template_date: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="Use no template released later.")
    ] = None,
    until: Annotated[
        str, typer.Option(metavar="STAGE", help=f"Stop after one of {', '.join(STAGE_NAMES)}.")
    ] = STAGE_NAMES[-1],
    config: Annotated[Path | None, typer.Option(help="A YAML file of settings.")] = None,
    profile: Annotated[
        str, typer.Option(help="local, slurm, or a Snakemake profile's folder.")
    ] = "local",
    sdm: Annotated[
        Deployment | None,
        typer.Option(
            "--sdm", "--software-deployment-method", help="Run jobs in conda environments."
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", "-n", help="List the work and change nothing.")
    ] = False,
    forcerun: Annotated[
        list[str] | None,
        typer.Option("--forcerun", "-R", metavar="STAGE", help="Redo it and all that follows."),
    ] = None,
) -> None:
    """Predict structures. Run it again to resume, or after changing targets or settings."""
    from drfold_lib.pipeline import launching
    from drfold_lib.pipeline.configuration import load_settings
    from drfold_lib.pipeline.planning import Request
    from drfold_lib.pipeline.progress import job_failure

    given = {
        "targets": targets,
        "output": output,
        "models": models,
        "library": library,
        "max_template_date": max_template_date,
    }
    settings = load_settings(config, {k: value for k, value in given.items() if value is not None})
    request = Request(cores, until, forcerun or ())
    if dry_run:
        _echo_plan(*launching.preview(settings, request))
        return
    result = launching.predict(settings, request, profile, ["--sdm", sdm.value] if sdm else [])
    echo_failures([(o.row, o.message) for o in result.outcomes if o.status == "failed"], err=True)
    echo_tally(result.outcomes)
    if not result.complete:
        typer.echo(f"error: {job_failure(result.run)}; then run the same command again", err=True)
    allowed = ("ok",) if until == STAGE_NAMES[-1] else ("ok", "pending")
    if not result.complete or any(outcome.status not in allowed for outcome in result.outcomes):
        raise typer.Exit(1)


def _echo_plan(plan: "Plan", rows: "list[Row]") -> None:
    counts = {name: [job.tasks for job in jobs.values()] for name, jobs in plan.jobs.items()}
    counts |= {"report": [1]} if plan.reports else {}
    if counts:
        typer.echo(f"{'stage':<10}{'jobs':>6}{'tasks':>9}")
        for name, tasks in [*counts.items(), ("total", sum(counts.values(), []))]:
            typer.echo(f"{name:<10}{len(tasks):>6}{sum(tasks):>9}")
    else:
        typer.echo("Nothing to be done.")
    echo_failures([(row, row.problem) for row in rows if row.problem], err=True)
