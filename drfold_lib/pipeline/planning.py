"""Deciding what a run has to do, from the targets and from what the result folder holds."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.pipeline.folder import ResultFolder
from drfold_lib.pipeline.keys import Keys, digest, file_digest, molecule_keys, stage_salts
from drfold_lib.pipeline.plan import Molecule, Plan, Row, Task
from drfold_lib.pipeline.publishing import Publication
from drfold_lib.pipeline.settings import Settings
from drfold_lib.pipeline.sharding import cut_shards, shard_jobs
from drfold_lib.pipeline.stages import STAGE_NAMES, STAGES
from drfold_lib.pipeline.summary import summary_is_current
from drfold_lib.targets.reading import read_targets
from drfold_lib.targets.target import Target


@dataclass(frozen=True)
class Request:
    """How far to go and what to redo. None of it changes a result."""

    #: By default the profile decides.
    cores: int | None = None
    until: str = STAGE_NAMES[-1]
    forcerun: Collection[str] = ()

    def __post_init__(self) -> None:
        for name in (self.until, *self.forcerun):
            if name not in STAGE_NAMES:
                raise InputError(f"unknown stage {name!r}; choose from {', '.join(STAGE_NAMES)}")

    @property
    def stages(self) -> tuple[str, ...]:
        return STAGE_NAMES[: STAGE_NAMES.index(self.until) + 1]


@dataclass(frozen=True)
class Inputs:
    """The user's files, read and checked before the result folder is touched."""

    settings: Settings
    targets: list[Target]
    #: A digest of each file that results depend on, by path.
    contents: dict[str, str]


def read_inputs(settings: Settings) -> Inputs:
    targets = read_targets(settings.targets, settings.max_length)
    if not (settings.e2e_weights and settings.geometry_weights):
        raise InputError("this installation has no weights; set e2e_weights and geometry_weights")
    natives = {target.native for target in targets if target.native}
    files = {*settings.e2e_weights, *settings.geometry_weights, *natives}
    contents = {str(path): file_digest(path) for path in files}
    if settings.library:
        from drfold_lib.features.templates.library import Library

        contents[str(settings.library)] = Library.open(settings.library).fingerprint
    results = ResultFolder(settings.output)
    Publication.of_report(results).check_free(results.summary.name)
    return Inputs(settings, targets, contents)


def plan_run(inputs: Inputs, request: Request, run: Path, dry_run: bool = False) -> Plan:
    """Freeze the pending work in the folder `run`.

    Unless it is a dry run, the caller holds the result folder's lock, and models that no longer
    answer their target are withdrawn.
    """
    settings, results = inputs.settings, ResultFolder(inputs.settings.output)
    frozen = settings.model_dump(mode="json")
    salts = stage_salts(frozen, inputs.contents)
    demand = _Demand(results, salts, inputs.contents, request.stages, _forced(request, salts))
    rows = [demand.add(target) for target in inputs.targets]
    pending = [molecule for molecule in demand.molecules.values() if molecule.tasks]
    shards = cut_shards(pending, settings, request.cores or 1)
    jobs = shard_jobs(shards, settings)
    plan = Plan(frozen, inputs.contents, jobs, sorted(demand.forced), request.until, reports=False)
    if "report" in request.stages:
        due = jobs or "report" in request.forcerun or not summary_is_current(results, rows)
        plan = replace(plan, reports=bool(due))
    plan.write(run, rows, shards)
    if not dry_run:
        results.make_current(run)
        _withdraw_stale(results, rows)
        if jobs:
            results.store.sweep()
    return plan


def _forced(request: Request, salts: Keys) -> set[str]:
    """The stages to force, and all that follow from them."""
    forced: set[str] = set()
    for name, stage in STAGES.items():
        if salts[name] and (name in request.forcerun or forced.intersection(stage.needs)):
            forced.add(name)
    return forced


def _withdraw_stale(results: ResultFolder, rows: list[Row]) -> None:
    withdrawn = [Publication.of_target(results, row.folder).withdraw(row.rank_key) for row in rows]
    if any(withdrawn):
        Publication.of_report(results).withdraw()


@dataclass
class _Demand:
    """Works back from each target's published files to the results that they still need."""

    results: ResultFolder
    salts: Keys
    contents: dict[str, str]
    stages: tuple[str, ...]
    forced: set[str]
    molecules: dict[object, Molecule] = field(default_factory=dict)
    _visited: set[str] = field(default_factory=set)

    def add(self, target: Target) -> Row:
        folder = target.folder
        if target.problem:
            return Row(target.id, folder, target.length, target.problem)
        molecule = self._molecule(target)
        rank_key, score_key = molecule.keys["rank"][0], ""
        published = Publication.of_target(self.results, folder).facts(rank_key) is not None
        if not published or "rank" in self.forced:
            self._want(molecule, Task("rank", rank_key, folder=folder))
        if target.native:
            native = str(target.native)
            score_key = digest(molecule.keys["evaluate"][0], self.contents[native])
            if self._missing("evaluate", score_key) and "evaluate" in self.stages:
                molecule.tasks.append(Task("evaluate", score_key, folder=folder, native=native))
        return Row(target.id, folder, target.length, "", molecule.name, rank_key, score_key)

    def _molecule(self, target: Target) -> Molecule:
        identity = (target.chains, target.known)
        if identity not in self.molecules:
            self.molecules[identity] = Molecule(*identity, molecule_keys(self.salts, *identity))
        return self.molecules[identity]

    def _want(self, molecule: Molecule, task: Task) -> None:
        for need in STAGES[task.stage].needs:
            for member, key in enumerate(molecule.keys[need]):
                if key not in self._visited:
                    self._visited.add(key)
                    if self._missing(need, key):
                        self._want(molecule, Task(need, key, member))
        if task.stage in self.stages:
            molecule.tasks.append(task)

    def _missing(self, stage: str, key: str) -> bool:
        return stage in self.forced or not self.results.store.has(stage, key)
