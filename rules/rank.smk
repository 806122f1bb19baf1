rule rank:
    """The sound models, best first, published to predictions/."""
    input:
        upstream("rank"),
    output:
        "{run}/manifests/rank/{job}.json",
    log:
        "{run}/logs/rank/{job}.log",
    benchmark:
        "{run}/benchmarks/rank/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    resources:
        mem_mb=megabytes("rank"),
        runtime=minutes("rank"),
        will_retry=will_retry,
    retries: session.RETRIES
    priority: 2
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/run_job.py"
