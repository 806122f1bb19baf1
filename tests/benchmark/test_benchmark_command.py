"""Other methods' models and tables, from the command line to the results folder."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from drfold_lib.benchmark import results, scoring
from drfold_lib.errors import InputError

PEERS = ("--peers", "peer_models", "--metrics", "lddt")


@pytest.fixture
def quick(lab, monkeypatch):
    """Without the figures, which take most of the time."""
    for name in ("distributions", "head_to_head"):
        monkeypatch.setattr(results, name, lambda *_: b"")
    return lab


def test_the_published_table_gives_the_published_means(quick, shared):
    dev72 = shared / "dev72"
    quick.invoke(
        *(dev72 / "targets.fasta", "-o", "out", "--natives", dev72 / "natives", "--runs", "none"),
        *("--labels", dev72 / "targets.tsv", "--scores", dev72 / "peer_scores.tsv"),
        *("--metrics", "clashscore"),
    )
    summary = quick.table("summary", "scope", "method").loc["all"]
    published = {"DeepFoldRNA": 0.386, "RhoFold": 0.372, "DRfold": 0.340}
    assert summary["tm"][list(published)].to_dict() == pytest.approx(published, abs=6e-4)
    assert summary.loc["RNAComposer", "failed"] == 2
    assert summary.loc["RNAComposer", "tm"] == pytest.approx(0.222 * 70 / 72, abs=6e-4)

    table = pd.read_csv(dev72 / "peer_scores.tsv", sep="\t")
    table = table.merge(pd.read_csv(dev72 / "targets.tsv", sep="\t")).sort_values("target")
    drfold, rhofold = (table[table["method"] == name] for name in ("DRfold", "RhoFold"))
    expected = {
        "tm_median": drfold["tm"].median(),
        "success": (drfold["tm"] > 0.45).mean(),
        "tm_clusters": drfold.groupby("cluster")["tm"].mean().mean(),
        "tm_unseen": drfold["tm"][~drfold["sequence_in_train"]].mean(),
        "clashscore": drfold["published_clashscore"].mean(),
    }
    assert summary.loc["DRfold", list(expected)].to_dict() == pytest.approx(expected, abs=1e-4)
    test = quick.table("tests", "scope", "method", "other").loc["all", "RhoFold", "DRfold"]
    assert test["p"] == pytest.approx(stats.ttest_rel(rhofold["tm"], drfold["tm"]).pvalue, rel=0.01)
    short = quick.table("by_length", "scope", "length", "method").loc["all", "1-50", "DRfold"]
    assert short["tm"] == pytest.approx(drfold["tm"][drfold["length"] <= 50].mean(), abs=1e-4)


def test_failures_count_and_each_comparison_names_its_source(quick):
    Path("peer_models/knot/DRfold.pdb").unlink()
    Path("peer_models/1HPN_A/RhoFold.pdb").write_text("not a structure")
    table = pd.DataFrame(
        {"target": ["1HPN_A", "2STR_A", "2STS_A", "knot"], "method": "DRfold", "tm": 0.3}
    )
    table.to_csv("published.csv", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    page = quick.run(*PEERS, "--scores", "published.csv").stdout
    summary = quick.table("summary", "scope", "method")
    assert summary[["source", "targets", "failed"]].to_numpy().tolist() == [
        ["table published.csv", 4, 0],
        ["models scored here", 4, 1],
        ["models scored here", 2, 0],
        ["models scored here", 2, 0],
    ]
    scores = quick.table("scores", "method", "id").loc["RhoFold"]
    assert scores.loc["1HPN_A", "status"] == "failed" and pd.isna(scores.loc["1HPN_A", "tm"])
    for metric in ("tm", "lddt"):
        mean = summary.loc[("all", "RhoFold"), metric]
        assert mean == pytest.approx(scores[metric].sum() / 4, abs=1e-4)
    assert "| RhoFold | 1HPN_A | " in page
    assert "--training" in page and not Path("out/by_identity.tsv").exists()


def test_every_layout_of_models_gives_the_same_scores_and_names_stay_text(lab):
    for model in Path("peer_models").glob("*/DRfold.pdb"):
        for copy in (
            f"flat/{model.parent.name}.PDB",
            f"o/predictions/{model.parent.name}/model_1.pdb",
        ):
            Path(copy).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(model, copy)
    page = lab.run("--method", "flat", "--method", r"@a|$\b$=o", "--metrics", "tm").stdout
    tm = lab.table("per_target", "id").filter(like="tm_")
    assert tm.notna().all(axis=None) and tm.iloc[:, 0].equals(tm.iloc[:, 1])
    assert r"| @a\|\$\\b\$ | " in page
    assert lab.table("summary", "method").index.tolist() == [r"'@a|$\b$", "flat"]
    for name in ("distributions", "head_to_head"):
        assert Path(f"out/{name}.png").read_bytes().startswith(b"\x89PNG")


def test_a_record_repeats_its_results_and_refuses_other_inputs(quick, monkeypatch):
    quick.run(*PEERS, "--training", "natives")
    record = json.loads(Path("out/record.json").read_text())
    record["versions"]["numpy"] = "1.0"
    Path("old.json").write_text(json.dumps(record))
    assert "numpy" in quick.invoke("--repeat", "old.json", "-o", "again").stderr
    for path in Path("out").glob("[!.]*"):
        assert path.read_bytes() == Path("again", path.name).read_bytes()
    assert quick.table("per_target", "id")["entry_in_training"].all()

    monkeypatch.setattr(scoring, "score", lambda *_: pytest.fail("scored a model twice"))
    quick.run(*PEERS)
    assert not Path("out/by_identity.tsv").exists()
    shutil.copy("peer_models/knot/DRfold.pdb", "peer_models/knot/RhoFold.pdb")
    with pytest.raises(InputError, match="differ from the record: RhoFold's model 1 of knot;"):
        quick.invoke("--repeat", "old.json", "-o", "third")


def test_clusters_come_from_the_sheet_or_else_from_the_sequences(quick):
    quick.run(*PEERS)
    clusters = quick.table("per_target", "id")["cluster"]
    assert clusters.nunique() == 3 and clusters["2STR_A"] == clusters["2STS_A"]
    words = Path("targets.fa").read_text().replace(">", "").split()
    rows = zip(words[::2], words[1::2], "xxyy", strict=True)
    Path("sheet.csv").write_text("\n".join(["ID;Sequence;Cluster", *map(";".join, rows)]))
    quick.run(*PEERS, targets="sheet.csv")
    assert quick.table("per_target", "id")["cluster"].tolist() == list("xxyy")


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        ([], "", "nothing to compare"),
        (["--runs", "e2e"], "", "no run is named 'e2e'"),
        (["--runs", "ours_templates"], "", "needs a library"),
        (["--method", "x=absent"], "", "no such folder"),
        (["--runs", "ours_peers"], "", "needs models"),
        (["--runs", "ours_alignments"], "", "go together"),
        (["--runs", "ours_alignments", "--alignments", "natives"], "", "no target's alignment"),
        ([*PEERS, "--longest", "5"], "", "raise --longest"),
        (["--method", "ours=natives", "--runs", "ours"], "", "two methods are named 'ours'"),
        (["--peers", "natives"], "", "ID/METHOD.pdb"),
        (["--scores", "t"], "id,tm\nknot,0.3", "no header has the columns id or target, method"),
        (["--scores", "t"], "id,method,tm\nknot,a,37", "line 2: tm is 37; write a number from 0"),
        (["--scores", "t"], "id;method;tm\nknot;a;0,3", "line 2: tm is '0,3'"),
        (["--scores", "t"], "id,method,tm\nknot,a,0.3\nknot,a,0.4", "line 3: a second row"),
        (["--scores", "t"], "id,method,tm\nKNOT,a,0.3", "no row for any target"),
        ([*PEERS, "--labels", "t"], "id,cluster\nknot,1", "no row for target '1HPN_A'"),
        ([*PEERS, "--natives", "peer_models"], "", "'1HPN_A' has no native"),
        ([*PEERS, "--families", "natives"], "", "give both"),
        (["--repeat", "t"], "{}", "takes all from the record"),
    ],
)
def test_bad_input_is_refused_before_any_work(lab, options, content, message):
    Path("t").write_text(content)
    with pytest.raises(InputError, match=message):
        lab.run(*options)
    assert not Path("out").exists()


def test_another_molecule_is_no_native_and_a_users_file_is_kept(lab):
    shutil.copy("natives/knot.pdb", "natives/1HPN_A.pdb")
    with pytest.raises(InputError, match="does not fit target '1HPN_A'"):
        lab.run(*PEERS)
    Path("out").mkdir()
    Path("out/summary.md").write_text("mine")
    with pytest.raises(InputError, match="was not made by drfold"):
        lab.run(*PEERS)


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', '{"format": 2}'])
def test_a_file_that_is_no_record_is_refused(lab, text):
    Path("t").write_text(text)
    with pytest.raises(InputError, match="record"):
        lab.invoke("--repeat", "t", "-o", "out")


def test_the_best_of_a_methods_models_is_found_and_long_targets_can_be_left_out(quick):
    folder = Path("ranked/1HPN_A")
    folder.mkdir(parents=True)
    shutil.copy("peer_models/1HPN_A/DRfold.pdb", folder / "model_1.pdb")
    (folder / "model_2.pdb").write_text("not a structure")
    shutil.copy("natives/1HPN_A.pdb", folder / "model_3.pdb")
    quick.run("--method", "ranked", "--metrics", "tm", "--longest", 26)
    summary = quick.table("summary", "scope").loc["all"]
    assert summary[["targets", "failed", "models"]].tolist() == [3, 2, 2]
    assert summary["tm"] < summary["tm_best"] == pytest.approx(1 / 3, abs=1e-4)
    # The other two are single strands with no pairs; the failed pseudoknot forms none of its own.
    assert summary["pairs_formed"] == 1
    quick.run("--method", "ranked", "--metrics", "tm")
    summary = quick.table("summary", "scope").loc["all"]
    assert 0 == summary["knot_pairs_formed"] < summary["pairs_formed"] < 1


def test_the_molprobity_score_is_the_papers_at_the_papers_clashscore(quick):
    """DRfold's raw models have a clashscore of 224.15 and a MolProbity score of 3.95."""
    Path("t").write_text("id,method,tm,clashscore\nknot,raw,0.4,224.15\nknot,clean,0.4,0")
    assert "| MolProbity |" in quick.run("--scores", "t", "--metrics", "clashscore").stdout
    scores = quick.table("summary", "scope", "method").loc["all", "molprobity"]
    assert scores.to_dict() == pytest.approx({"raw": 3.95, "clean": 1.65}, abs=0.01)
