"""Our own runs, with the real stages. Their jobs start here, to spare Snakemake's start-up."""

import importlib
import json
from pathlib import Path

import numpy as np
import pytest

from drfold_lib.benchmark.cases import read_cases
from drfold_lib.benchmark.running import brackets
from drfold_lib.benchmark.variants import ABLATIONS
from drfold_lib.pipeline import launching
from drfold_lib.pipeline.job import run_job
from drfold_lib.pipeline.plan import Plan
from drfold_lib.pipeline.summary import write_report
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure
from drfold_lib.targets.brackets import parse_brackets


@pytest.fixture
def stages_run(monkeypatch):
    """The stages that had work, by run."""
    for module in ("networks.inference", "folding.fold", "atoms.minimise", "atoms.rebuild"):
        importlib.import_module(f"drfold_lib.{module}")
    done = {}

    def schedule(results, run, *_):
        done[results.root.name] = set(Plan.read(run).jobs)
        for stage, jobs in Plan.read(run).jobs.items():
            for name in jobs:
                run_job(run, stage, name, run / "manifest")
        write_report(run)
        return True

    monkeypatch.setattr(launching, "_snakemake", schedule)
    return done


def test_ablations_differ_share_their_work_and_resume(lab, stages_run):
    words = Path("targets.fa").read_text().split()
    Path("two.fa").write_text("\n".join(words[:2] + words[-2:]))
    Path("settings.yaml").write_text("max_length: 27\nfold:\n  steps: 60")
    options = ("--ablations", "--models", 1, "--config", "settings.yaml")
    lab.run(*options, targets="two.fa", runs="ours")

    scores = lab.table("scores", "id", "method")
    made = scores.loc["6YMC_A"]
    assert set(made.index) == {"ours", *ABLATIONS}
    assert (made["status"] == "ok").all()
    assert (made["rmsd"] == made.loc["ours", "rmsd"]).sum() == 1
    assert scores.loc["R1117", "message"].str.contains("longer than the limit").all()
    summary = lab.table("summary", "scope", "method").loc["all"]
    assert summary["tm"].to_numpy() == pytest.approx(made["tm"].to_numpy() / 2, abs=1e-4)
    assert "unrefined" not in stages_run
    for name in ("e2e_only", "geometry_only", "one_network"):
        assert not stages_run[name] & {"secondary", "e2e", "geometry"}
    for name in ("no_secondary", "no_sequence"):
        assert stages_run[name] & {"secondary", "e2e", "geometry"} == {"e2e", "geometry"}

    record = json.loads(Path("out/record.json").read_text())
    assert record["runs"]["e2e_only"]["fold"]["geometry_weight"] == 0
    assert record["runs"]["e2e_only"]["fold"]["steps"] == 60
    assert "e2e weights 1" in record["checksums"]
    stages_run.clear()
    lab.invoke("--repeat", "out/record.json", "-o", "out")
    assert not stages_run
    assert json.loads(Path("out/record.json").read_text()) == record


def test_the_natives_pairs_keep_their_knot_and_land_on_the_targets_residues(lab):
    native = read_structure(Path("natives/R1117.pdb.gz"))
    write_structure(native.select(np.arange(2, len(native))), Path("natives/longer.pdb"))
    Path("one.fa").write_text(f">longer\nCAC{native.sequence}")
    (case,) = read_cases(Path("one.fa"), Path("natives"), None)
    pairs = {(i + 3, j + 3) for i, j in enumerate(canonical_partners(native)) if min(i, j) >= 2}
    assert {(i, j) for i, j in enumerate(case.native_partners) if j >= 0} == pairs
    assert "[" in brackets(case.native_partners)


@pytest.mark.parametrize("seed", range(20))
def test_any_pairs_survive_dot_bracket(seed):
    first, second = np.random.default_rng(seed).permutation(60)[: 2 * seed].reshape(2, -1)
    partners = np.full(60, -1)
    partners[first], partners[second] = second, first
    assert parse_brackets(brackets(tuple(partners)), ("A" * 60,)) == tuple(partners)
