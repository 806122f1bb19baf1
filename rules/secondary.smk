rule secondary:
    """Base pairs and their probabilities, from ViennaRNA."""
    input:
        upstream("secondary"),
    output:
        "{run}/manifests/secondary/{job}.json",
    log:
        "{run}/logs/secondary/{job}.log",
    benchmark:
        "{run}/benchmarks/secondary/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    resources:
        mem_mb=megabytes("secondary"),
        runtime=minutes("secondary"),
        will_retry=will_retry,
    retries: session.RETRIES
    priority: 9
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/run_job.py"
