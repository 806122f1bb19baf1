rule minimise:
    """Each model relaxed in the force field."""
    input:
        upstream("minimise"),
    output:
        "{run}/manifests/minimise/{job}.json",
    log:
        "{run}/logs/minimise/{job}.log",
    benchmark:
        "{run}/benchmarks/minimise/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    threads: job_threads
    resources:
        mem_mb=megabytes("minimise"),
        runtime=minutes("minimise"),
        will_retry=will_retry,
    retries: session.RETRIES
    priority: 3
    conda:
        "../envs/atoms.yaml"
    script:
        "../scripts/run_job.py"
