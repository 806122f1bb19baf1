"""The Rfam family of each chain: that of its best BLAST hit among the families' seeds."""

import gzip
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.features.alignments.reading import stockholm_rows
from drfold_lib.features.alignments.search import best_hits, index_database
from drfold_lib.targets.text import located


def assign_families(sequences: Mapping[str, str], folder: Path) -> dict[str, str]:
    """By id, for the chains that have one. A family is named by its place in `folder`'s files."""
    members = [f">family{k}\n{row}\n" for k, rows in enumerate(_seeds(folder)) for row in rows]
    if not members:
        raise InputError(f"{folder}: no .sto or .sto.gz file; give a folder with Rfam's seeds")
    with tempfile.TemporaryDirectory() as scratch:
        seeds = Path(scratch, "seeds.fasta")
        seeds.write_text("".join(members))
        index_database(seeds, seeds.parent)
        hits = best_hits(list(sequences.values()), seeds.parent)
    return {name: hit for name, hit in zip(sequences, hits, strict=True) if hit}


def seed_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.sto"), *folder.glob("*.sto.gz")])


def _seeds(folder: Path) -> Iterator[list[str]]:
    """Each family's sequences, without gaps."""
    for path in seed_files(folder):
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rt", encoding="latin-1") as lines, located(path):
            for rows in stockholm_rows(lines):
                yield [re.sub("[^A-Za-z]", "", row) for _, row in rows]
