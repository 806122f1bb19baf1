"""The work of one run, frozen in files: every cluster job reads the Snakefile again."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from drfold_lib.pipeline.documents import read_document, write_document
from drfold_lib.pipeline.folder import Product, ResultFolder
from drfold_lib.pipeline.keys import Keys
from drfold_lib.targets.target import Restraint


class Task(NamedTuple):
    """One result to make."""

    stage: str
    key: str
    member: int = 0
    #: The target's folder, in the stages that treat equal molecules apart.
    folder: str = ""
    native: str = ""


@dataclass(frozen=True)
class Molecule:
    """What equal targets share, with the tasks that are still to do."""

    chains: tuple[str, ...]
    known: tuple[int, ...] | None
    keys: Keys
    tasks: list[Task] = field(default_factory=list)
    reactivities: Sequence[float | None] = ()
    restraints: Sequence[Restraint] = ()
    #: The paths of its `msa`, `models` and `distances`, where it has them.
    files: dict[str, list[str]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.keys["rank"][0]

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
    #: The key of the published files that the run is for: its models, or its contact maps.
    rank_key: str = ""
    score_key: str = ""
    native: str = ""
    #: How its input was read.
    note: str = ""


class Job(NamedTuple):
    """One stage of one shard."""

    shard: int
    #: The only ensemble member that it runs, if they are split.
    member: int | None
    tasks: int
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Plan:
    #: `Settings`, as JSON values.
    settings: dict[str, Any]
    #: A digest of each file that results depend on, as it was planned with, by path.
    contents: dict[str, str]
    #: For each stage with work, its jobs by name.
    jobs: dict[str, dict[str, Job]]
    #: The stages that bypass the store.
    forced: list[str]
    #: The last stage of this run.
    until: str
    #: Whether the report is to be written.
    reports: bool
    product: Product = "models"

    @cached_property
    def results(self) -> ResultFolder:
        return ResultFolder(Path(self.settings["output"]), self.product)

    def write(self, run: Path, rows: list[Row], shards: list[list[Molecule]]) -> None:
        for index, molecules in enumerate(shards):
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
        return cls(**values)


def read_rows(run: Path) -> list[Row]:
    return [Row(*row) for row in read_document(run / "rows.json")["rows"]]


def read_shard(run: Path, shard: int) -> list[Molecule]:
    return [
        Molecule(
            chains=tuple(values["chains"]),
            known=values["known"] and tuple(values["known"]),
            keys=values["keys"],
            tasks=[Task(*task) for task in values["tasks"]],
            reactivities=values["reactivities"],
            restraints=[Restraint(*restraint) for restraint in values["restraints"]],
            files=values["files"],
        )
        for values in read_document(run / "shards" / f"{shard}.json")["molecules"]
    ]
