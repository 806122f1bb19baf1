rule database:
    """The BLAST index of the user's database, made once for a result folder."""
    output:
        index=touch(RUN + "/manifests/database.done"),
    log:
        RUN + "/logs/database.log",
    benchmark:
        RUN + "/benchmarks/database.tsv"
    params:
        database=setting("database"),
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=lambda wildcards, attempt: SESSION.index_minutes(wildcards.run, attempt),
    retries: RETRIES
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/database.py"


rule homologues:
    """An alignment from the user's database, by BLAST and then Infernal."""
    input:
        index=RUN + "/manifests/database.done",
    output:
        homologues=RUN + "/manifests/homologues/{job}.json",
    log:
        RUN + "/logs/homologues/{job}.log",
    benchmark:
        RUN + "/benchmarks/homologues/{job}.tsv"
    params:
        database=setting("database"),
    threads: setting("threads")
    resources:
        **resources_of("homologues"),
    retries: RETRIES
    priority: 11
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/homologues.py"
