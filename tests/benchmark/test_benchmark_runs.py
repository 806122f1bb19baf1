"""Our own runs, with the real stages. Their jobs start here, to spare the start of a process."""

import importlib
import json
from pathlib import Path

import pytest

from drfold_lib.benchmark.our_runs import ABLATIONS
from drfold_lib.errors import InputError
from drfold_lib.metrics.scores import score
from drfold_lib.pipeline import launching
from drfold_lib.pipeline.planning.plan import Plan
from drfold_lib.pipeline.running.one_process import run_jobs
from drfold_lib.structure.reading import read_structure


@pytest.fixture
def stages_run(monkeypatch):
    """The stages that had work, by run."""
    for module in ("networks.inference", "folding.fold", "atoms.minimise", "atoms.rebuild"):
        importlib.import_module(f"drfold_lib.{module}")
    done = {}

    def schedule(run):
        done[Plan.read(run).results.root.name] = set(Plan.read(run).jobs)
        return run_jobs(run)

    monkeypatch.setattr(launching, "_in_one_process", schedule)
    return done


def test_ablations_differ_share_their_work_and_resume(lab, stages_run):
    words = Path("targets.fa").read_text().split()
    Path("two.fa").write_text("\n".join(words[:2] + words[-2:]))
    Path("settings.yaml").write_text("max_length: 27\nfold:\n  steps: 60")
    options = ("--ablations", "--models", 1, "--config", "settings.yaml")
    lab.run(*options, targets="two.fa", runs="ours")

    scores = lab.table("scores", "id", "method")
    made = scores.loc["1HPN_A"]
    assert set(made.index) == {"ours", *ABLATIONS}
    assert (made["status"] == "ok").all()
    assert (made["rmsd"] == made.loc["ours", "rmsd"]).sum() == 1
    assert scores.loc["knot", "message"].str.contains("longer than the limit").all()
    summary = lab.table("summary", "scope", "method").loc["all"]
    assert summary["tm"].to_numpy() == pytest.approx(made["tm"].to_numpy() / 2, abs=1e-4)
    assert "unrefined" not in stages_run
    for name in ("e2e_only", "geometry_only", "one_network"):
        assert not stages_run[name] & {"secondary", "e2e", "geometry"}
    for name in ("no_secondary", "no_sequence"):
        assert stages_run[name] & {"secondary", "e2e", "geometry"} == {"e2e", "geometry"}

    claims = lab.table("claims", "claim")
    gain = summary.loc["ours", "tm"] - summary.loc["no_secondary", "tm"]
    claim = claims.loc["TM-score from secondary structure", ["published", "ours"]]
    assert claim.tolist() == pytest.approx([0.144, gain], abs=2e-4)
    assert len(claims) == 10 and claims["authors_here"].isna().all()

    record = json.loads(Path("out/record.json").read_text())
    assert record["runs"]["e2e_only"]["fold"]["geometry_weight"] == 0
    assert record["runs"]["e2e_only"]["fold"]["steps"] == 60
    assert "e2e weights 1" in record["checksums"]
    stages_run.clear()
    lab.invoke("--repeat", "out/record.json", "-o", "out")
    assert not any(stages_run.values())
    assert json.loads(Path("out/record.json").read_text()) == record


def test_knowledge_reaches_the_models_and_another_folder_shares_the_work(lab, stages_run):
    words = Path("targets.fa").read_text().split()
    Path("one.fa").write_text("\n".join(words[:2]))
    Path("msa").mkdir()
    Path("msa/1HPN_A.a2m").write_text(f">query\n{words[1]}\n>other\nA{words[1][1:-1]}U\n")
    options = ("--peers", "peer_models", "--models", 2, "--metrics", "tm")
    runs = "ours,ours_alignments,ours_peers"
    page = lab.run(*options, "--alignments", "msa", targets="one.fa", runs=runs).stdout

    assert all("fold" in stages_run[name] for name in runs.split(","))
    summary = lab.table("summary", "method")
    models = sorted(Path("out/runs/ours/predictions/1HPN_A").glob("model_?.pdb"))
    native = read_structure(Path("natives/1HPN_A.pdb"))
    fits = [score(read_structure(model), native, ["tm"])["tm"] for model in models]
    expected = pytest.approx([fits[0], max(fits)], abs=1e-4)
    assert summary.loc["ours", ["tm", "tm_best"]].tolist() == expected
    gain = summary.loc["ours_alignments", "tm"] - summary.loc["ours", "tm"]
    assert lab.table("by_depth", "neff")["difference"].tolist() == pytest.approx([gain], abs=2e-4)
    assert "### TM-score against ours_peers" in page

    stages_run.clear()
    lab.invoke("--repeat", "out/record.json", "-o", "again", "--share", "out")
    assert not set().union(*stages_run.values()) & {"secondary", "e2e", "fold", "minimise"}
    assert Path("again/summary.md").read_text() == page
    with pytest.raises(InputError, match="has a store of its own"):
        lab.invoke("--repeat", "out/record.json", "-o", "out", "--share", "third")
