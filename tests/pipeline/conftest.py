"""The real planner, store and jobs, around quick stages that only hash their inputs."""

import csv
import json
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from drfold_lib.hashes import digest
from drfold_lib.pipeline.declaration import Contents
from drfold_lib.pipeline.planning import Request
from drfold_lib.pipeline.planning.inputs import read_inputs
from drfold_lib.pipeline.planning.planner import Planner
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.summary import write_report
from drfold_lib.pipeline.running.job import run_job
from drfold_lib.pipeline.running.worker import Worker
from drfold_lib.pipeline.settings import Settings
from drfold_lib.pipeline.stages import STAGES


class Bench:
    def __init__(self, folder):
        self.folder, self.results = folder, ResultFolder(folder / "out")
        self.rows = {"a": "GGGAAACCC", "b": "GGGGAAAACCCC", "c": "GGGGGAAAAACCCCC"}
        self.columns = ("structure", "native")
        #: Called in the worker before each task.
        self.sabotage = lambda task: None
        for name in ("one", "two"):
            (folder / name).write_text(name)

    def compute(self, task):
        stage = task.stage
        self.sabotage(task)
        with (self.folder / "calls").open("a") as calls:
            print(json.dumps([stage.name, task.length]), file=calls)
        if stage.name == "evaluate":
            return {"tm": np.array(0.5)}
        read = [str(arrays["text"]) for name in task.reads for arrays in task.arrays(name)]
        weights = task.member_file.read_text() if stage.members else ""
        seed = str(task.seed) if "seed" in stage.settings else ""
        return {"text": np.array(digest(*task.chains, seed, weights, *read))}

    def write(self, output, task):
        (arrays,) = task.arrays(task.stage.name) if task.stage.compute else [self.compute(task)]
        names = {
            "models": [f"model_{rank + 1}.pdb" for rank in range(task.plan.settings["models"])],
            "contacts": ["contacts.npy"],
            "pictures": ["contacts.png"],
        }.get(output, [f"stages/{output}_{task.planned.member + 1}"])
        return Contents(dict.fromkeys(names, str(arrays["text"]).encode()), confidence=0.25)

    def planner(self, request=None, megabytes=None, **settings):
        sheet = self.folder / "sheet.tsv"
        lines = ["\t".join(("id", "sequence", *self.columns)), *map("\t".join, self.rows.items())]
        sheet.write_text("\n".join(lines))
        both = [self.folder / "one", self.folder / "two"]
        settings = {"e2e_weights": both, "geometry_weights": both[0], "models": 2} | settings
        settings = {"contacts_weights": []} | settings
        inputs = read_inputs(Settings(targets=sheet, output=self.results.root, **settings))
        self.targets = {target.id: target for target in inputs.targets}
        return Planner(inputs, request or Request(), megabytes)

    def plan(self, request=None, **settings):
        planner, run = self.planner(request, **settings), self.results.new_run()
        planner.add_all()
        planner.commit(run)
        return run, planner.plan

    def preview(self, request=None, **settings):
        planner = self.planner(request, **settings)
        planner.add_all()
        return planner

    def job(self, run, stage, name="0", will_retry=False):
        with closing(Worker()) as worker:
            run_job(run, stage, name, worker, will_retry)

    def run(self, request=None, **settings):
        return self.work(*self.plan(request, **settings))

    def work(self, run, plan):
        """Do the work; return the stage and the length of each task that was computed."""
        (self.folder / "calls").write_text("")
        for stage, jobs in plan.jobs.items():
            for name in jobs:
                self.job(run, stage, name)
        if plan.reports:
            write_report(run)
        return [
            tuple(json.loads(line)) for line in (self.folder / "calls").read_text().splitlines()
        ]

    def published(self):
        paths = self.results.predictions.glob("*/*.*")
        return {f"{p.parent.name}/{p.name}": (p.read_bytes(), p.stat().st_mtime_ns) for p in paths}

    def summary(self):
        with self.results.summary.open(newline="") as file:
            return {row["id"]: row for row in csv.DictReader(file, delimiter="\t")}


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    for name, stage in STAGES.items():
        outputs = [replace(each, write=partial(bench.write, each.name)) for each in stage.outputs]
        quick = replace(stage, compute=stage.compute and bench.compute, outputs=tuple(outputs))
        quick = replace(quick, device_name=stage.device_name and (lambda: "cpu"))
        monkeypatch.setitem(STAGES, name, quick)
    monkeypatch.setattr("drfold_lib.pipeline.planning.inputs.check_weights", lambda path: None)
    monkeypatch.setattr("drfold_lib.report.view.target_view", lambda *given: {})
    monkeypatch.setattr("drfold_lib.pipeline.results.summary.viewer_files", dict)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "numba"))
    return bench
