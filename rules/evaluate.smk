rule evaluate:
    """Scores of each target's best model against its native, where it has one."""
    input:
        rank=made_by("rank"),
    output:
        scores=RUN + "/manifests/evaluate/{job}.json",
    log:
        RUN + "/logs/evaluate/{job}.log",
    benchmark:
        RUN + "/benchmarks/evaluate/{job}.tsv"
    params:
        metrics=setting("metrics"),
    resources:
        **resources_of("evaluate"),
    retries: RETRIES
    priority: 1
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/evaluate.py"
