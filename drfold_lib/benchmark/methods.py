"""The methods of a comparison: where each one's models or scores are."""

import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from drfold_lib.benchmark.cases import Case
from drfold_lib.benchmark.files import folders_by_name, path_of, ranked_models, structures_by_stem
from drfold_lib.benchmark.options import Options
from drfold_lib.benchmark.tables import read_table
from drfold_lib.errors import InputError
from drfold_lib.metrics.scores import METRICS

_MODELS = "models scored here"
#: Other names of a metric's column, besides its own with `published_` in front.
_ALIASES = {"inf_all": "inf"}
#: The metrics that run from 0, the worst, to 1.
ZERO_TO_ONE = (
    *("tm", "tm_aligned", "lddt", "inf_all", "inf_wc", "inf_nwc", "inf_stack"),
    *("handedness", "pseudoknot_recovery", "coverage", "sound"),
)


@dataclass(frozen=True)
class Prediction:
    """A method's answer for one target: models, scores from elsewhere, or neither."""

    #: Best first.
    models: tuple[Path, ...] = ()
    confidence: float | None = None
    scores: dict[str, float] = field(default_factory=dict)
    failure: str = ""
    #: The contact map of a run of ours.
    contacts: Path | None = None


@dataclass(frozen=True)
class Method:
    """One source of one method's results."""

    name: str
    source: str
    #: By target id. A target that is absent has failed.
    predictions: dict[str, Prediction]
    #: Whether another program made its scores.
    from_table: bool = False


def other_methods(options: Options, cases: list[Case]) -> list[Method]:
    """A method may come once as models and once as a table."""
    methods = [_of_folder(name, folder, cases) for name, folder in options.methods]
    for folder in options.peers:
        methods += _of_peers(folder, cases)
    for path in options.scores:
        methods += _of_table(path, cases, options.scored)
    for (method, _), count in Counter((each.name, each.from_table) for each in methods).items():
        if count > 1 or method in options.runs:
            raise InputError(f"two methods are named {method!r}; rename one")
    return methods


def _of_folder(name: str, folder: Path, cases: list[Case]) -> Method:
    """`<id>.pdb`, or `<id>/model_1.pdb` as in a result folder of ours."""
    root = folders_by_name(folder).get("predictions", folder)
    files, folders = structures_by_stem(root), folders_by_name(root)
    predictions = {}
    for case in cases:
        model, own = path_of(case.target, files), path_of(case.target, folders)
        if models := (model,) if model else own and ranked_models(own):
            predictions[case.target.id] = Prediction(models)
    if not predictions:
        raise InputError(f"{folder}: holds no target's model; name them ID.pdb or ID/model_1.pdb")
    return Method(name, _MODELS, predictions)


def _of_peers(folder: Path, cases: list[Case]) -> list[Method]:
    folders = folders_by_name(folder)
    methods: dict[str, dict[str, Prediction]] = {}
    for case in cases:
        if own := path_of(case.target, folders):
            for method, model in structures_by_stem(own).items():
                methods.setdefault(method, {})[case.target.id] = Prediction((model,))
    if not methods:
        raise InputError(f"{folder}: holds no target's model; name them ID/METHOD.pdb")
    return [Method(method, _MODELS, methods[method]) for method in sorted(methods)]


def _of_table(path: Path, cases: list[Case], metrics: tuple[str, ...]) -> list[Method]:
    ids = {case.target.id for case in cases}
    others = [name for metric in METRICS for name in _headings(metric) if name != "tm"]
    methods: dict[str, dict[str, Prediction]] = {}
    for place, row in read_table(path, ("method", "tm"), others):
        if not row["method"]:
            raise InputError(f"{place}: names no method; fill the cell")
        predictions = methods.setdefault(row["method"], {})
        if row["id"] in predictions:
            raise InputError(f"{place}: a second row for this target and method; keep one")
        if row["id"] in ids:
            scores = _scores(place, row, metrics)
            predictions[row["id"]] = (
                Prediction(scores=scores) if row["tm"] else Prediction(failure="no tm")
            )
    if not any(methods.values()):
        raise InputError(f"{path}: has no row for any target; use the same ids in both files")
    return [Method(name, f"table {path.name}", methods[name], True) for name in sorted(methods)]


def _scores(place: str, row: dict[str, str], metrics: tuple[str, ...]) -> dict[str, float]:
    scores = {}
    for metric in metrics:
        cell = next((row[name] for name in _headings(metric) if name in row), "")
        if cell:
            scores[metric] = _number(place, metric, cell)
    return scores


def _headings(metric: str) -> list[str]:
    names = dict.fromkeys((metric, _ALIASES.get(metric, metric)))
    return [prefix + name for prefix in ("", "published_") for name in names]


def _number(place: str, metric: str, cell: str) -> float:
    try:
        value = float({"true": "1", "false": "0"}.get(cell.lower(), cell))
    except ValueError:
        raise InputError(f"{place}: {metric} is {cell!r}; write a number, as 0.45") from None
    if not (math.isfinite(value) and 0 <= value <= (1 if metric in ZERO_TO_ONE else math.inf)):
        allowed = "from 0 to 1" if metric in ZERO_TO_ONE else "of 0 or more"
        raise InputError(f"{place}: {metric} is {cell}; write a number {allowed}")
    return value
