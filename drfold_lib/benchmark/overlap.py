"""What the targets have in common with the training set and with the template library."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Int

from drfold_lib.benchmark.cases import Case
from drfold_lib.benchmark.files import stem
from drfold_lib.benchmark.options import Options
from drfold_lib.benchmark.our_runs import WITH_TEMPLATES
from drfold_lib.errors import InputError
from drfold_lib.features.templates.library import LIBRARY_FILE, Library
from drfold_lib.hashes import digest
from drfold_lib.pipeline.settings import Settings
from drfold_lib.structure.ids import short_id
from drfold_lib.structure.nucleotides import decode, split_chains
from drfold_lib.structure.reading import read_structure, structure_files
from drfold_lib.targets.text import read_text
from drfold_lib.training.clusters import ALIGNER
from drfold_lib.training.dataset import Dataset

#: `drfold train` writes it beside the weights.
_ENTRIES_FILE = "entries.txt"


@dataclass(frozen=True)
class KnownChains:
    """The chains of a set of structures."""

    #: As `short_id` gives them.
    entries: frozenset[str]
    #: Each distinct sequence, with the first entry that has it.
    chains: dict[str, str]

    @classmethod
    def read(cls, path: Path, max_date: datetime.date | None = None) -> Self:
        """From a packed data set, a template library or a folder of structure files."""
        if path.is_file():
            units = Dataset.load(path).units
            return cls._of((unit.entry, _chains(unit.letters, unit.chain)) for unit in units)
        if (path / LIBRARY_FILE).is_file():
            library = Library.open(path)
            kept = np.flatnonzero(
                library.released_by(max_date) if max_date else library.names != ""
            )
            return cls._of(
                (template.name.rpartition("_")[0], _chains(template.letters, template.chain))
                for template in map(library.__getitem__, kept.tolist())
            )
        known = cls._of((stem(file), _chains_of_file(file)) for file in structure_files(path))
        if not known.chains:
            raise InputError(f"{path}: holds no RNA; give structures, a data set or a library")
        return known

    @classmethod
    def _of(cls, structures: Iterable[tuple[str, tuple[str, ...]]]) -> Self:
        pairs = sorted((short_id(name), chain) for name, chains in structures for chain in chains)
        return cls(frozenset(name for name, _ in pairs), {c: name for name, c in reversed(pairs)})

    @property
    def checksum(self) -> str:
        return digest(*sorted(self.entries), *sorted(self.chains))

    def holds(self, case: Case) -> bool:
        """Whether every chain of the target is here, or else every chain as its native has it."""
        forms = (case.target.chains, case.match.native.chains)
        return any(all(chain in self.chains for chain in chains) for chains in forms)

    def closest(self, sequence: str) -> tuple[float, str]:
        """The identity to the best-aligned chain, as a share of the longer, and its entry."""
        others = list(self.chains)
        lengths = np.array([len(other) for other in others])
        longer = np.maximum(lengths, len(sequence))
        # No alignment scores more than the shorter length, so most chains need none.
        bounds = np.minimum(lengths, len(sequence)) / longer
        best, closest = -np.inf, ""
        for index in np.argsort(-bounds, kind="stable"):
            if bounds[index] <= best:
                break
            if (fit := ALIGNER.score(sequence, others[index]) / longer[index]) > best:
                best, closest = fit, others[index]
        identical = ALIGNER.align(sequence, closest)[0].counts().identities
        return identical / max(len(sequence), len(closest)), self.chains[closest]


def entries_files(settings: Settings) -> list[Path]:
    """The list of training entries that belongs beside each folder's weights."""
    weights = (*settings.e2e_weights, *settings.geometry_weights)
    return sorted({path.with_name(_ENTRIES_FILE) for path in weights})


def target_table(options: Options, cases: list[Case], training: KnownChains | None) -> pd.DataFrame:
    """A row a target. A question about overlap that nothing answers has no column."""
    settings = options.settings
    table = pd.DataFrame(index=pd.Index([case.target.id for case in cases], name="id"))
    table["length"] = [case.target.length for case in cases]
    table["cluster"] = [case.cluster for case in cases]
    lists = [path for path in entries_files(settings) if options.runs and path.is_file()]
    if lists or training:
        entries = {short_id(name) for path in lists for name in read_text(path).split()}
        entries |= training.entries if training else set()
        table["entry_in_training"] = [bool(case.entries & entries) for case in cases]
    if training or any(case.sequence_in_training is not None for case in cases):
        table["sequence_in_training"] = [
            bool(training and training.holds(case))
            if case.sequence_in_training is None
            else case.sequence_in_training
            for case in cases
        ]
    if training:
        longest = [max(case.target.chains, key=len) for case in cases]
        closest = {sequence: training.closest(sequence) for sequence in set(longest)}
        table["training_identity"] = [closest[sequence][0] for sequence in longest]
        table["closest_training_entry"] = [closest[sequence][1] for sequence in longest]
    if settings.library and WITH_TEMPLATES in options.runs:
        library = KnownChains.read(settings.library, settings.max_template_date)
        table["entry_in_library"] = [bool(case.entries & library.entries) for case in cases]
        table["sequence_in_library"] = [library.holds(case) for case in cases]
    return table


def _chains(letters: Int[np.ndarray, " res"], chain: Int[np.ndarray, " res"]) -> tuple[str, ...]:
    return split_chains(decode(letters), chain)


def _chains_of_file(path: Path) -> tuple[str, ...]:
    """Training skips a file that it cannot read, too."""
    try:
        return read_structure(path).chains
    except InputError:
        return ()
