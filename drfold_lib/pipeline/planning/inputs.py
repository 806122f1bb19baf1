"""The user's files, read and checked before the result folder is touched."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.hashes import file_digest
from drfold_lib.networks.checksums import check_weights
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.publishing import Publication
from drfold_lib.pipeline.results.summary import check_report_free
from drfold_lib.pipeline.settings import Settings
from drfold_lib.targets.reading import read_targets
from drfold_lib.targets.target import Target


@dataclass(frozen=True)
class Inputs:
    settings: Settings
    targets: list[Target]
    #: A digest of each file that results depend on, by path.
    contents: dict[str, str]


def read_inputs(settings: Settings, targets: list[Target] | None = None) -> Inputs:
    """By default the targets are those of the file that `settings` name."""
    targets = targets or read_targets(settings.targets, settings.max_length)
    if not (settings.e2e_weights and settings.geometry_weights):
        raise InputError("this installation has no weights; set e2e_weights and geometry_weights")
    results = ResultFolder(settings.output)
    given = {path for target in targets for path in target.paths}
    _check_not_results(given, results)
    weights = {*settings.e2e_weights, *settings.geometry_weights, *settings.contacts_weights}
    files = weights | given
    if settings.database:
        from drfold_lib.features.alignments.search import check_search

        check_search(settings.database)
        files.add(settings.database)
    contents = {str(path): file_digest(path) for path in files}
    for path in weights:
        check_weights(path)
    if settings.library:
        from drfold_lib.features.templates.library import Library

        contents[str(settings.library)] = Library.open(settings.library).fingerprint
    check_report_free(results)
    return Inputs(settings, targets, contents)


def _check_not_results(paths: Collection[Path], results: ResultFolder) -> None:
    predictions = results.predictions.resolve()
    for path in map(Path.resolve, paths):
        if predictions in path.parents[1:]:
            folder, *name = path.relative_to(predictions).parts
            ours = (
                Publication.of_target(results, kind, folder) for kind in results.receipt_kinds()
            )
            if any(each.owns("/".join(name)) for each in ours):
                raise InputError(
                    f"{path} is an input, but a result that this run may replace; copy it"
                )
