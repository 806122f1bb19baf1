rule e2e:
    """A coarse model from each end-to-end network."""
    input:
        upstream("e2e"),
    output:
        "{run}/manifests/e2e/{job}.json",
    log:
        "{run}/logs/e2e/{job}.log",
    benchmark:
        "{run}/benchmarks/e2e/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    threads: job_threads
    resources:
        mem_mb=megabytes("e2e"),
        runtime=minutes("e2e"),
        will_retry=will_retry,
        **SESSION.gpu_resources(),
    retries: session.RETRIES
    priority: 7
    conda:
        "../envs/networks.yaml"
    script:
        "../scripts/run_job.py"
