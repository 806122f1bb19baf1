"""A whole benchmark: `drfold benchmark` for Python callers."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from drfold_lib.benchmark.cases import Case, find_alignments, read_cases
from drfold_lib.benchmark.claims import claim_table
from drfold_lib.benchmark.comparison import comparisons
from drfold_lib.benchmark.contact_maps import contact_table
from drfold_lib.benchmark.contact_sets import run_contact_sets
from drfold_lib.benchmark.methods import other_methods
from drfold_lib.benchmark.options import Options
from drfold_lib.benchmark.our_runs import ABLATIONS, OUR_RUNS
from drfold_lib.benchmark.overlap import KnownChains, entries_files, target_table
from drfold_lib.benchmark.predicting import Predictor, share_store
from drfold_lib.benchmark.record import Record, differences, make_record
from drfold_lib.benchmark.results import NAMES, PAGE, RECORD, result_files
from drfold_lib.benchmark.scoring import Scorer
from drfold_lib.benchmark.sheets import Sheets
from drfold_lib.errors import InputError
from drfold_lib.features.alignments.alignment import sequence_weights
from drfold_lib.features.alignments.reading import read_alignment
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.publishing import Publication


def run_benchmark(
    options: Options,
    cores: int | None = None,
    profile: str | None = None,
    repeats: Record | None = None,
    share: Path | None = None,
    say: Callable[[str], None] = print,
) -> Path:
    """Make the models and scores that are missing, write the results, and return the summary page.

    With `repeats`, an earlier record, every input must be as it was then. With `share`, the
    store is that of another results folder.
    """
    options.check()
    settings, folder = options.settings, ResultFolder(options.settings.output)
    publication = Publication(folder, folder.root, folder.work / "benchmark.json")
    for name in NAMES:
        publication.check_free(name)
    cases = read_cases(settings.targets, options.natives, options.labels, options.longest)
    alignments = find_alignments(options.alignments, cases) if options.alignments else {}
    others = other_methods(options, cases)
    training = KnownChains.read(options.training) if options.training else None
    record = make_record(options, cases, alignments, others, training)
    if repeats:
        _require_same_inputs(repeats, record, say)
    targets = target_table(options, cases, training)
    if alignments:
        targets["neff"] = [_neff(case, alignments.get(case.target.id)) for case in cases]
    with ExitStack() as locks:
        locks.enter_context(folder.lock())
        if share:
            share_store(folder, ResultFolder(share))
        # A run sweeps the store of half-written files, so only one at a time may use it.
        if folder.store.root.is_symlink():
            locks.enter_context(ResultFolder(folder.store.root.resolve().parents[1]).lock())
        contact_sets = None
        if options.contacts:
            say("Scoring contact maps")
            weights = settings.contacts_weights
            contact_sets = run_contact_sets(
                options.contacts, folder.root, weights, options.families
            )
        sheets = Sheets(cases, alignments, others, settings.seed)
        predictor, ours = Predictor(sheets, settings, cores, profile), []
        for name in (name for name in OUR_RUNS if name in options.runs):
            say(f"Run {name}")
            ours.append(predictor.method(name))
        say("Scoring")
        scorer = Scorer(cases, options.scored, folder.store)
        scores = scorer.table(ours + others)
        compared = comparisons(
            scores, targets, scorer.native_facts(), options.reported, settings.seed
        )
        about_papers = options.contacts or set(options.runs) & set(ABLATIONS)
        claims = claim_table(compared[0], contact_sets) if about_papers else pd.DataFrame()
        contacts = contact_table(cases, ours, targets)
        files = result_files(scores, compared, contacts, claims, _notes(options))
        files[RECORD] = json.dumps(record, indent=2).encode()
        publication.publish("results", files)
    return folder.root / PAGE


def _neff(case: Case, alignment: Path | None) -> float:
    if alignment is None:
        return 1.0
    return float(sequence_weights(read_alignment(alignment, case.target.chains).rows).sum())


def _require_same_inputs(earlier: Record, record: Record, say: Callable[[str], None]) -> None:
    if changed := differences(earlier, record, "checksums"):
        more = f" and {len(changed) - 1} more" * (len(changed) > 1)
        raise InputError(
            f"inputs differ from the record: {changed[0]}{more}; restore them, or drop --repeat"
        )
    if changed := differences(earlier, record, "versions"):
        say(f"warning: results may differ, as these versions do: {', '.join(changed)}")


def _notes(options: Options) -> list[str]:
    """What could not be checked, and why."""
    if options.training:
        return []
    notes = [
        "There are no results by identity to the training set: its sequences do not come with the"
        " weights. Give the training structures with --training."
    ]
    if options.runs and not all(path.is_file() for path in entries_files(options.settings)):
        notes.append(
            "Some weights have no entries.txt beside them, so their entries are unchecked."
        )
    return notes
