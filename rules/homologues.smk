rule database:
    """The BLAST index of the user's database, made once for a result folder."""
    output:
        touch("{run}/manifests/database.done"),
    log:
        "{run}/logs/database.log",
    benchmark:
        "{run}/benchmarks/database.tsv"
    params:
        library_root=LIBRARY_ROOT,
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=lambda wildcards, attempt: session.index_minutes(wildcards.run, attempt),
    retries: session.RETRIES
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/index_database.py"


rule homologues:
    """An alignment from the user's database, by BLAST and then Infernal."""
    input:
        "{run}/manifests/database.done",
    output:
        "{run}/manifests/homologues/{job}.json",
    log:
        "{run}/logs/homologues/{job}.log",
    benchmark:
        "{run}/benchmarks/homologues/{job}.tsv"
    params:
        library_root=LIBRARY_ROOT,
    threads: job_threads
    resources:
        mem_mb=megabytes("homologues"),
        runtime=minutes("homologues"),
        will_retry=will_retry,
    retries: session.RETRIES
    priority: 11
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/run_job.py"
