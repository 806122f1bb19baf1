"""Making our own models: a result folder for each run, all on one store."""

import string
from dataclasses import dataclass
from pathlib import Path

from drfold_lib.benchmark.cases import Case
from drfold_lib.benchmark.entrants import Entrant, Entry
from drfold_lib.benchmark.variants import FULL, NATIVE_SECONDARY, UNREFINED, variant_settings
from drfold_lib.errors import InputError
from drfold_lib.files import atomic_path
from drfold_lib.pipeline import launching
from drfold_lib.pipeline.folder import ResultFolder
from drfold_lib.pipeline.keys import molecule_keys, stage_salts
from drfold_lib.pipeline.plan import Plan
from drfold_lib.pipeline.planning import Request
from drfold_lib.pipeline.settings import Settings
from drfold_lib.pipeline.store import unpack
from drfold_lib.pipeline.tables import table_text
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR
from drfold_lib.structure.writing import write_structure

SOURCE = "predicted and scored here"
_BRACKETS = (
    "()",
    "[]",
    "{}",
    "<>",
    *(letter + letter.lower() for letter in string.ascii_uppercase),
)


@dataclass(frozen=True)
class Runner:
    cases: list[Case]
    #: Its `output` is the benchmark's folder, whose lock the caller holds.
    base: Settings
    cores: int | None = None
    profile: str = "local"

    def entrant(self, name: str) -> Entrant:
        """Finish the run, and say where its best models are."""
        if name == UNREFINED:
            return Entrant(name, SOURCE, self._unrefined(self._predict(FULL)))
        result = self._predict(name)
        predictions = Plan.read(result.run).results.predictions
        entries = {
            case.target.id: (
                Entry(predictions / outcome.row.folder / "model_1.pdb", outcome.confidence)
                if outcome.status == "ok"
                else Entry(failure=outcome.message)
            )
            for case, outcome in zip(self.cases, result.outcomes, strict=True)
        }
        return Entrant(name, SOURCE, entries)

    def _predict(self, name: str) -> launching.Result:
        shared = ResultFolder(self.base.output)
        own = ResultFolder(shared.root / "runs" / name)
        own.work.mkdir(parents=True, exist_ok=True)
        shared.store.root.mkdir(exist_ok=True)
        if not own.store.root.exists():
            own.store.root.symlink_to(Path("../../..", shared.store.root.relative_to(shared.root)))
        sheet = own.work / "targets.tsv"
        with atomic_path(sheet) as scratch:
            scratch.write_text(self._sheet(name == NATIVE_SECONDARY))
        settings = variant_settings(name, self.base)
        settings = settings.model_copy(update={"targets": sheet, "output": own.root})
        result = launching.predict(settings, Request(self.cores), self.profile)
        if not result.complete or any(outcome.status == "pending" for outcome in result.outcomes):
            raise InputError(f"run {name}: a job failed; see {result.run / 'logs'}, then run again")
        return result

    def _sheet(self, with_native_pairs: bool) -> str:
        """The targets without their natives, which a run must not see."""
        rows = [("id", "sequence", "structure")]
        for case in self.cases:
            known = case.native_partners if with_native_pairs else case.target.known
            sequence = CHAIN_SEPARATOR.join(case.target.chains)
            rows.append((case.target.folder, sequence, brackets(known or ())))
        return table_text(rows)

    def _unrefined(self, full: launching.Result) -> dict[str, Entry]:
        """The best model of each target as the rebuild left it, before minimisation."""
        plan = Plan.read(full.run)
        store, salts = plan.results.store, stage_salts(plan.settings, plan.contents)
        entries = {}
        for case, outcome in zip(self.cases, full.outcomes, strict=True):
            target = case.target
            (key,) = molecule_keys(salts, target.chains, target.known)["rebuild"]
            if store.has("rebuild", key):
                path = self.base.output / "runs" / UNREFINED / f"{target.folder}.pdb"
                write_structure(unpack(Structure, store.read("rebuild", key))[0], path)
                entries[target.id] = Entry(path)
            else:
                entries[target.id] = Entry(failure=outcome.message)
        return entries


def brackets(partners: tuple[int, ...]) -> str:
    """Dot-bracket notation. Each pair takes the first kind of bracket in which it crosses none."""
    marks = ["."] * len(partners)
    closing: list[list[int]] = [[] for _ in _BRACKETS]
    for first, second in enumerate(partners):
        if second <= first:
            continue
        for kind, waiting in zip(_BRACKETS, closing, strict=True):
            while waiting and waiting[-1] < first:
                waiting.pop()
            if not waiting or second < waiting[-1]:
                waiting.append(second)
                marks[first], marks[second] = kind[0], kind[1]
                break
        else:
            raise InputError(
                f"over {len(_BRACKETS)} pairs cross each other; dot-bracket cannot say so"
            )
    return "".join(marks)
