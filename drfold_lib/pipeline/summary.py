"""The report stage: how each target stands, and `summary.tsv`."""

from dataclasses import dataclass, field
from pathlib import Path

from drfold_lib.pipeline.folder import ResultFolder
from drfold_lib.pipeline.journal import last_events
from drfold_lib.pipeline.keys import digest
from drfold_lib.pipeline.plan import Plan, Row, read_rows
from drfold_lib.pipeline.publishing import Publication
from drfold_lib.pipeline.stages import STAGES
from drfold_lib.pipeline.tables import table_text

_COLUMNS = ("id", "status", "length", "confidence", "message", "folder")
_UNFINISHED = "the run ended before this target did; run the same command again"


@dataclass(frozen=True)
class Outcome:
    row: Row
    #: `ok`, `failed`, or `pending` while a run has yet to reach it.
    status: str
    message: str = ""
    confidence: float | None = None
    scores: dict[str, float] = field(default_factory=dict)


def read_outcomes(results: ResultFolder, run: Path) -> list[Outcome]:
    """Each target of a run, finished or not, in the order of the user's file."""
    failures: dict[str, str] = {}
    for stage in STAGES:
        for event in last_events(run, stage):
            if event.state == "failed":
                failures.setdefault(event.subject, f"{stage}: {event.message}")
    return [_outcome(results, row, failures) for row in read_rows(run)]


def write_report(run: Path) -> None:
    """Publish the summary of a run."""
    results = Plan.read(run).results
    text = _summary(read_outcomes(results, run))
    Publication.of_report(results).publish(digest(text), {results.summary.name: text.encode()}, {})


def summary_is_current(results: ResultFolder, rows: list[Row]) -> bool:
    """Whether the published summary is the one for these rows, when none has work left."""
    text = _summary([_outcome(results, row, {}) for row in rows])
    return Publication.of_report(results).facts(digest(text)) is not None


def _outcome(results: ResultFolder, row: Row, failures: dict[str, str]) -> Outcome:
    if row.problem:
        return Outcome(row, "failed", row.problem)
    facts = Publication.of_target(results, row.folder).facts(row.rank_key)
    if message := failures.get(row.molecule) or failures.get(row.folder):
        return Outcome(row, "failed", message)
    if facts is None or (row.score_key and not results.store.has("evaluate", row.score_key)):
        return Outcome(row, "pending", _UNFINISHED)
    stored = results.store.read("evaluate", row.score_key) if row.score_key else {}
    scores = {name: value.item() for name, value in stored.items()}
    return Outcome(row, "ok", facts["message"], facts["confidence"], scores)


def _summary(outcomes: list[Outcome]) -> str:
    metrics = list(dict.fromkeys(name for outcome in outcomes for name in outcome.scores))
    rows = (
        (
            outcome.row.id,
            "ok" if outcome.status == "ok" else "failed",
            outcome.row.length,
            outcome.confidence,
            outcome.message,
            outcome.row.folder,
            *map(outcome.scores.get, metrics),
        )
        for outcome in outcomes
    )
    return table_text([(*_COLUMNS, *metrics), *rows])
