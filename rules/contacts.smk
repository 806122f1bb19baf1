rule contacts:
    """The contact networks' mean map, published to predictions/."""
    input:
        upstream("contacts"),
    output:
        "{run}/manifests/contacts/{job}.json",
    log:
        "{run}/logs/contacts/{job}.log",
    benchmark:
        "{run}/benchmarks/contacts/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    threads: job_threads
    resources:
        mem_mb=megabytes("contacts"),
        runtime=minutes("contacts"),
        will_retry=will_retry,
        **SESSION.gpu_resources(),
    retries: session.RETRIES
    priority: 7
    conda:
        "../envs/networks.yaml"
    script:
        "../scripts/run_job.py"
