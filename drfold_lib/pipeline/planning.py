"""Deciding what a run has to do, from the targets and from what the result folder holds."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.folding.knowledge import touching
from drfold_lib.pipeline.folder import Product, ResultFolder
from drfold_lib.pipeline.keys import Keys, digest, file_digest, molecule_keys, needs, stage_salts
from drfold_lib.pipeline.outside import separations
from drfold_lib.pipeline.plan import Molecule, Plan, Row, Task
from drfold_lib.pipeline.publishing import Publication
from drfold_lib.pipeline.settings import Settings
from drfold_lib.pipeline.sharding import cut_shards, shard_jobs
from drfold_lib.pipeline.stages import CONTACT_STAGES, STAGE_NAMES, STAGES
from drfold_lib.pipeline.summary import check_report_free, summary_is_current, withdraw_stale_report
from drfold_lib.targets.reading import read_targets
from drfold_lib.targets.target import Target


@dataclass(frozen=True)
class Request:
    """How far to go and what to redo. None of it changes a result."""

    #: By default the profile decides.
    cores: int | None = None
    until: str = STAGE_NAMES[-1]
    forcerun: Collection[str] = ()
    product: Product = "models"

    def __post_init__(self) -> None:
        for name in (self.until, *self.forcerun):
            if name not in self._possible:
                raise InputError(f"unknown stage {name!r}; choose from {', '.join(self._possible)}")

    @property
    def stages(self) -> tuple[str, ...]:
        return self._possible[: self._possible.index(self.until) + 1]

    @property
    def _possible(self) -> tuple[str, ...]:
        return STAGE_NAMES if self.product == "models" else CONTACT_STAGES


@dataclass(frozen=True)
class Inputs:
    """The user's files, read and checked before the result folder is touched."""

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
    files = {*settings.e2e_weights, *settings.geometry_weights, *settings.contacts_weights, *given}
    if settings.database:
        from drfold_lib.features.alignments.search import check_search

        check_search(settings.database)
        files.add(settings.database)
    contents = {str(path): file_digest(path) for path in files}
    if settings.library:
        from drfold_lib.features.templates.library import Library

        contents[str(settings.library)] = Library.open(settings.library).fingerprint
    check_report_free(results)
    return Inputs(settings, targets, contents)


def _check_not_results(paths: Collection[Path], results: ResultFolder) -> None:
    predictions = results.predictions.resolve()
    for path in map(Path.resolve, paths):
        if path.parent.parent == predictions and any(
            Publication.of_target(own, path.parent.name).owns(path.name)
            for own in (results, results.contacts)
        ):
            raise InputError(f"{path} is an input, but a result that this run may replace; copy it")


def plan_run(inputs: Inputs, request: Request, run: Path, dry_run: bool = False) -> Plan:
    """Freeze the pending work in the folder `run`.

    Unless it is a dry run, the caller holds the result folder's lock, and models that no longer
    answer their target are withdrawn.
    """
    settings, results = inputs.settings, ResultFolder(inputs.settings.output, request.product)
    if request.product == "contacts" and not settings.contacts_weights:
        raise InputError("there are no contact networks; set contacts_weights")
    frozen = settings.model_dump(mode="json")
    salts = stage_salts(frozen, inputs.contents)
    demand = _Demand(results, salts, inputs, request.stages, _forced(request, salts))
    rows = [demand.add(target) for target in inputs.targets]
    pending = [molecule for molecule in demand.molecules.values() if molecule.tasks]
    shards = cut_shards(pending, settings, request.cores or 1)
    jobs = shard_jobs(shards, settings)
    plan = Plan(
        frozen, inputs.contents, jobs, sorted(demand.forced), request.until, False, request.product
    )
    if "report" in request.stages and request.product == "models":
        due = jobs or "report" in request.forcerun or not summary_is_current(results, rows)
        plan = replace(plan, reports=bool(due))
    plan.write(run, rows, shards)
    if not dry_run:
        results.make_current(run)
        _withdraw_stale(results, rows, demand.contact_keys)
        if jobs:
            results.store.sweep()
    return plan


def _forced(request: Request, salts: Keys) -> set[str]:
    """The stages to force, and all that follow from them."""
    forced: set[str] = set()
    for name, stage in STAGES.items():
        if salts[name] and (name in request.forcerun or forced.intersection(stage.waits_for)):
            forced.add(name)
    return forced


def _withdraw_stale(results: ResultFolder, rows: list[Row], contact_keys: dict[str, str]) -> None:
    maps = [
        Publication.of_target(results.contacts, row.folder).withdraw(
            contact_keys.get(row.folder, "")
        )
        for row in rows
    ]
    if any(maps):
        Publication.of_contact_report(results).withdraw()
    # A run for contacts alone does not know what the models were made from, and leaves them be.
    if results.product == "models":
        models = [Publication.of_target(results, row.folder).withdraw(row.rank_key) for row in rows]
        if any(maps + models):
            Publication.of_report(results).withdraw()
        withdraw_stale_report(results, rows)
    elif any(maps) and not results.has_models():
        Publication.of_report(results).withdraw()


@dataclass
class _Demand:
    """Works back from each target's published files to the results that they still need."""

    results: ResultFolder
    salts: Keys
    inputs: Inputs
    stages: tuple[str, ...]
    forced: set[str]
    molecules: dict[object, Molecule] = field(default_factory=dict)
    #: The key of each target's contact map, by folder.
    contact_keys: dict[str, str] = field(default_factory=dict)
    #: A molecule's name and a key. Molecules that share a result each ask for it, so that each
    #: hears of its failure; the second to come finds it in the store.
    _visited: set[tuple[str, str]] = field(default_factory=set)

    def add(self, target: Target) -> Row:
        folder = target.folder
        if target.problem:
            return Row(target.id, folder, target.length, target.problem)
        molecule = self._molecule(target)
        for key in molecule.keys["contacts"]:
            self._want_maps(molecule, Task("contacts", key, folder=folder))
        row = Row(target.id, folder, target.length, "", molecule.name, note=target.note)
        if self.results.product == "contacts":
            return row._replace(rank_key=self.contact_keys[folder])
        rank_key, score_key, native = molecule.keys["rank"][0], "", str(target.native or "")
        published = Publication.of_target(self.results, folder).facts(rank_key) is not None
        if not published or "rank" in self.forced:
            self._want(molecule, Task("rank", rank_key, folder=folder))
        if native:
            score_key = digest(molecule.keys["evaluate"][0], self.inputs.contents[native])
            if self._missing("evaluate", score_key) and "evaluate" in self.stages:
                molecule.tasks.append(Task("evaluate", score_key, folder=folder, native=native))
        return row._replace(rank_key=rank_key, score_key=score_key, native=native)

    def _molecule(self, target: Target) -> Molecule:
        msa = (target.msa,) if target.msa else ()
        listed = {"msa": msa, "models": target.models, "distances": target.distances}
        files = {kind: list(map(str, paths)) for kind, paths in listed.items() if paths}
        read = {kind: [self.inputs.contents[path] for path in files[kind]] for kind in files}
        # A model's name is published, as the origin of those that start from it.
        names = [path.name for path in target.models]
        near = sorted(set(touching(separations(target.restraints))))
        parts: dict[str, list[object]] = {
            "alignment": [read.get("msa")],
            "secondary": [target.reactivities],
            "e2e": [near],
            "geometry": [near],
            "fold": [target.restraints, names, read.get("models"), read.get("distances")],
        }
        given = {stage: digest(repr(values)) for stage, values in parts.items() if any(values)}
        identity = (target.chains, target.known, *given.items())
        if identity not in self.molecules:
            keys = molecule_keys(self.salts, target.chains, target.known, given)
            self.molecules[identity] = Molecule(
                target.chains, target.known, keys, [], target.reactivities, target.restraints, files
            )
        return self.molecules[identity]

    def _want_maps(self, molecule: Molecule, task: Task) -> None:
        self.contact_keys[task.folder] = task.key
        facts = Publication.of_target(self.results.contacts, task.folder).facts(task.key)
        whole = facts is not None and (facts["pictured"] or self.results.product == "models")
        if not whole or "contacts" in self.forced:
            self._visited.add((molecule.name, task.key))
            self._want(molecule, task)

    def _want(self, molecule: Molecule, task: Task) -> None:
        for need in needs(task.stage, molecule.keys, self.inputs.settings.work_folder):
            for member, key in enumerate(molecule.keys[need]):
                if (molecule.name, key) not in self._visited:
                    self._visited.add((molecule.name, key))
                    if self._missing(need, key):
                        self._want(molecule, Task(need, key, member))
        if task.stage in self.stages:
            molecule.tasks.append(task)

    def _missing(self, stage: str, key: str) -> bool:
        return stage in self.forced or not self.results.store.has(stage, key)
