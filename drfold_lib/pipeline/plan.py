"""The work of one run, frozen in files: every cluster job reads the Snakefile again."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from drfold_lib.pipeline.documents import read_document, write_document
from drfold_lib.pipeline.folder import ResultFolder
from drfold_lib.pipeline.keys import Keys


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

    @property
    def name(self) -> str:
        return self.keys["secondary"][0]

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
    rank_key: str = ""
    score_key: str = ""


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
    #: A digest of the library, the weights and the natives as they were planned with, by path.
    contents: dict[str, str]
    #: For each stage with work, its jobs by name.
    jobs: dict[str, dict[str, Job]]
    #: The stages that bypass the store.
    forced: list[str]
    #: The last stage of this run.
    until: str
    #: Whether the report is to be written.
    reports: bool

    @property
    def results(self) -> ResultFolder:
        return ResultFolder(Path(self.settings["output"]))

    def write(self, run: Path, rows: list[Row], shards: list[list[Molecule]]) -> None:
        for index, molecules in enumerate(shards):
            write_document(run / "shards" / f"{index}.json", {"molecules": molecules})
        write_document(run / "rows.json", {"rows": rows})
        write_document(run / "plan.json", vars(self))

    @classmethod
    def read(cls, run: Path) -> Self:
        fields = read_document(run / "plan.json")
        if not fields:
            raise FileNotFoundError(f"{run} holds no plan")
        fields["jobs"] = {
            stage: {name: Job(*job) for name, job in named.items()}
            for stage, named in fields["jobs"].items()
        }
        return cls(**fields)


def read_rows(run: Path) -> list[Row]:
    return [Row(*row) for row in read_document(run / "rows.json")["rows"]]


def read_shard(run: Path, shard: int) -> list[Molecule]:
    return [
        Molecule(
            chains=tuple(fields["chains"]),
            known=fields["known"] and tuple(fields["known"]),
            keys=fields["keys"],
            tasks=[Task(*task) for task in fields["tasks"]],
        )
        for fields in read_document(run / "shards" / f"{shard}.json")["molecules"]
    ]
