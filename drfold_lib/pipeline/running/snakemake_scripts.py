"""What the rules' scripts do. Each function takes the `snakemake` object of a script."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from drfold_lib.pipeline.planning.plan import Plan
from drfold_lib.pipeline.results.publishing import Publication
from drfold_lib.pipeline.results.summary import read_outcomes, write_report
from drfold_lib.pipeline.running.job import log_to, run_job
from drfold_lib.pipeline.running.worker import Worker
from drfold_lib.pipeline.stages import STAGES
from drfold_lib.pipeline.stages.homologues import database_index


def run_stage(stage: str, snakemake: Any) -> None:
    """The stage on each target of the job's shard."""
    run = _begin(snakemake)
    if missing := set(STAGES[stage].waits_for) - set(snakemake.input.keys()):
        sys.exit(f"the rule {snakemake.rule} needs an input named {min(missing)}")
    with closing(Worker()) as worker:
        run_job(run, stage, snakemake.wildcards.job, worker, bool(snakemake.resources.will_retry))


def index_database(snakemake: Any) -> None:
    database_index(Plan.read(_begin(snakemake)))


def report(snakemake: Any) -> None:
    write_report(_begin(snakemake))


def confirm_published(snakemake: Any) -> None:
    """Fail, with the cause, unless the file that was asked for is there and up to date."""
    run, kind, key = snakemake.params.goal
    folder, name = snakemake.wildcards.target, snakemake.wildcards.file
    results = Plan.read(Path(run)).results
    publication = Publication.of_target(results, kind, folder)
    if publication.facts(key) is None:
        outcomes = read_outcomes(results, Path(run))
        (cause,) = (each.message for each in outcomes if each.row.folder == folder)
        sys.exit(f"error: {folder} failed: {cause}")
    if not publication.owns(name):
        sys.exit(f"error: {folder} has no {name}, only {', '.join(publication.hashes) or 'others'}")


def _begin(snakemake: Any) -> Path:
    """Start the log, and return the run's folder, in which that lies."""
    log = Path(snakemake.log[0])
    log_to(log)
    return next(folder for folder in log.parents if folder.name == snakemake.wildcards.run)
