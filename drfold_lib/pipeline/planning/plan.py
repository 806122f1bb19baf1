"""The work of one run, frozen in files: every cluster job reads the Snakefile again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from drfold_lib.pipeline.planning.keys import Keys
from drfold_lib.pipeline.planning.request import Product
from drfold_lib.pipeline.results.documents import read_document, write_document
from drfold_lib.pipeline.results.folder import ResultFolder


class PlannedTask(NamedTuple):
    """One result to make, unless it is stored, and then to publish if `outputs` says so."""

    stage: str
    key: str
    member: int = 0
    #: The target's folder, in a task that writes or reads published files.
    folder: str = ""
    outputs: Sequence[str] = ()
    #: The key of a result that `comes_with` this one.
    also_makes: str = ""


@dataclass(frozen=True)
class Molecule:
    """What targets share that differ only in their ids, with the tasks that are still to do."""

    name: str
    chains: tuple[str, ...]
    #: What the user gave with it, by the names that stages declare; and a digest of each.
    given: dict[str, Any]
    given_digests: dict[str, str]
    keys: Keys
    tasks: list[PlannedTask] = field(default_factory=list)

    @property
    def length(self) -> int:
        return sum(map(len, self.chains))


class Row(NamedTuple):
    """What the summary needs to know of a target."""

    id: str
    folder: str
    length: int
    problem: str = ""
    molecule: str = ""
    #: The key of the published files that the run is for: its models, or its contact map.
    product_key: str = ""
    score_key: str = ""
    native: str = ""
    #: How its input was read.
    note: str = ""
    #: The id of the row that it is compared with.
    reference: str = ""


class Job(NamedTuple):
    """One stage of one shard."""

    shard: int
    #: The only ensemble member that it runs, if they are split.
    member: int | None
    tasks: int
    seconds: float
    megabytes: float
    #: Earlier shards whose results it may read.
    after: Sequence[int] = ()
    processes: int = 1


@dataclass
class Plan:
    #: `Settings`, as JSON values.
    settings: dict[str, Any]
    #: A digest of each file that results depend on, as it was planned with, by path.
    contents: dict[str, str]
    #: For each stage with work, its jobs by name.
    jobs: dict[str, dict[str, Job]] = field(default_factory=dict)
    #: Whether the report is to be written.
    reports: bool = False
    product: Product = "models"

    @cached_property
    def results(self) -> ResultFolder:
        return ResultFolder(Path(self.settings["output"]))

    @cached_property
    def switched_on(self) -> frozenset[str]:
        return frozenset(name for name, value in self.settings.items() if value)

    def write(self, run: Path, rows: list[Row], shards: Mapping[int, list[Molecule]]) -> None:
        for index, molecules in shards.items():
            write_document(run / "shards" / f"{index}.json", {"molecules": molecules})
        write_document(run / "rows.json", {"rows": rows})
        write_document(
            run / "plan.json", {each.name: getattr(self, each.name) for each in fields(self)}
        )

    @classmethod
    def read(cls, run: Path) -> Self:
        values = read_document(run / "plan.json")
        if not values:
            raise FileNotFoundError(f"{run} holds no plan")
        values["jobs"] = {
            stage: {name: Job(*job) for name, job in named.items()}
            for stage, named in values["jobs"].items()
        }
        return cls(**{each.name: values[each.name] for each in fields(cls)})


def read_rows(run: Path) -> list[Row]:
    return [Row(*row) for row in read_document(run / "rows.json")["rows"]]


def read_shard(run: Path, shard: int) -> list[Molecule]:
    molecules = []
    for values in read_document(run / "shards" / f"{shard}.json")["molecules"]:
        tasks = [PlannedTask(*task) for task in values["tasks"]]
        molecules.append(Molecule(**values | {"chains": tuple(values["chains"]), "tasks": tasks}))
    return molecules
