rule fold:
    """Coarse models that best meet the networks, the templates and what the user knows."""
    input:
        alignment=made_by("alignment"),
        secondary=made_by("secondary"),
        templates=made_by("templates"),
        e2e=made_by("e2e"),
        geometry=made_by("geometry"),
        contacts=made_by("contacts"),
    output:
        coarse_models=RUN + "/manifests/fold/{job}.json",
    log:
        RUN + "/logs/fold/{job}.log",
    benchmark:
        RUN + "/benchmarks/fold/{job}.tsv"
    params:
        fold=setting("fold"),
        models=setting("models"),
        seed=setting("seed"),
    threads: cores_of("fold")
    resources:
        **resources_of("fold"),
    retries: RETRIES
    priority: 6
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/fold.py"
