"""`drfold predict` and `drfold contacts`: the commands that run the workflow."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drfold_lib.cli.status import echo_failures, echo_tally
from drfold_lib.errors import InputError

if TYPE_CHECKING:
    from drfold_lib.pipeline.planning import Request
    from drfold_lib.pipeline.planning.plan import Plan, Row


class Deployment(StrEnum):
    conda = "conda"


_TARGETS = typer.Argument(help="A FASTA file, a sheet, or a job for AlphaFold 3 or Boltz.")
Targets = Annotated[Path, _TARGETS]
Output = Annotated[Path, typer.Option("--output", "-o", help="The result folder.")]
Cores = Annotated[int | None, typer.Option("--cores", "-c", min=1, help="Cores to use [1].")]
Database = Annotated[Path | None, typer.Option(help="A FASTA file to search for homologues.")]
Weights = Annotated[
    str | None, typer.Option(metavar="latest|2020", help="The set of shipped networks [latest].")
]
Config = Annotated[Path | None, typer.Option(help="A YAML file of settings.")]
Profile = Annotated[str | None, typer.Option(help="local, slurm, or a Snakemake profile's folder.")]
Sdm = Annotated[
    Deployment | None,
    typer.Option("--sdm", "--software-deployment-method", help="Run jobs in conda environments."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="List the work and change nothing.")]
Forcerun = Annotated[
    list[str] | None,
    typer.Option("--forcerun", "-R", metavar="STAGE", help="Redo it and all that follows."),
]


def predict(
    output: Output,
    targets: Annotated[Path | None, _TARGETS] = None,
    sequence: Annotated[
        list[str] | None,
        typer.Option(metavar="SEQ", help="One RNA, in place of a file; & joins chains."),
    ] = None,
    cores: Cores = None,
    models: Annotated[int | None, typer.Option(help="Models for each target [5].")] = None,
    library: Annotated[
        Path | None, typer.Option(help="A template library [that of `drfold library fetch`].")
    ] = None,
    no_library: Annotated[bool, typer.Option("--no-library", help="Use no templates.")] = False,
    max_template_date: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="Use no template released later.")
    ] = None,
    database: Database = None,
    weights: Weights = None,
    until: Annotated[
        str, typer.Option(metavar="STAGE", help="Stop after this stage, such as e2e or fold.")
    ] = "report",
    config: Config = None,
    profile: Profile = None,
    sdm: Sdm = None,
    dry_run: DryRun = False,
    forcerun: Forcerun = None,
) -> None:
    """Predict structures. Run it again to resume, or after changing targets or settings."""
    from drfold_lib.pipeline.planning import Request

    if len(sequence or ()) + (targets is not None) != 1:
        raise InputError("give either a file of targets or one --sequence, with & between chains")
    if library and no_library:
        raise InputError("--library and --no-library contradict each other; give one")
    options = {
        "targets": targets or output,
        "output": output,
        "models": models,
        "library": library,
        "max_template_date": max_template_date,
        "database": database,
        "weights": weights,
    }
    request = Request(cores, until, forcerun or ())
    _run(
        options,
        config,
        request,
        profile,
        sdm,
        dry_run,
        sequence[0] if sequence else None,
        no_library,
    )


def contacts(
    targets: Targets,
    output: Output,
    cores: Cores = None,
    database: Database = None,
    config: Config = None,
    profile: Profile = None,
    sdm: Sdm = None,
    dry_run: DryRun = False,
    forcerun: Forcerun = None,
) -> None:
    """Predict contact maps alone: an array, a ranked list and a picture for each target."""
    from drfold_lib.pipeline.planning import Request

    request = Request(cores, forcerun=forcerun or (), product="contacts")
    options = {"targets": targets, "output": output, "database": database}
    _run(options, config, request, profile, sdm, dry_run)


def _run(
    options: Mapping[str, object],
    config: Path | None,
    request: "Request",
    profile: str | None,
    sdm: Deployment | None,
    dry_run: bool,
    sequence: str | None = None,
    no_library: bool = False,
) -> None:
    from drfold_lib.networks.contact_weights import SHIPPED_CONTACT_WEIGHTS
    from drfold_lib.pipeline import launching
    from drfold_lib.pipeline.configuration import load_settings
    from drfold_lib.pipeline.folder_defaults import folder_defaults, library_note
    from drfold_lib.pipeline.results.folder import ResultFolder
    from drfold_lib.pipeline.results.summary import report_path
    from drfold_lib.pipeline.running.progress import edited_notes, job_failure
    from drfold_lib.pipeline.stages import REPORT
    from drfold_lib.targets.reading import typed_target

    given: dict[str, object | None] = {
        name: value for name, value in options.items() if value is not None
    }
    given |= {"library": None} if no_library else {}
    defaults = folder_defaults(given["output"])
    if request.product == "contacts":
        defaults["contacts_weights"] = SHIPPED_CONTACT_WEIGHTS
    settings = load_settings(config, given, defaults)
    if request.product == "models" and not no_library and (note := library_note(settings)):
        typer.echo(note)
    targets = None if sequence is None else [typed_target(sequence, settings.max_length)]
    if dry_run:
        _echo_plan(*launching.preview(settings, request, targets))
        return
    deployment = ["--sdm", sdm.value] if sdm else []
    result = launching.predict(settings, request, profile, deployment, targets)
    for line in edited_notes(result.edited):
        typer.echo(line, err=True)
    echo_failures([(o.row, o.message) for o in result.outcomes if o.status == "failed"], err=True)
    echo_tally(result.outcomes)
    to_the_end = request.until == REPORT
    if not result.complete:
        typer.echo(f"error: {job_failure(result.run)}; then run the same command again", err=True)
    elif to_the_end and request.product == "models":
        typer.echo(f"report: {report_path(ResultFolder(settings.output))}")
    elif not to_the_end:
        typer.echo(f"stages: {ResultFolder(settings.output).predictions / '*' / 'stages'}")
    allowed = ("ok",) if to_the_end else ("ok", "pending")
    if not result.complete or any(outcome.status not in allowed for outcome in result.outcomes):
        raise typer.Exit(1)


def _echo_plan(plan: "Plan", rows: "list[Row]") -> None:
    from drfold_lib.pipeline.running.progress import memory_note

    counts = {name: [job.tasks for job in jobs.values()] for name, jobs in plan.jobs.items()}
    counts |= {"report": [1]} if plan.reports else {}
    if counts:
        typer.echo(f"{'stage':<11}{'jobs':>6}{'tasks':>9}")
        for name, tasks in [*counts.items(), ("total", sum(counts.values(), []))]:
            typer.echo(f"{name:<11}{len(tasks):>6}{sum(tasks):>9}")
    else:
        typer.echo("Nothing to be done.")
    if plan.jobs:
        typer.echo(memory_note(plan))
    echo_failures([(row, row.problem) for row in rows if row.problem], err=True)
