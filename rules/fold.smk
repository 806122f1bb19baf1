rule fold:
    """Coarse models that minimise the hybrid potential."""
    input:
        upstream("fold"),
    output:
        "{run}/manifests/fold/{job}.json",
    log:
        "{run}/logs/fold/{job}.log",
    benchmark:
        "{run}/benchmarks/fold/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    resources:
        mem_mb=megabytes("fold"),
        runtime=minutes("fold"),
        will_retry=will_retry,
    retries: session.RETRIES
    priority: 6
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/run_job.py"
