"""The report stage: how each target stands, `summary.tsv` and the HTML report."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.hashes import digest
from drfold_lib.pipeline.planning.plan import Plan, Row, read_rows
from drfold_lib.pipeline.results import references
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.pages import Pages, report_folder
from drfold_lib.pipeline.results.publishing import Publication
from drfold_lib.pipeline.results.store import DamagedEntryError
from drfold_lib.pipeline.results.tables import is_formula, table_text
from drfold_lib.pipeline.running.journal import last_events
from drfold_lib.pipeline.stages import STAGES
from drfold_lib.report.page import index_page, viewer_files, viewer_version

_COLUMNS = ("id", "status", "length", "confidence", "message", "folder")
#: These are in a summary of models even when no target has any.
_OF_BEST_MODEL = ("pairs", "plddt", "template", "verdict")
_INDEX = "index.html"
_UNFINISHED = "the run ended before this target did; run the same command again"
_EARLIER = "the files in its folder are from an earlier run"


@dataclass(frozen=True)
class Outcome:
    row: Row
    #: `ok`, `failed`, or `pending` while a run has yet to reach it.
    status: str
    message: str = ""
    confidence: float | None = None
    scores: dict[str, float] = field(default_factory=dict)
    #: Whether its models are published, as they are when only its native failed.
    has_models: bool = False
    #: Its further cells in the summary, such as `plddt`, by their columns.
    columns: dict[str, str | float | None] = field(default_factory=dict)


def read_outcomes(results: ResultFolder, run: Path, compare: bool = False) -> list[Outcome]:
    """Each target of a run, finished or not, in the order of the user's file.

    With `compare`, the comparisons with references that the store lacks are made.
    """
    failures: dict[str, str] = {}
    for stage in STAGES:
        for event in last_events(run, stage):
            if event.state == "failed":
                failures.setdefault(event.subject, f"{stage}: {event.message}")
    product = Plan.read(run).product
    outcomes = [_outcome(results, row, failures, product) for row in read_rows(run)]
    return _with_references(results, outcomes, compare) if product == "models" else outcomes


def report_path(results: ResultFolder) -> Path:
    """The page to open."""
    return report_folder(results) / _INDEX


def check_report_free(results: ResultFolder) -> None:
    """Refuse a result folder in which someone else's file is where a summary or report goes."""
    Publication.of_summary(results).check_free(results.summary.name)
    folder = report_folder(results)
    for path in (folder, folder / "targets"):
        if (path.exists() or path.is_symlink()) and not path.is_dir():
            raise InputError(f"{path} was not made by drfold; move it, or choose another folder")
    _site(results).check_free(_INDEX)
    if not _site(results).receipt.exists() and folder.exists():
        for name, content in viewer_files().items():
            _site(results).check_free(name, content)


def write_report(run: Path) -> None:
    """Publish the summary and the HTML report of a run."""
    results = Plan.read(run).results
    publish_report(results, read_outcomes(results, run, compare=True))


def publish_report(results: ResultFolder, outcomes: list[Outcome]) -> None:
    text = _summary(outcomes, _OF_BEST_MODEL)
    Publication.of_summary(results).publish(digest(text), {results.summary.name: text.encode()})
    refusals = Pages(results).publish(_viewable(outcomes))
    index = _index(outcomes, refusals)
    _site(results).publish(_site_key(index), viewer_files() | {_INDEX: index})


def summary_is_current(results: ResultFolder, rows: list[Row]) -> bool:
    """Whether the summary and the report are the ones for these rows, when none has work left."""
    outcomes = _with_references(results, [_outcome(results, row, {}) for row in rows], False)
    return (
        Publication.of_summary(results).facts(digest(_summary(outcomes, _OF_BEST_MODEL)))
        is not None
        and _site(results).facts(_site_key(_index(outcomes, {}))) is not None
        and Pages(results).are_current(_viewable(outcomes))
    )


def publish_contact_summary(results: ResultFolder, outcomes: list[Outcome]) -> None:
    """The table of a run for contacts alone. A contact map has no view."""
    text, name = _summary(outcomes), results.summary.name
    beside = Publication.of_contact_summary(results)
    if results.has_models():
        # Their summary has their confidence and scores, which must not be lost.
        beside.publish(digest(text), {f"contacts_{name}": text.encode()})
    else:
        beside.withdraw()
        Publication.of_summary(results).publish(digest(text), {name: text.encode()})


def withdraw_report(results: ResultFolder, folders: Collection[str], product: str) -> None:
    """Remove what tells of these targets' files, which are gone."""
    if folders:
        withdraw_summaries(results, product)
        if product == "models":
            Pages(results).withdraw(folders)


def withdraw_summaries(results: ResultFolder, product: str) -> None:
    """Remove the tables that list all targets. A run for contacts leaves those of models."""
    Publication.of_contact_summary(results).withdraw()
    if product == "models" or not results.has_models():
        Publication.of_summary(results).withdraw()
        _site(results).withdraw()


def _site(results: ResultFolder) -> Publication:
    """The index and the viewer."""
    return Publication(results, report_folder(results), results.work / "site.json")


def _site_key(index: bytes) -> str:
    return digest(index.decode(), viewer_version())


def _viewable(outcomes: list[Outcome]) -> list[Row]:
    return [outcome.row for outcome in outcomes if outcome.has_models]


def _outcome(
    results: ResultFolder, row: Row, failures: dict[str, str], product: str = "models"
) -> Outcome:
    published = Publication.of_target(results, product, row.folder)
    facts = None if row.problem else published.facts(row.product_key)
    failure = row.problem or failures.get(row.molecule) or failures.get(row.folder)
    if facts is None:
        earlier = [_EARLIER] * published.receipt.exists()
        message = "; ".join([failure or _UNFINISHED, *earlier])
        return Outcome(row, "failed" if failure else "pending", message)
    if failure:
        return Outcome(row, "failed", failure, has_models=True)
    if row.score_key and not results.store.has("evaluate", row.score_key):
        return Outcome(row, "pending", _UNFINISHED, has_models=True)
    try:
        stored = results.store.read("evaluate", row.score_key) if row.score_key else {}
    except DamagedEntryError as error:
        return Outcome(row, "failed", f"evaluate: {error}", has_models=True)
    scores = {name: value.item() for name, value in stored.items()}
    message = "; ".join(filter(None, (row.note, facts["message"])))
    columns = facts.get("columns", {})
    return Outcome(row, "ok", message, facts["confidence"], scores, True, columns)


def _with_references(
    results: ResultFolder, outcomes: list[Outcome], compare: bool
) -> list[Outcome]:
    by_id = {outcome.row.id: outcome for outcome in outcomes}

    def compared(outcome: Outcome) -> Outcome:
        row, reference = outcome.row, by_id.get(outcome.row.reference)
        if not row.reference or outcome.status != "ok":
            return outcome
        scores, notes = None, [outcome.message]
        if reference and reference.has_models:
            if compare:
                references.store_comparison(results, row, reference.row)
            scores = references.stored_comparison(results, row, reference.row)
        else:
            cause = "has no model" if reference else "is the id of no row"
            notes.append(f"not compared, since its reference {row.reference!r} {cause}")
        columns = outcome.columns | (scores or dict.fromkeys(references.COLUMNS))
        return replace(outcome, message="; ".join(filter(None, notes)), columns=columns)

    return list(map(compared, outcomes))


def _table(outcomes: list[Outcome], further: Iterable[str]) -> list[tuple[object, ...]]:
    """The header, then a row for each target: the fixed columns, the scores, and `further` ones."""
    metrics = list(dict.fromkeys(name for outcome in outcomes for name in outcome.scores))
    further = list(dict.fromkeys(further))
    rows = (
        (
            outcome.row.id,
            "ok" if outcome.status == "ok" else "failed",
            outcome.row.length,
            outcome.confidence,
            outcome.message,
            outcome.row.folder,
            *map(outcome.scores.get, metrics),
            *map(outcome.columns.get, further),
        )
        for outcome in outcomes
    )
    return [(*_COLUMNS, *metrics, *further), *rows]


def _summary(outcomes: list[Outcome], always: Iterable[str] = ()) -> str:
    header, *rows = _table(outcomes, [*always, *(name for o in outcomes for name in o.columns)])
    cells, place = list(map(list, rows)), header.index("folder")
    for row in cells:
        # Still the folder's path, which it would not be after a quote.
        row[place] = f"./{row[place]}" if is_formula(str(row[place])) else row[place]
    return table_text([header, *cells])


def _index(outcomes: list[Outcome], refusals: dict[str, str]) -> bytes:
    """The summary as a page. Its last column says whether the target has a view, or why not."""
    header, *rows = _table(outcomes, (name for outcome in outcomes for name in outcome.columns))
    views = [outcome.has_models and refusals.get(outcome.row.folder, True) for outcome in outcomes]
    cells = [[*map(_brief, row), view] for row, view in zip(rows, views, strict=True)]
    return index_page({"columns": [*header, "view"], "rows": cells})


def _brief(cell: object) -> object:
    if isinstance(cell, float):
        return round(cell, 4) if math.isfinite(cell) else None
    return cell
