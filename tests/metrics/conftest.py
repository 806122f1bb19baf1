import csv
import tarfile

import pytest

from drfold_lib.structure.reading import read_structure


@pytest.fixture(scope="session")
def pairs_folder(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    with tarfile.open(shared / "metrics" / "pairs.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def reference_pairs(shared, pairs_folder):
    """Each row of other programs' answers, with its model and native."""
    with (shared / "metrics" / "reference.tsv").open() as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    return [
        (row, *(read_structure(pairs_folder / row[side]) for side in ("model", "native")))
        for row in rows
    ]


@pytest.fixture(scope="session")
def entry(shared):
    """Reads an untouched wwPDB file."""
    return lambda name: read_structure(shared / "entries" / name)


@pytest.fixture(scope="session")
def trna(predicted):
    return predicted("trna")
