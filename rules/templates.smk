rule templates:
    """Alignments to the template library, if there is one."""
    input:
        upstream("templates"),
    output:
        "{run}/manifests/templates/{job}.json",
    log:
        "{run}/logs/templates/{job}.log",
    benchmark:
        "{run}/benchmarks/templates/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    resources:
        mem_mb=megabytes("templates"),
        runtime=minutes("templates"),
        will_retry=will_retry,
    retries: session.RETRIES
    priority: 8
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/run_job.py"
