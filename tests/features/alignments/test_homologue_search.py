import gzip
import re

import numpy as np
import pytest

from drfold_lib.errors import InputError
from drfold_lib.features.alignments.alignment import GAP
from drfold_lib.features.alignments.reading import stockholm_rows
from drfold_lib.features.alignments.search import check_search, index_database, search_homologues
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.structure.nucleotides import decode

S2M = "RF00164"


@pytest.fixture(scope="module")
def database(shared, tmp_path_factory):
    """Rfam's s2m seed as DNA between random flanks, in a path with a space; and its members."""
    text = gzip.decompress((shared / "alignments/rfam14.2_seed/part2.sto.gz").read_bytes())
    seed = next(part for part in text.decode("latin-1").split("\n//\n") if f"AC   {S2M}" in part)
    (rows,) = stockholm_rows([*seed.splitlines(), "//"])
    members = [re.sub("[^A-Z]", "", row.upper()) for _, row in rows]
    flanks = np.random.default_rng(0).integers(4, size=(len(members), 2, 60))
    path = tmp_path_factory.mktemp("search") / "my genomes.fa"
    genomes = (
        decode(a) + member + decode(b) for member, (a, b) in zip(members, flanks, strict=True)
    )
    path.write_text("".join(f">g{n}\n{g.replace('U', 'T')}\n" for n, g in enumerate(genomes)))
    index_database(path, path.with_name("an index"))
    return path, members


def search(chains, path):
    return search_homologues(chains, predict_pairs(chains), path, path.with_name("an index"))


def test_the_family_is_found_and_aligned_to_its_own_chain(database):
    path, members = database
    chains = ("AAAAA", members[0])
    rows = search(chains, path).rows
    assert decode(rows[0]) == "".join(chains)
    assert len(set(members)) * 0.7 <= len(rows) - 1 <= len(members)
    assert (rows[1:, :5] == GAP).all()
    assert (rows[1:, 5:] == rows[0, 5:]).mean() > 0.7


def test_a_stranger_has_no_hit(database):
    assert search(("AUAUCCUAGAUUUAGGAUAU",), database[0]) is None


def test_distant_members_are_found_and_random_sequence_gives_none(tmp_path):
    """Members keep the query's pairs, with other letters in a quarter of them."""
    rng, query = np.random.default_rng(1), "GGCGUCAGCUUCGGCUGACGCCAAUAGCAGGUCCGAAAGGACCUGCAU"
    partners, records = predict_pairs((query,)).partners(len(query)), []
    for _ in range(10):
        letters = list(query)
        for index in np.flatnonzero(partners > np.arange(len(query)))[rng.integers(4) :: 4]:
            letters[index], letters[partners[index]] = rng.choice(["AU", "UA", "GC", "CG"])
        records.append("".join(letters))
    noise = [decode(rng.integers(4, size=1000)) for _ in range(50)]
    path = tmp_path / "genomes.fa"
    path.write_text("".join(f">g{n}\n{each}\n" for n, each in enumerate(records + noise)))
    index_database(path, path.with_name("an index"))
    assert set(map(decode, search((query,), path).rows)) == {query, *records}


def test_a_missing_program_is_named_with_its_package(database, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="blastn.*cmsearch.*install infernal ncbi-blast"):
        check_search(database[0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"", "does not start with"),
        (gzip.compress(b">a\nACGU\n"), "uncompressed"),
        (b">a\nMKVLDEEFIQRST\n", "nucleotide"),
        (b">a\nACG--U\n", "has gaps"),
    ],
)
def test_a_bad_database_is_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "db.fa").write_bytes(content)
    with pytest.raises(InputError, match=message):
        check_search(tmp_path / "db.fa")
