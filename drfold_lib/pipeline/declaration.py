"""How a stage is declared. Its keys, jobs, resources and progress all follow from this."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from drfold_lib.pipeline.results.store import Arrays
from drfold_lib.targets.target import Target

if TYPE_CHECKING:
    from drfold_lib.pipeline.task import Task

#: A test of the names of the settings that are set, and of what the target was given.
Condition = Callable[[Collection[str]], bool]
#: The coefficients of 1, x, x² and so on, where x is the length in hundreds of nucleotides.
Polynomial = tuple[float, ...]


class Contents(NamedTuple):
    """Files by their names in the target's folder, and what the summary says of them."""

    files: Mapping[str, bytes]
    message: str = ""
    confidence: float | None = None
    #: Further cells of the target's row, by their columns.
    columns: Mapping[str, str | float | None] = {}


@dataclass(frozen=True)
class Output:
    """Files that a stage publishes together for each target."""

    name: str
    #: A regular expression for their names.
    files: str
    write: Callable[["Task"], Contents]
    #: Whether they are made only on request. Such files show the stage's own stored result.
    optional: bool = False

    @classmethod
    def intermediate(
        cls, name: str, files: str, write: Callable[["Task"], Mapping[str, bytes]]
    ) -> "Output":
        """Files under `stages/`, for `--until` and `keep_stages`."""

        def in_stages(task: "Task") -> Contents:
            return Contents({f"stages/{file}": content for file, content in write(task).items()})

        return cls(name, f"stages/{files}", in_stages, optional=True)

    @property
    def is_intermediate(self) -> bool:
        return self.files.startswith("stages/")


@dataclass(frozen=True)
class Cost:
    """What one task is expected to take."""

    #: CPU seconds, in float32.
    seconds: Polynomial
    #: Peak memory.
    megabytes: Polynomial
    #: Whether `seconds` is for each model.
    per_model: bool = False
    #: The further memory that a setting costs when it is on.
    megabytes_with: Mapping[str, Polynomial] = field(default_factory=dict)

    def time(self, length: int, settings: Mapping[str, Any]) -> float:
        return _value(self.seconds, length) * (settings["models"] if self.per_model else 1)

    def memory(self, length: int, settings: Mapping[str, Any]) -> float:
        more = (terms for name, terms in self.megabytes_with.items() if settings[name])
        return sum(_value(terms, length) for terms in (self.megabytes, *more))


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One step on a target's way. A task gets only what its stage declares here."""

    #: Also the name of its file in `stages/`, of its rule and of the rule's script.
    name: str
    #: The stages whose results it reads.
    reads: tuple[str, ...] = ()
    #: Those of them that it reads only sometimes.
    reads_only_if: Mapping[str, Condition] = field(default_factory=dict)
    #: What it reads of the target beside the sequence: fields of `Target`, or functions of one.
    given: tuple[str | Callable[[Target], object], ...] = ()
    #: The settings that decide its result. One that names files counts by their contents.
    settings: tuple[str, ...] = ()
    #: The settings that it reads but that change no result.
    run_settings: tuple[str, ...] = ()
    #: By default it runs for every target.
    runs_if: Condition = lambda has: True
    #: The setting that lists an ensemble's files, if it has a task for each of them.
    members: str = ""
    #: A stage whose task can make this one's result too, when their members are the same file.
    comes_with: str = ""

    #: Makes what goes into the store. A stage may have only outputs.
    compute: Callable[["Task"], Arrays] | None = None
    outputs: tuple[Output, ...] = ()
    #: If any are named, the result stays in the store only while one of these settings is on.
    kept_with: tuple[str, ...] = ()

    cost: Cost
    #: The name of its conda environment in `envs/`.
    environment: str = "base"
    #: If it can use a GPU: names the device that it computes on, under the setting `device`.
    device_name: Callable[[], str] | None = None
    #: The distributions beside NumPy whose version decides its result.
    libraries: tuple[str, ...] = ()
    #: Whether its first run in an installation compiles Numba code.
    compiles: bool = False
    #: Whether it makes a target's models in `Task.processes` processes. They change no result.
    takes_spare_cores: bool = False

    @property
    def given_names(self) -> list[str]:
        return [each if isinstance(each, str) else each.__name__ for each in self.given]

    @property
    def waits_for(self) -> tuple[str, ...]:
        return (*self.reads, self.comes_with) if self.comes_with else self.reads

    def reads_with(self, has: Collection[str]) -> list[str]:
        tests = self.reads_only_if
        return [name for name in self.reads if name not in tests or tests[name](has)]

    def receipt_kind(self, output: Output, member: int) -> str:
        """Each member of an ensemble publishes on its own."""
        return f"{output.name}-{member}" if self.members else output.name


def _value(terms: Polynomial, length: int) -> float:
    return sum(factor * (length / 100) ** power for power, factor in enumerate(terms))
