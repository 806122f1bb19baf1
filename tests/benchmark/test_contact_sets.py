import tarfile

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from drfold_lib.benchmark.labelled_chains import read_labelled_chains
from drfold_lib.cli.main import app
from drfold_lib.errors import InputError

SEQUENCE = "GGCAGCACUUCGGUGCUGCC"


@pytest.fixture
def folder(tmp_path):
    """A hairpin in each split; the test chain has features, and a rival's perfect map."""
    rows = [f"{split}\t{split}1\t{split == 'TS'}\t{SEQUENCE}" for split in ("TR", "VL", "TS")]
    header = "split\tid\tpdb_id_is_a_puzzle\tsequence"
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
    assert list(f1["VL"].index) == ["ours_single"]
    for group in ("TS", "RNA-Puzzles", "10-99 rows"):
        assert f1[group, "rival"] == 1
        assert min(f1[group, "ours_single"], f1[group, "ours_alignment"]) > 0.4


def test_labels_of_another_length_are_refused(folder):
    np.savez(folder / "contact_labels.npz", VL1=np.zeros((5, 5)))
    with pytest.raises(InputError, match="line 3: a map of VL1 is not 20 x 20"):
        read_labelled_chains(folder)
