rule e2e:
    """A coarse model from each end-to-end network.

    The same pass gives the geometry of a network that serves both stages.
    """
    input:
        alignment=made_by("alignment"),
        secondary=made_by("secondary"),
        templates=made_by("templates"),
    output:
        frames=RUN + "/manifests/e2e/{job}.json",
    log:
        RUN + "/logs/e2e/{job}.log",
    benchmark:
        RUN + "/benchmarks/e2e/{job}.tsv"
    params:
        e2e_weights=setting("e2e_weights"),
        threads=setting("threads"),
        float32=setting("float32"),
        device=setting("device"),
        withhold=setting("withhold"),
    threads: setting("threads")
    resources:
        **resources_of("e2e"),
    retries: RETRIES
    priority: 5
    conda:
        "../envs/networks.yaml"
    script:
        "../scripts/e2e.py"
