rule rebuild:
    """All heavy atoms of each folded model."""
    input:
        secondary=made_by("secondary"),
        fold=made_by("fold"),
    output:
        all_atom_models=RUN + "/manifests/rebuild/{job}.json",
    log:
        RUN + "/logs/rebuild/{job}.log",
    benchmark:
        RUN + "/benchmarks/rebuild/{job}.tsv"
    params:
        seed=setting("seed"),
    threads: cores_of("rebuild")
    resources:
        **resources_of("rebuild"),
    retries: RETRIES
    priority: 4
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/rebuild.py"
