"""The packed data set: one compressed file of plain arrays, which NumPy alone can read."""

import hashlib
import zipfile
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.errors import InputError
from drfold_lib.features.alignments.alignment import STATES
from drfold_lib.features.alignments.features import AlignmentFeatures
from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.files import atomic_path

#: Format 2 allows units without coordinates, and alignments in a set without contacts.
FORMAT = 2
#: Coordinates are 16-bit multiples of this many Å about the unit's centre.
_GRAIN = 0.02
_ABSENT = np.iinfo(np.int16).min


@dataclass(frozen=True, eq=False)
class Unit:
    """One chain, or chains that pair with each other. Short gaps are filled with absent N's."""

    #: Empty if only its base pairs are known.
    entry: str
    letters: Int[np.ndarray, " res"]
    chain: Int[np.ndarray, " res"]
    #: P, C4' and N in Å; NaN where absent.
    beads: Float[np.ndarray, "res 3 3"]
    partners: Int[np.ndarray, " res"]
    #: Residues i <= j in contact. One that is not in contact with itself lacks the atoms to tell.
    contacts: Int[np.ndarray, "pair 2"] = field(default_factory=lambda: np.zeros((0, 2), np.int32))

    @property
    def centred(self) -> Float[np.ndarray, "res 3 3"]:
        return self.beads - np.nanmean(self.beads, axis=(0, 1)) if self.entry else self.beads


@dataclass(frozen=True, eq=False)
class TemplateMatch:
    """Another unit as a template for an example."""

    unit: int
    #: The template's residue for each of the example's, or -1.
    mapping: Int[np.ndarray, " res"]
    score: float


@dataclass(frozen=True, eq=False)
class Example:
    """A sequence that takes the shape of a unit or of part of one."""

    unit: int
    #: The unit's residue that each position stands for, or -1.
    source: Int[np.ndarray, " res"]
    letters: Int[np.ndarray, " res"]
    chain: Int[np.ndarray, " res"]
    predicted: PairChannels
    #: Relative chance of being drawn.
    weight: float
    templates: tuple[TemplateMatch, ...] = ()
    #: What an alignment of homologues tells, if `predicted` was made with one.
    evolution: AlignmentFeatures | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    units: list[Unit]
    examples: list[Example]

    @property
    def entries(self) -> list[str]:
        """The names of the structure files that it was made from."""
        return sorted({unit.entry for unit in self.units} - {""})

    def __add__(self, other: "Dataset") -> "Dataset":
        first = len(self.units)
        moved = [
            replace(
                example,
                unit=first + example.unit,
                templates=tuple(replace(a, unit=first + a.unit) for a in example.templates),
            )
            for example in other.examples
        ]
        return Dataset(self.units + other.units, self.examples + moved)

    def save(self, path: Path) -> None:
        units, examples = self.units, self.examples
        beads = np.concatenate([unit.centred for unit in units])
        beads = np.where(np.abs(beads) < -_ABSENT * _GRAIN - 1, np.rint(beads / _GRAIN), _ABSENT)
        alignments = [alignment for example in examples for alignment in example.templates]
        mappings = _join([np.empty(0), *(alignment.mapping for alignment in alignments)], np.int32)
        with atomic_path(path) as scratch:
            np.savez_compressed(
                scratch,
                format=FORMAT,
                alignment_counts=[len(example.templates) for example in examples],
                template=np.array([alignment.unit for alignment in alignments], np.int32),
                template_score=np.array([alignment.score for alignment in alignments], np.float16),
                mapping_steps=np.diff(mappings, prepend=np.int32(0)),
                entry=[unit.entry for unit in units],
                unit_lengths=[len(unit.letters) for unit in units],
                unit_letters=_join([unit.letters for unit in units], np.uint8),
                unit_chain=_join([unit.chain for unit in units], np.int16),
                partners=_join([unit.partners for unit in units], np.int32),
                beads=beads.astype(np.int16),
                unit=[example.unit for example in examples],
                weight=[example.weight for example in examples],
                lengths=[len(example.letters) for example in examples],
                source_steps=np.diff(
                    _join([example.source for example in examples], np.int32), prepend=0
                ),
                letters=_join([example.letters for example in examples], np.uint8),
                chain=_join([example.chain for example in examples], np.int16),
                pair_counts=[len(example.predicted.pairs) for example in examples],
                pair_steps=np.diff(
                    _join([example.predicted.pairs for example in examples], np.int16).T, prepend=0
                ).astype(np.int16),
                percent=_join(
                    [np.rint(100 * example.predicted.values) for example in examples], np.uint8
                ).T,
                **self._contact_arrays(),
            )

    @property
    def has_contacts(self) -> bool:
        return any(len(unit.contacts) for unit in self.units)

    def _contact_arrays(self) -> dict[str, Any]:
        """Contacts, and what real alignments tell of them."""
        features = {n: e.evolution for n, e in enumerate(self.examples) if e.evolution is not None}
        upper = [f.couplings[np.triu_indices(len(f.counts), 1)] for f in features.values()]
        return {
            "contact_counts": [len(unit.contacts) for unit in self.units],
            "contacts": _join([unit.contacts for unit in self.units], np.int32),
            "evolved": np.array(list(features), np.int32),
            "counts": _join(
                [np.empty(0), *(f.counts.ravel() for f in features.values())], np.int32
            ),
            "couplings": _join([np.empty(0), *upper], np.float16),
        }

    def _with_contact_arrays(self, data: dict[str, np.ndarray]) -> "Dataset":
        contacts = np.split(data["contacts"], np.cumsum(data["contact_counts"])[:-1])
        examples, lengths = list(self.examples), data["lengths"][data["evolved"]]
        counts = np.split(data["counts"], np.cumsum(lengths * STATES))
        uppers = np.split(data["couplings"], np.cumsum(lengths * (lengths - 1) // 2))
        for index, length, count, upper in zip(
            data["evolved"], lengths, counts, uppers, strict=False
        ):
            couplings = np.zeros((length, length), dtype=np.float32)
            couplings[np.triu_indices(length, 1)] = upper
            features = AlignmentFeatures.without_rows(
                count.reshape(length, STATES).astype(np.float32), couplings + couplings.T
            )
            examples[index] = replace(examples[index], evolution=features)
        units = [replace(u, contacts=pairs) for u, pairs in zip(self.units, contacts, strict=True)]
        return Dataset(units, examples)

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        try:
            with np.load(path) as file:
                data = dict(file)
            version = data["format"]
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path}: not a data set from `drfold train` ({error})") from error
        if version > FORMAT:
            raise InputError(f"{path}: data set format {version} needs a newer drfold")

        def cut(values: np.ndarray, lengths: str) -> list[np.ndarray]:
            return np.split(values, np.cumsum(data[lengths])[:-1])

        beads = np.where(data["beads"] == _ABSENT, np.nan, data["beads"] * _GRAIN).astype(
            np.float32
        )
        by_unit = (data["unit_letters"], data["unit_chain"], beads, data["partners"])
        by_example = (np.cumsum(data["source_steps"]), data["letters"], data["chain"])
        pairs = cut(np.cumsum(data["pair_steps"], axis=1).T, "pair_counts")
        values = cut(data["percent"].T / np.float32(100), "pair_counts")
        data["mapped"] = np.repeat(data["lengths"], data["alignment_counts"])
        mappings = cut(np.cumsum(data["mapping_steps"], dtype=np.int32), "mapped")
        alignments = map(
            TemplateMatch, data["template"].tolist(), mappings, data["template_score"].tolist()
        )
        dataset = cls(
            list(map(Unit, data["entry"].tolist(), *(cut(a, "unit_lengths") for a in by_unit))),
            list(
                map(
                    Example,
                    data["unit"].tolist(),
                    *(cut(array, "lengths") for array in by_example),
                    map(PairChannels, pairs, values),
                    data["weight"].tolist(),
                    (tuple(islice(alignments, count)) for count in data["alignment_counts"]),
                )
            ),
        )
        return dataset._with_contact_arrays(data) if "contacts" in data else dataset


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _join(arrays: list[np.ndarray], dtype: type) -> np.ndarray:
    return np.concatenate(arrays).astype(dtype)
