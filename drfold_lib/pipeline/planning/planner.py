"""Working back from the files that are wanted to the results that they still need."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from drfold_lib.errors import InputError
from drfold_lib.hashes import digest
from drfold_lib.pipeline.declaration import Stage
from drfold_lib.pipeline.planning.inputs import Inputs
from drfold_lib.pipeline.planning.keys import KeyMaker, inputs_digest
from drfold_lib.pipeline.planning.plan import Molecule, Plan, PlannedTask, Row
from drfold_lib.pipeline.planning.request import Request
from drfold_lib.pipeline.planning.shards import Shards
from drfold_lib.pipeline.results.publishing import Publication
from drfold_lib.pipeline.results.summary import summary_is_current, withdraw_report
from drfold_lib.pipeline.stages import REPORT, STAGES
from drfold_lib.targets.target import Target

#: Each output, with its stage.
OUTPUTS = {output.name: (stage, output) for stage in STAGES.values() for output in stage.outputs}
_GIVEN = {
    name: source
    for stage in STAGES.values()
    for name, source in zip(stage.given_names, stage.given, strict=True)
}
#: The stages whose stored results are wanted for their own sake, since no stage reads them.
_ENDS = set(STAGES).difference(*(stage.reads for stage in STAGES.values()))


class Planner:
    """Plans one run. Nothing changes on the disk before `commit`."""

    def __init__(self, inputs: Inputs, request: Request, megabytes: float | None = None) -> None:
        """A target fails if its work needs more than `megabytes` of memory."""
        if request.product == "contacts" and not inputs.settings.contacts_weights:
            raise InputError("there are no contact networks; set contacts_weights")
        settings = inputs.settings.model_dump(mode="json")
        self.plan = Plan(settings, inputs.contents, product=request.product)
        self.shards = Shards(self.plan, request.cores or 1, megabytes)
        self.rows: dict[str, Row] = {}
        #: The output of each target, by folder and kind of receipt, that a task will publish.
        self.due: set[tuple[str, str]] = set()
        self._targets, self._request, self._megabytes = inputs.targets, request, megabytes
        self._results, self._keys = self.plan.results, KeyMaker(settings, inputs.contents)
        self._possible, self._stages = request.possible, set(request.stages)
        self._receipts = self._results.list_receipts()
        self._molecules: dict[str, Molecule] = {}
        #: Molecules that share a result each ask for it, so that each hears of its failure. The
        #: second to come finds it in the store.
        self._asked: set[tuple[str, str, str]] = set()
        self._peaks: dict[str, float] = {}
        self._tasks: list[PlannedTask] = []
        self._outdated: list[tuple[str, str]] = []
        self._discarded: list[PlannedTask] = []
        self._forced = _forced(request, self.plan.switched_on)
        self._committed = False

    def add_all(self, intermediates: bool | None = None) -> None:
        """Plan for every target. By default a run that stops early publishes `stages/`."""
        request = self._request
        if intermediates is None:
            intermediates = request.until != REPORT or self.plan.settings["keep_stages"]
        wanted = {
            name
            for name, (stage, output) in OUTPUTS.items()
            if stage.name in self._possible
            and (
                intermediates and stage.name in self._stages
                if output.is_intermediate
                else not output.optional or stage.name == request.product
            )
        }
        ends = _ENDS.intersection(self._possible)
        pending: dict[str, list[PlannedTask]] = defaultdict(list)
        for target in self._targets:
            if tasks := self._add(target, wanted, ends):
                pending[self.rows[target.folder].molecule] += tasks
        self.rows = {target.folder: self.rows[target.folder] for target in self._targets}
        self.shards.add_batch(
            [replace(self._molecules[name], tasks=tasks) for name, tasks in pending.items()]
        )
        if REPORT in self._stages and request.product == "models":
            redo = self.plan.jobs or self._outdated or REPORT in request.forcerun
            rows = list(self.rows.values())
            self.plan.reports = bool(redo or not summary_is_current(self._results, rows))

    def add_goal(self, target: Target, output: str) -> None:
        """Plan for one output of one target."""
        if tasks := self._add(target, {output}, ()):
            self.shards.add_one(replace(self.molecule(target), tasks=tasks))

    def commit(self, run: Path) -> None:
        """Freeze what has been planned in the folder `run`. The caller holds the lock."""
        results = self._results
        self.plan.write(run, list(self.rows.values()), self.shards.unwritten)
        if not self._committed:
            results.make_current(run)
            if self.plan.jobs:
                results.store.sweep()
        for task in self._discarded:
            results.store.remove(task.stage, task.key)
        for kind, folder in self._outdated:
            Publication.of_target(results, kind, folder).withdraw()
        listed = {folder for kind, folder in self._outdated if kind in ("models", "contacts")}
        withdraw_report(results, listed, self.plan.product)
        self.shards.unwritten, self._discarded, self._outdated = {}, [], []
        self._committed = True

    def molecule(self, target: Target) -> Molecule:
        given = {}
        for name, source in _GIVEN.items():
            if value := getattr(target, source) if isinstance(source, str) else source(target):
                given[name] = _plain(value)
        digests = {name: self._keys.digest_of(value) for name, value in given.items()}
        name = digest(repr((target.chains, digests)))
        if name not in self._molecules:
            keys = self._keys.keys(target.chains, digests, self.plan.switched_on.union(given))
            self._molecules[name] = Molecule(name, target.chains, given, digests, keys)
        return self._molecules[name]

    def _add(
        self, target: Target, wanted: Collection[str], ends: Collection[str]
    ) -> list[PlannedTask]:
        """Give the target its row, and return the tasks that no earlier call has."""
        folder, problem, self._tasks = target.folder, target.problem, []
        molecule, is_new = None if problem else self.molecule(target), folder not in self.rows
        current = self._check_published(target, molecule, is_new)
        if molecule:
            for name, stage in STAGES.items():
                for member in range(len(molecule.keys[name])):
                    self._want(molecule, stage, member, folder, wanted, current, name in ends)
            problem = self._too_large(molecule)
        if molecule is None or problem:
            self.rows[folder] = Row(target.id, folder, target.length, problem)
            return []
        keys, product = molecule.keys, OUTPUTS[self.plan.product][0].name
        scored = "evaluate" in self._possible and keys["evaluate"]
        self.rows[folder] = Row(
            *(target.id, folder, target.length, "", molecule.name, keys[product][0]),
            *((keys["evaluate"][0], str(target.native)) if scored else ()),
        )._replace(note=target.note, reference=target.reference)
        self._discarded += (task for task in self._tasks if task.stage in self._forced)
        return self._with_companions(self._tasks)

    def _check_published(self, target: Target, molecule: Molecule | None, is_new: bool) -> set[str]:
        """The kinds of the target's files that are up to date. Note those that have to go now.

        Files of another sequence or of other knowledge go at once. After any other change, or
        while the row cannot be read, they stay until their replacement is ready.
        """
        current, folder = set(), target.folder
        for kind in (kind for kind, folders in self._receipts.items() if folder in folders):
            name, _, member = kind.partition("-")
            stage, output = OUTPUTS.get(name, (None, None))
            if not (stage and output and stage.name in self._possible):
                continue
            receipt = Publication.of_target(self._results, kind, folder)
            keys = molecule.keys[stage.name][int(member or 0) :] if molecule else []
            if keys and receipt.facts(keys[0]) is not None:
                current.add(kind)
            elif is_new:
                inputs = inputs_digest(stage.name, molecule.given_digests) if molecule else None
                # No run replaces optional files unless it is asked to.
                superseded = molecule and output.optional and receipt.key not in keys[:1]
                if superseded or receipt.is_of_other_inputs(target.chains, inputs):
                    self._outdated.append((kind, folder))
        return current

    def _want(
        self,
        molecule: Molecule,
        stage: Stage,
        member: int,
        folder: str,
        wanted: Collection[str],
        current: Collection[str],
        is_end: bool,
    ) -> None:
        key, outputs = molecule.keys[stage.name][member], []
        for output in stage.outputs:
            if output.name in wanted:
                kind = stage.receipt_kind(output, member)
                stale = kind not in current or stage.name in self._forced
                if stale and (folder, kind) not in self.due:
                    self.due.add((folder, kind))
                    outputs.append(output)
        if outputs:
            self._asked.add((molecule.name, key, ""))
            if not all(each.optional for each in outputs) or self._is_missing(stage.name, key):
                self._need_inputs(molecule, stage)
            names = [output.name for output in outputs]
            self._append(PlannedTask(stage.name, key, member, folder, names))
        elif is_end and stage.compute:
            reads_files = any(STAGES[name].compute is None for name in stage.reads)
            self._need(molecule, stage, member, folder if reads_files else "")

    def _need(self, molecule: Molecule, stage: Stage, member: int, folder: str = "") -> None:
        key = molecule.keys[stage.name][member]
        if (molecule.name, key, folder) not in self._asked:
            self._asked.add((molecule.name, key, folder))
            if self._is_missing(stage.name, key):
                self._need_inputs(molecule, stage)
                self._append(PlannedTask(stage.name, key, member, folder))

    def _need_inputs(self, molecule: Molecule, stage: Stage) -> None:
        for name in stage.reads_with(self.plan.switched_on.union(molecule.given)):
            for member in range(len(molecule.keys[name]) if STAGES[name].compute else 0):
                self._need(molecule, STAGES[name], member)

    def _append(self, task: PlannedTask) -> None:
        if task.stage in self._stages:
            self._tasks.append(task)

    def _is_missing(self, stage: str, key: str) -> bool:
        return stage in self._forced or not self._results.store.has(stage, key)

    def _with_companions(self, tasks: list[PlannedTask]) -> list[PlannedTask]:
        """Tell each task of the result that comes with its own."""
        companions = {
            (STAGES[task.stage].comes_with, self._member_contents(task)): task.key
            for task in tasks
            if STAGES[task.stage].comes_with and self._is_missing(task.stage, task.key)
        }
        return [
            task._replace(also_makes=companions.get((task.stage, self._member_contents(task)), ""))
            if companions and STAGES[task.stage].members
            else task
            for task in tasks
        ]

    def _member_contents(self, task: PlannedTask) -> str:
        return self.plan.contents[self.plan.settings[STAGES[task.stage].members][task.member]]

    def _too_large(self, molecule: Molecule) -> str:
        if self._megabytes is None:
            return ""
        costs = (STAGES[name].cost for name in {task.stage for task in self._tasks})
        peaks = [cost.memory(molecule.length, self.plan.settings) for cost in costs]
        # An equal target that came earlier has had the tasks that they share.
        peak = self._peaks[molecule.name] = max([self._peaks.get(molecule.name, 0), *peaks])
        if peak <= self._megabytes:
            return ""
        return (
            f"it needs about {peak / 1000:.1f} GB of memory, and this machine has "
            f"{self._megabytes / 1000:.1f} GB; use a larger one or a cluster"
        )


def _forced(request: Request, switched_on: frozenset[str]) -> set[str]:
    """The stages to redo, and all that follow from them."""
    forced: set[str] = set()
    for name, stage in STAGES.items():
        may_run = stage.runs_if(switched_on) or stage.runs_if(switched_on.union(_GIVEN))
        if may_run and (name in request.forcerun or forced.intersection(stage.reads)):
            forced.add(name)
    return forced


def _plain(value: Any) -> Any:
    """With paths as text."""
    if isinstance(value, tuple) and isinstance(value[0], Path):
        return list(map(str, value))
    return str(value) if isinstance(value, Path) else value
