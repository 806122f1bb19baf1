"""What a stage's function is handed: one target, and all that the stage has declared of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from jaxtyping import Int

from drfold_lib.errors import InputError
from drfold_lib.hashes import digest, file_digest
from drfold_lib.pipeline.declaration import Stage
from drfold_lib.pipeline.results.store import Arrays, unpack
from drfold_lib.targets.target import Restraint

if TYPE_CHECKING:
    from drfold_lib.pipeline.planning.plan import Molecule, Plan, PlannedTask

_Record = TypeVar("_Record")


class UndeclaredError(Exception):
    """A stage read something that is not in its key, so its stored results could go stale."""


@dataclass(frozen=True)
class Task:
    stage: Stage
    plan: "Plan"
    molecule: "Molecule"
    planned: "PlannedTask"
    #: The job's later tasks that could be computed now. A GPU may take them on with this one.
    following: Iterable["Task"] = ()
    #: How many of the target's models may be made side by side.
    processes: int = 1

    @property
    def chains(self) -> tuple[str, ...]:
        return self.molecule.chains

    @property
    def length(self) -> int:
        return self.molecule.length

    def setting(self, name: str) -> Any:
        self._require(name, (*self.stage.settings, *self.stage.run_settings), "settings")
        return self.plan.settings[name]

    def given(self, name: str) -> Any:
        """As JSON values; None if the target has no such thing."""
        self._require(name, self.stage.given_names, "given")
        return self.molecule.given.get(name)

    def arrays(self, stage: str) -> list[Arrays]:
        """A stage's stored results: one for each member, and none if the target skips it."""
        store = self.plan.results.store
        if stage == self.stage.name:
            return [store.read(stage, self.planned.key)]
        self._require(stage, self.stage.reads, "reads")
        keys = self.molecule.keys[stage] if stage in self.reads else []
        return [store.read(stage, key) for key in keys]

    def records(self, stage: str, kind: type[_Record]) -> list[_Record]:
        return [record for arrays in self.arrays(stage) for record in unpack(kind, arrays)]

    def file(self, path: str) -> Path:
        return unchanged(path, self.plan.contents[path])

    def files(self, name: str) -> list[Path]:
        """The files that the target was given under this name."""
        paths = self.given(name) or []
        return list(map(self.file, [paths] if isinstance(paths, str) else paths))

    @property
    def reads(self) -> list[str]:
        return self.stage.reads_with({*self.plan.switched_on, *self.molecule.given})

    @property
    def member_file(self) -> Path:
        return self.file(self.plan.settings[self.stage.members][self.planned.member])

    @property
    def known(self) -> Int[np.ndarray, " res"] | None:
        """The user's secondary structure."""
        return None if self.given("known") is None else np.array(self.given("known"))

    @property
    def restraints(self) -> list[Restraint]:
        return [Restraint(*each) for each in self.given("restraints") or ()]

    @property
    def seed(self) -> int:
        """From the sequence and the `seed` setting, never from the id or the shard."""
        return int(digest(str(self.setting("seed")), *self.chains)[:7], 16)

    def _require(self, name: str, declared: Iterable[str], field: str) -> None:
        if name not in declared:
            raise UndeclaredError(f"add {name!r} to `{field}` of the stage {self.stage.name}")


@cache
def unchanged(path: str, planned: str) -> Path:
    """A file that changed since the plan would put a wrong result under the planned key."""
    if file_digest(Path(path)) != planned:
        raise InputError(f"{path} changed during the run; run again")
    return Path(path)
