"""The real planner, store and jobs, around quick steps that only hash their inputs."""

import csv
import json

import numpy as np
import pytest

from drfold_lib.pipeline import steps
from drfold_lib.pipeline.folder import ResultFolder
from drfold_lib.pipeline.job import run_job
from drfold_lib.pipeline.keys import digest, needs
from drfold_lib.pipeline.planning import Request, plan_run, read_inputs
from drfold_lib.pipeline.publishing import Publication
from drfold_lib.pipeline.settings import Settings
from drfold_lib.pipeline.stages import MEMBER_STAGES, STAGES
from drfold_lib.pipeline.summary import write_report


class Bench:
    def __init__(self, folder):
        self.folder, self.results = folder, ResultFolder(folder / "out")
        self.rows = {"a": "GGGAAACCC", "b": "GGGGAAAACCCC", "c": "GGGGGAAAAACCCCC"}
        self.columns = ("structure", "native")
        #: Called in the worker before each step.
        self.sabotage = lambda step: None
        for name in ("one", "two"):
            (folder / name).write_text(name)

    def step(self, step):
        stage = step.task.stage
        self.sabotage(step)
        with (self.folder / "calls").open("a") as calls:
            print(json.dumps([stage, step.molecule.length]), file=calls)
        if stage == "evaluate":
            return {"tm": np.array(0.5)}
        upstream = needs(stage, step.molecule.keys, step.plan.settings["work_folder"])
        read = [str(arrays["text"]) for need in upstream for arrays in step.arrays(need)]
        weights = step.weights().read_text() if stage in MEMBER_STAGES else ""
        text = digest(*step.molecule.chains, str(step.seed), weights, *read)
        if stage == "contacts" and step.task.folder:
            facts = {"confidence": None, "message": "", "pictured": step.plan.product == stage}
            maps = Publication.of_target(step.results.contacts, step.task.folder)
            maps.publish(step.task.key, {"contacts.npy": text.encode()}, facts)
        if stage != "rank":
            return {"text": np.array(text)}
        count = step.plan.settings["models"]
        files = {f"model_{rank + 1}.pdb": text.encode() for rank in range(count)}
        facts = {"confidence": 0.25, "message": ""}
        Publication.of_target(step.results, step.task.folder).publish(step.task.key, files, facts)

    def plan(self, request=None, dry_run=False, **settings):
        sheet = self.folder / "sheet.tsv"
        lines = ["\t".join(("id", "sequence", *self.columns)), *map("\t".join, self.rows.items())]
        sheet.write_text("\n".join(lines))
        both = [self.folder / "one", self.folder / "two"]
        settings = {"e2e_weights": both, "geometry_weights": both[0], "models": 2} | settings
        settings = {"contacts_weights": []} | settings
        inputs = read_inputs(Settings(targets=sheet, output=self.results.root, **settings))
        run = (ResultFolder(self.folder / "dry") if dry_run else self.results).new_run()
        return run, plan_run(inputs, request or Request(), run, dry_run)

    def run(self, request=None, **settings):
        """Plan and do the work; return the stage and the length of each step that ran."""
        (self.folder / "calls").write_text("")
        run, plan = self.plan(request, **settings)
        for stage, jobs in plan.jobs.items():
            for name in jobs:
                run_job(run, stage, name, run / "manifest")
        if plan.reports:
            write_report(run)
        return [
            tuple(json.loads(line)) for line in (self.folder / "calls").read_text().splitlines()
        ]

    def published(self):
        paths = self.results.predictions.glob("*/*")
        return {f"{p.parent.name}/{p.name}": (p.read_bytes(), p.stat().st_mtime_ns) for p in paths}

    def summary(self):
        with self.results.summary.open(newline="") as file:
            return {row["id"]: row for row in csv.DictReader(file, delimiter="\t")}


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    monkeypatch.setattr(steps, "_STEPS", dict.fromkeys(STAGES, bench.step))
    monkeypatch.setattr("drfold_lib.report.view.target_view", lambda folder, native: {})
    monkeypatch.setattr("drfold_lib.pipeline.summary.viewer_files", dict)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "numba"))
    return bench
