import os

from drfold_lib.pipeline import summary as report_stage
from drfold_lib.pipeline.folder import ResultFolder

CAPTIONS = workflow.current_basedir.join("../workflow/report")
#: Snakemake's report embeds each file, so it takes the models of only this many targets.
REPORTED_TARGETS = 50


report: "../workflow/report/workflow.rst"


def reported_model(path):
    labels = {"target": path.parent.name, "file": path.name}
    return report(str(path), caption=CAPTIONS.join("model.rst"), category="Models", labels=labels)


def reported(wildcards):
    """What `snakemake --report` shows: the published files, and the jobs of the latest run.

    They are no rule's outputs, or Snakemake would delete them whenever that rule ran again.
    """
    if workflow.executor_plugin is not None:
        return []
    results = ResultFolder(Path(str(config["output"])).expanduser())
    if not results.summary.exists():
        return []
    outcomes = report_stage.read_outcomes(results, results.current_run())
    finished = [outcome for outcome in outcomes if outcome.status == "ok"]
    finished.sort(key=lambda outcome: -outcome.confidence)
    models = [
        reported_model(results.predictions / outcome.row.folder / name)
        for outcome in finished[:REPORTED_TARGETS]
        for name in ("model_1.pdb", "models.tsv")
    ]
    table = report(str(results.summary), caption=CAPTIONS.join("summary.rst"), category="Summary")
    latest = sorted(results.work.glob("runs/*/manifests/report.done"))[-1:]
    return [table, *models, *(os.path.relpath(done.resolve()) for done in latest)]


rule report:
    """summary.tsv, with a row for each target, and the HTML report."""
    input:
        lambda wildcards: session.manifests(wildcards.run, tuple(session.STAGES)),
    output:
        touch("{run}/manifests/report.done"),
    log:
        "{run}/logs/report.log",
    benchmark:
        "{run}/benchmarks/report.tsv"
    params:
        library_root=LIBRARY_ROOT,
    resources:
        mem_mb=1000,
        runtime=20,
    localrule: True
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/report.py"
