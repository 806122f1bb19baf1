"""One task of a stage, with its ways into the store and the user's files."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.errors import InputError
from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.features.templates.hits import Hit, unpack_hits
from drfold_lib.folding.knowledge import Knowledge, touching
from drfold_lib.pipeline import outside
from drfold_lib.pipeline.folder import ResultFolder
from drfold_lib.pipeline.keys import digest, file_digest, needs
from drfold_lib.pipeline.plan import Molecule, Plan, Task
from drfold_lib.pipeline.store import Arrays, unpack
from drfold_lib.structure.model import Structure

if TYPE_CHECKING:
    from drfold_lib.features.alignments.features import AlignmentFeatures

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class Step:
    """One task, with all that it may read."""

    plan: Plan
    molecule: Molecule
    task: Task
    #: The job's later tasks, which a GPU may take on with this one.
    following: Iterable["Step"] = ()

    @property
    def results(self) -> ResultFolder:
        return self.plan.results

    @property
    def known(self) -> Int[np.ndarray, " res"] | None:
        return None if self.molecule.known is None else np.array(self.molecule.known)

    @property
    def seed(self) -> int:
        """From the sequence and the `seed` setting, never from the id or the shard."""
        return int(digest(str(self.plan.settings["seed"]), *self.molecule.chains)[:7], 16)

    def is_stored(self) -> bool:
        """Whether the store has its result, and that may be used."""
        stage = self.task.stage
        return stage not in self.plan.forced and self.results.store.has(stage, self.task.key)

    def is_ready(self) -> bool:
        """Whether the store has all that it reads."""
        keys = self.molecule.keys
        stages = needs(self.task.stage, keys, self.plan.settings["work_folder"])
        return all(self.results.store.has(need, key) for need in stages for key in keys[need])

    def is_due(self) -> bool:
        return self.is_ready() and not self.is_stored()

    def arrays(self, stage: str) -> list[Arrays]:
        return [self.results.store.read(stage, key) for key in self.molecule.keys[stage]]

    def records(self, stage: str, kind: type[_Record]) -> list[_Record]:
        return [record for arrays in self.arrays(stage) for record in unpack(kind, arrays)]

    def hits(self) -> list[Hit]:
        return [hit for arrays in self.arrays("templates") for hit in unpack_hits(arrays)]

    def structures(self, stage: str) -> dict[int, Structure]:
        """The models that a stage kept, by their place among the folded ones."""
        (arrays,) = self.arrays(stage)
        return dict(zip(arrays["kept"].tolist(), unpack(Structure, arrays), strict=True))

    def network_inputs(self) -> dict[str, np.ndarray]:
        from drfold_lib.features.inputs import target_inputs

        (predicted,) = self.records("secondary", PairChannels)
        chains, known = self.molecule.chains, self.known
        if self.plan.settings["withhold"] == "secondary":
            predicted, known = PairChannels(predicted.pairs[:0], predicted.values[:0]), None
        elif self.plan.settings["withhold"] == "sequence":
            chains = tuple("N" * len(chain) for chain in chains)
        near = touching(outside.separations(self.molecule.restraints))
        return target_inputs(chains, predicted, known, self.hits(), near, self.alignment())

    def contact_inputs(self) -> dict[str, np.ndarray]:
        from drfold_lib.features.inputs import target_inputs

        (predicted,) = self.records("secondary", PairChannels)
        chains = self.molecule.chains
        return target_inputs(chains, predicted, self.known, alignment=self.alignment())

    def alignment(self) -> "AlignmentFeatures | None":
        """None in single-sequence mode."""
        if not self.molecule.keys["alignment"]:
            return None
        from drfold_lib.features.alignments.features import AlignmentFeatures

        found = self.records("alignment", AlignmentFeatures)
        return next((features for features in found if features.informative), None)

    def contact_map(self) -> Float[np.ndarray, "res res"] | None:
        return next((arrays["map"] for arrays in self.arrays("contacts")), None)

    def knowledge(self) -> Knowledge:
        chains, length = self.molecule.chains, self.molecule.length
        return Knowledge(
            partners=self.known,
            hits=self.hits(),
            separations=outside.separations(self.molecule.restraints),
            models=outside.read_outside_models(self.files("models"), chains),
            distances=[outside.read_distances(path, length) for path in self.files("distances")],
            contacts=None if self.alignment() is None else self.contact_map(),
        )

    def notes(self) -> list[str]:
        """What the summary says of an alignment that was asked for and not used."""
        if not self.molecule.keys["alignment"] or self.alignment() is not None:
            return []
        cause = "the alignment has" if "msa" in self.molecule.files else "the database gave"
        return [f"single-sequence mode: {cause} no homologue that differs enough"]

    def file(self, path: str) -> Path:
        return unchanged(path, self.plan.contents[path])

    def files(self, kind: str) -> list[Path]:
        return [self.file(path) for path in self.molecule.files.get(kind, ())]

    def weights(self) -> Path:
        return self.file(self.plan.settings[f"{self.task.stage}_weights"][self.task.member])


@cache
def unchanged(path: str, planned: str) -> Path:
    """A file that changed since the plan would put a wrong result under the planned key."""
    if file_digest(Path(path)) != planned:
        raise InputError(f"{path} changed during the run; run again")
    return Path(path)
