rule rebuild:
    """All heavy atoms on each coarse model."""
    input:
        upstream("rebuild"),
    output:
        "{run}/manifests/rebuild/{job}.json",
    log:
        "{run}/logs/rebuild/{job}.log",
    benchmark:
        "{run}/benchmarks/rebuild/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    resources:
        mem_mb=megabytes("rebuild"),
        runtime=minutes("rebuild"),
        will_retry=will_retry,
    retries: session.RETRIES
    priority: 4
    conda:
        "../envs/atoms.yaml"
    script:
        "../scripts/run_job.py"
