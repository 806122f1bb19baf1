import os
import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from drfold_lib.benchmark.base_pair_f1 import f1_by_kind
from drfold_lib.benchmark.claims import finding
from drfold_lib.benchmark.curves import average_precision, precision_recall
from drfold_lib.benchmark.labelled_chains import read_labelled_chains
from drfold_lib.cli.main import app
from drfold_lib.errors import InputError

SEQUENCE = "GGCAGCACUUCGGUGCUGCC"


@pytest.fixture
def folder(tmp_path):
    """A hairpin in each split; the test chain has features, and a rival's perfect map."""
    splits = {"TR1": "TR", "VL1": "VL", "TS1": "TS1"}
    rows = [
        f"{split}\t{name}\t{name == 'TS1'}\t{SEQUENCE}\t0-19;1-18" for name, split in splits.items()
    ]
    header = "split\tid\tpdb_id_is_a_puzzle\tsequence\tpairs_0based"
    (tmp_path / "chains.tsv").write_text("\n".join([header, *rows]))
    stem = (np.abs(np.add.outer(np.arange(20), np.arange(20)) - 19) <= 2).astype(np.int8)
    np.savez(tmp_path / "contact_labels.npz", TR1=stem, VL1=stem, TS1=stem)
    np.savez(tmp_path / "pred_rival.npz", TS1=stem * 0.9)
    (tmp_path / "TS1.pssm").write_text("".join(f"{letter} 1 2 3 4 5\n" for letter in SEQUENCE))
    (tmp_path / "TS1.dca").write_text("1 - 20 - 0 0.5\n2 - 19 - 0 0.4\n")
    with tarfile.open(tmp_path / "features_all.tar.gz", "w:gz") as archive:
        for path in tmp_path.glob("TS1.*"):
            archive.add(path, f"features/{path.name}")
    return tmp_path


def test_features_are_put_in_our_order(folder):
    validation, test = read_labelled_chains(folder)
    assert validation.alignment is None
    assert test.alignment.counts[0].tolist() == [1, 4, 3, 2, 5]
    assert test.alignment.couplings[19, 0] == test.alignment.couplings[0, 19] == 0.5


def test_the_command_scores_each_method_in_each_group(folder):
    done = CliRunner().invoke(
        app, ["benchmark", "--contacts", str(folder), "-o", str(folder / "o")]
    )
    assert done.exit_code == 0, done.exception
    f1 = pd.read_csv(folder / "o/contact_sets.tsv", sep="\t").set_index(["group", "method"])["f1"]
    assert list(f1["VL"].index) == ["ours_single", "ViennaRNA"]
    for group in ("TS1", "all test sets", "RNA-Puzzles", "10-99 rows"):
        assert f1[group, "rival"] == 1
        assert min(f1[group, "ours_single"], f1[group, "ours_alignment"]) > 0.4


def test_one_command_sets_both_papers_claims_beside_our_figures(folder, lab):
    shutil.copy("pred_rival.npz", "pred_SPOT-RNA-2D.npz")
    page = lab.run("--peers", "peer_models", "--metrics", "tm", "--contacts", ".").stdout
    f1 = lab.table("contact_sets", "group", "method").loc["TS1", "best_f1"]
    claims = lab.table("claims", "claim")
    assert claims.loc["F1 on TS1", "published":"ours"].tolist() == [0.819, 1, f1["ours_alignment"]]
    gain = claims.loc["F1 from an alignment on TS1", "ours"]
    assert gain == pytest.approx(f1["ours_alignment"] - f1["ours_single"], abs=2e-4)
    assert "| SPOT-RNA-2D | F1 on TS1 | 0.819 | 1.000 |" in page and "TS2" not in page
    curve = lab.table("precision_recall", "method").loc["rival"]
    assert curve[["recall", "precision"]].to_numpy().tolist() == [1, 1]
    assert (folder / "out" / "precision_recall.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("estimate", "expected"),
    [
        ((0.02, 0.01, 0.03), "agrees"),
        ((0.0, -0.003, 0.002), "disagrees: no effect"),
        ((0.01, -0.02, 0.04), "undecided"),
        ((-0.02, -0.03, -0.01), "disagrees: opposite"),
        ((0.01, 0.005, 0.015), "same direction, smaller"),
        ((0.05, np.nan, np.nan), "same direction, larger"),
    ],
)
def test_a_finding_follows_from_the_interval(estimate, expected):
    assert finding(0.026, *estimate) == expected


def test_a_curve_calls_tied_pairs_together():
    scores, labels = np.zeros((6, 6)), np.zeros((6, 6), int)
    scores[0, 4], scores[0, 5], scores[1, 5] = 0.9, 0.5, 0.5
    labels[0, 4] = labels[0, 5] = 1
    curve = precision_recall([scores], [labels]).to_numpy()
    assert curve == pytest.approx(np.array([[0.9, 0.5, 1], [0.5, 1, 2 / 3]]))
    assert average_precision([scores], [labels]) == pytest.approx(0.5 * 1 + 0.5 * 2 / 3)


def test_the_authors_maps_give_their_table_3(shared):
    chains = [chain for chain in read_labelled_chains(shared / "contacts") if chain.split == "TS2"]
    known = [chain.labels for chain in chains], [chain.paired for chain in chains]
    for method, row in {
        "SPOT-RNA-2D": [0.643, 0.590],
        "SPOT-RNA-2D-Single": [0.568, 0.555],
    }.items():
        scores = f1_by_kind([chain.others[method] for chain in chains], *known)
        assert list(scores.values()) == pytest.approx(row, abs=0.002)


@pytest.mark.skipif(not (shutil.which("blastn") or os.environ.get("CI")), reason="needs BLAST")
def test_a_chain_is_seen_if_a_training_chain_is_of_its_family(tmp_path):
    """The two members of the first family are not alike, so only the family joins them."""
    a, b, c, d = map("".join, np.random.default_rng(0).choice(list("ACGU"), (4, 30)))
    seeds = [f"# STOCKHOLM 1.0\nx {a}.\ny .{b}\n//\n", f"# STOCKHOLM 1.0\nz {c}\n//\n"]
    (tmp_path / "seeds.sto").write_text("".join(seeds))
    rows = f"a,TR,{a}\nb,TS1,{b}\nc,TS1,{c}\nd,TS2,{d}"
    (tmp_path / "chains.tsv").write_text(f"id,split,sequence\n{rows}".replace(",", "\t"))
    np.savez(tmp_path / "contact_labels.npz", **dict.fromkeys("bcd", np.eye(30, k=9, dtype=int)))
    np.savez(tmp_path / "pred_rival.npz", **dict.fromkeys("cd", np.eye(30, k=9)))
    options = [f"--{name}={tmp_path}" for name in ("contacts", "families", "output")]
    CliRunner().invoke(app, ["benchmark", *options], catch_exceptions=False)
    table = pd.read_csv(tmp_path / "contact_sets.tsv", sep="\t").set_index(["group", "method"])
    assert table.loc[("unseen families", "rival"), "chains"] == 2


def test_a_pair_beyond_the_chain_is_refused(folder):
    path = folder / "chains.tsv"
    path.write_text(path.read_text().replace("0-19", "1-20"))
    with pytest.raises(InputError, match="line 3: '1-20' is no pair"):
        read_labelled_chains(folder)


def test_labels_of_another_length_are_refused(folder):
    np.savez(folder / "contact_labels.npz", VL1=np.zeros((5, 5)))
    with pytest.raises(InputError, match="line 3: a map of VL1 is not 20 x 20"):
        read_labelled_chains(folder)
