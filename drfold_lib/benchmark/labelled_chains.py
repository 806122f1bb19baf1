"""A folder of chains with contact labels, laid out as docs/contacts.md says."""

import io
import re
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drfold_lib.benchmark.base_pair_f1 import Paired
from drfold_lib.benchmark.tables import read_table
from drfold_lib.errors import InputError
from drfold_lib.features.alignments.features import AlignmentFeatures
from drfold_lib.metrics.contacts import Labels, Map
from drfold_lib.targets.sequences import parse_chains
from drfold_lib.targets.text import located

CHAINS_FILE = "chains.tsv"
_LABELS, _PREDICTIONS, _FEATURES = "contact_labels.npz", "pred_*.npz", "features_*.tar.gz"
TRAINING, VALIDATION = "TR", "VL"
_PUZZLE, _PAIRS = "pdb_id_is_a_puzzle", "pairs_0based"
#: The columns of a `.pssm` row that count A, C, G, U and gaps; its own order is A, U, G, C.
_COUNT_COLUMNS = (1, 4, 3, 2, 5)
_UNREADABLE = (OSError, ValueError, TypeError, EOFError, tarfile.TarError, zipfile.BadZipFile)


@dataclass(frozen=True, eq=False)
class LabelledChain:
    id: str
    split: str
    chains: tuple[str, ...]
    puzzle: bool
    labels: Labels
    alignment: AlignmentFeatures | None
    #: Other methods' maps, by name.
    others: dict[str, Map]
    #: Its base pairs of every kind, in the upper triangle, if they are given.
    paired: Paired | None


def read_labelled_chains(folder: Path) -> list[LabelledChain]:
    """The labelled chains of every split but the training one."""
    rows = read_table(folder / CHAINS_FILE, ("split", "sequence"), (_PUZZLE, _PAIRS))
    labels = _maps(folder / _LABELS)
    others = {path.stem.removeprefix("pred_"): _maps(path) for path in folder.glob(_PREDICTIONS)}
    texts = {n: t for path in folder.glob(_FEATURES) for n, t in _texts(path).items()}
    found = []
    for place, row in rows:
        name = row["id"]
        if row["split"] == TRAINING or name not in labels:
            continue
        with located(place):
            chains = parse_chains(row["sequence"])
            length = sum(map(len, chains))
            maps = {
                method: others[method][name] for method in sorted(others) if name in others[method]
            }
            if any(each.shape != (length, length) for each in (labels[name], *maps.values())):
                raise InputError(f"a map of {name} is not {length} x {length}, as its sequence is")
            alignment = _features(name, texts, length)
            paired = _paired(row[_PAIRS], length) if row.get(_PAIRS) else None
        puzzle = row.get(_PUZZLE, "").lower() in ("true", "yes", "1")
        found.append(
            LabelledChain(name, row["split"], chains, puzzle, labels[name], alignment, maps, paired)
        )
    if not found:
        raise InputError(f"{folder}: no chain outside the split {TRAINING} has labels")
    return found


def training_sequences(folder: Path) -> dict[str, str]:
    """Of the chains that other methods learnt from, by id."""
    sequences = {}
    for place, row in read_table(folder / CHAINS_FILE, ("split", "sequence")):
        if row["split"] == TRAINING:
            with located(place):
                sequences[row["id"]] = "".join(parse_chains(row["sequence"]))
    return sequences


def input_files(folder: Path) -> list[Path]:
    patterns = (CHAINS_FILE, _LABELS, _PREDICTIONS, _FEATURES)
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


def _paired(cell: str, length: int) -> Paired:
    paired = np.zeros((length, length), dtype=bool)
    for pair in cell.split(";"):
        ends = re.fullmatch(r"(\d+)-(\d+)", pair.strip())
        if not ends or max(map(int, ends.groups())) >= length:
            raise InputError(f"{pair!r} is no pair of this chain; write {_PAIRS} as 0-19;1-18")
        paired[tuple(sorted(map(int, ends.groups())))] = True
    return paired


def _maps(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path) as file:
            return dict(file)
    except _UNREADABLE as error:
        raise InputError(f"{path}: not an .npz file of maps by id ({error})") from None


def _texts(path: Path) -> dict[str, str]:
    try:
        with tarfile.open(path) as archive:
            files = ((Path(member.name).name, archive.extractfile(member)) for member in archive)
            return {name: file.read().decode() for name, file in files if file is not None}
    except _UNREADABLE as error:
        raise InputError(f"{path}: not an archive of text files ({error})") from None


def _features(name: str, texts: dict[str, str], length: int) -> AlignmentFeatures | None:
    """From a profile of raw counts and PLMC's couplings, if both are there."""
    if f"{name}.pssm" not in texts or f"{name}.dca" not in texts:
        return None
    couplings = np.zeros((length, length), dtype=np.float32)
    try:
        counts = np.loadtxt(io.StringIO(texts[f"{name}.pssm"]), usecols=_COUNT_COLUMNS)
        i, j, scores = np.loadtxt(io.StringIO(texts[f"{name}.dca"]), usecols=(0, 2, 5)).T
        couplings[i.astype(int) - 1, j.astype(int) - 1] = np.nan_to_num(scores)
        counts = counts.reshape(length, len(_COUNT_COLUMNS))
    except (ValueError, IndexError) as error:
        raise InputError(f"{name}.pssm or {name}.dca does not fit the sequence ({error})") from None
    return AlignmentFeatures.without_rows(counts, couplings + couplings.T)
