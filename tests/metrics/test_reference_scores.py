"""Against the stored answers of US-align, MC-Annotate, RNAdvisor and RNAmark."""

import csv
import tarfile

import numpy as np
import pytest
from scipy.stats import spearmanr

from drfold_lib.metrics.scores import score
from drfold_lib.structure.reading import read_structure


@pytest.fixture(scope="module")
def scored(reference_pairs):
    return [(row, score(model, native)) for row, model, native in reference_pairs]


def errors(scored, metric, column):
    both = [(found[metric], row[column]) for row, found in scored]
    return [abs(ours - float(theirs)) for ours, theirs in both if ours is not None and theirs]


@pytest.mark.parametrize(
    ("metric", "column", "limit"),
    [
        ("tm", "tm_matched", 0.001),
        ("tm_aligned", "tm_aligned", 0.001),
        ("rmsd", "rmsd", 0.001),
        ("inf_all", "inf_all", 0.03),
        ("inf_stack", "inf_stack", 0.001),
        ("mcq", "mcq", 0.6),
    ],
)
def test_every_pair_agrees(scored, metric, column, limit):
    found = errors(scored, metric, column)
    assert len(found) >= 59
    assert max(found) <= limit


@pytest.mark.parametrize(("metric", "limit"), [("inf_wc", 0.015), ("inf_nwc", 0.03)])
def test_base_pairs_agree_on_average(scored, metric, limit):
    found = errors(scored, metric, metric)
    assert len(found) >= 50
    assert np.mean(found) <= limit


def test_deformation_index_agrees_and_is_never_infinite(scored):
    for row, found in scored:
        if row["di"] == "inf":
            assert found["di"] is None
        else:
            assert found["rmsd"] / found["di"] == pytest.approx(float(row["inf_all"]), abs=0.03)


@pytest.fixture(scope="module")
def peers(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("peers")
    with tarfile.open(shared / "dev72" / "peer_models.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    with (shared / "dev72" / "peer_scores.tsv").open() as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    paths = [folder / "peer_models" / row["target"] / f"{row['method']}.pdb" for row in rows]
    return [(r, read_structure(path)) for r, path in zip(rows, paths, strict=True) if path.exists()]


def test_clashscore_follows_molprobity(peers):
    ours = np.array([score(model, None, ["clashscore"])["clashscore"] for _, model in peers])
    theirs = np.array([float(row["published_clashscore"]) for row, _ in peers])
    methods = np.array([row["method"] for row, _ in peers])
    assert spearmanr(ours, theirs).statistic > 0.98
    for method in set(methods):
        own = methods == method
        assert ours[own].mean() == pytest.approx(theirs[own].mean(), rel=0.25)


def test_lddt_gives_the_published_digits(shared, peers):
    for row, model in peers:
        if row["method"] == "RhoFold":
            native = read_structure(shared / "dev72" / "natives" / f"{row['target']}.pdb.gz")
            found = score(model, native, ["lddt"])["lddt"]
            assert found == pytest.approx(float(row["published_lddt"]), abs=0.01)
