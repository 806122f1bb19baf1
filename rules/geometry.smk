rule geometry:
    """Distances and dihedrals from each geometry network."""
    input:
        upstream("geometry"),
    output:
        "{run}/manifests/geometry/{job}.json",
    log:
        "{run}/logs/geometry/{job}.log",
    benchmark:
        "{run}/benchmarks/geometry/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    threads: job_threads
    resources:
        mem_mb=megabytes("geometry"),
        runtime=minutes("geometry"),
        will_retry=will_retry,
        **SESSION.gpu_resources(),
    retries: session.RETRIES
    priority: 5
    conda:
        "../envs/networks.yaml"
    script:
        "../scripts/run_job.py"
