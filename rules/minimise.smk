rule minimise:
    """Each all-atom model, relaxed in the force field."""
    input:
        fold=made_by("fold"),
        rebuild=made_by("rebuild"),
    output:
        relaxed_models=RUN + "/manifests/minimise/{job}.json",
    log:
        RUN + "/logs/minimise/{job}.log",
    benchmark:
        RUN + "/benchmarks/minimise/{job}.tsv"
    params:
        minimise_steps=setting("minimise_steps"),
        threads=setting("threads"),
        seed=setting("seed"),
        device=setting("device"),
    threads: cores_of("minimise")
    resources:
        **resources_of("minimise"),
    retries: RETRIES
    priority: 3
    conda:
        "../envs/atoms.yaml"
    script:
        "../scripts/minimise.py"
