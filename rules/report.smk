from drfold_lib.pipeline.results.summary import read_outcomes
from drfold_lib.pipeline.stages import STAGES

CAPTIONS = workflow.current_basedir.join("../workflow/report")
#: Snakemake's report embeds each file, so it takes the models of only this many targets.
REPORTED_TARGETS = 50

if workflow.modifier.is_main_snakefile():

    report: "../workflow/report/workflow.rst"


rule report:
    """summary.tsv, with a row for each target, and the HTML report."""
    input:
        every_stage=lambda wildcards: SESSION.manifests(wildcards.run, STAGES),
    output:
        written=touch(RUN + "/manifests/report.done"),
    log:
        RUN + "/logs/report.log",
    benchmark:
        RUN + "/benchmarks/report.tsv"
    resources:
        mem_mb=1000,
        runtime=20,
    localrule: True
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/report.py"


def reported_model(target, file):
    path, labels = f"{OUT}/predictions/{target}/{file}", {"target": target, "file": file}
    return report(path, caption=CAPTIONS.join("model.rst"), category="Models", labels=labels)


def reported(wildcards):
    """What `snakemake --report` shows: the published files, and the jobs of the latest run."""
    results = SESSION.results
    if workflow.executor_plugin is not None or not results.summary.exists():
        return []
    finished = [o for o in read_outcomes(results, results.current_run()) if o.status == "ok"]
    finished.sort(key=lambda outcome: -outcome.confidence)
    models = [
        reported_model(outcome.row.folder, name)
        for outcome in finished[:REPORTED_TARGETS]
        for name in ("model_1.pdb", "models.tsv")
    ]
    table = report(f"{OUT}/summary.tsv", caption=CAPTIONS.join("summary.rst"), category="Summary")
    latest = sorted(results.work.glob("runs/*/manifests/report.done"))[-1:]
    return [table, *models, *(f"{SESSION.runs}/{p.parts[-3]}/manifests/{p.name}" for p in latest)]
