rule evaluate:
    """Scores of the best model against the native, where one is given."""
    input:
        upstream("evaluate"),
    output:
        "{run}/manifests/evaluate/{job}.json",
    log:
        "{run}/logs/evaluate/{job}.log",
    benchmark:
        "{run}/benchmarks/evaluate/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    resources:
        mem_mb=megabytes("evaluate"),
        runtime=minutes("evaluate"),
        will_retry=will_retry,
    retries: session.RETRIES
    priority: 1
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/run_job.py"
