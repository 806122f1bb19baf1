"""`drfold status`: progress and failures of the latest run on a result folder."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drfold_lib.errors import InputError

if TYPE_CHECKING:
    from drfold_lib.pipeline.planning.plan import Row
    from drfold_lib.pipeline.results.summary import Outcome

_MAX_LISTED = 100


def status(output: Annotated[Path, typer.Argument(help="A result folder.")]) -> None:
    """Show progress and failures, during a run or after it."""
    from drfold_lib.pipeline.planning.plan import Plan
    from drfold_lib.pipeline.results.folder import ResultFolder
    from drfold_lib.pipeline.results.summary import read_outcomes
    from drfold_lib.pipeline.running.journal import devices_of, last_events
    from drfold_lib.pipeline.running.progress import settled_tasks, stage_totals

    results = ResultFolder(output)
    run = results.current_run()
    if run is None or not run.is_dir():
        raise InputError(f"{output}: no run has started here; give the -o of `drfold predict`")
    typer.echo(f"{'Running' if results.in_use() else 'Not running'}; logs are in {run / 'logs'}")
    plan = Plan.read(run)
    typer.echo(f"Its settings and the hashes of its files are in {run / 'plan.json'}")
    for stage, total in stage_totals(plan).items():
        devices = "".join(f"  on {name}" for name in devices_of(last_events(run, stage)))
        typer.echo(f"{stage:<11}{settled_tasks(run, stage):>8}/{total}{devices}")
    outcomes = read_outcomes(results, run)
    echo_failures([(o.row, o.message) for o in outcomes if o.status == "failed"])
    echo_tally(outcomes)


def echo_failures(failures: "list[tuple[Row, str]]", err: bool = False) -> None:
    for row, message in failures[:_MAX_LISTED]:
        line = f"failed {row.id}: {message}"
        typer.echo(line if line.isprintable() else ascii(line)[1:-1], err=err)
    if len(failures) > _MAX_LISTED:
        typer.echo(f"and {len(failures) - _MAX_LISTED} more, which summary.tsv lists", err=err)


def echo_tally(outcomes: "list[Outcome]") -> None:
    counts = Counter(outcome.status for outcome in outcomes)
    tally = ", ".join(f"{counts[state]} {state}" for state in ("ok", "failed", "pending"))
    typer.echo(f"{len(outcomes)} target{'s' * (len(outcomes) > 1)}: {tally}")
