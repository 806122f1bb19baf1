rule alignment:
    """Weights, profile and couplings of each target's alignment, where it has one."""
    input:
        upstream("alignment"),
    output:
        "{run}/manifests/alignment/{job}.json",
    log:
        "{run}/logs/alignment/{job}.log",
    benchmark:
        "{run}/benchmarks/alignment/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    resources:
        mem_mb=megabytes("alignment"),
        runtime=minutes("alignment"),
        will_retry=will_retry,
    retries: session.RETRIES
    priority: 10
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/run_job.py"
