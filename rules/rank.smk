rule rank:
    """The sound models, best first, published as model_1.pdb and so on."""
    input:
        alignment=made_by("alignment"),
        secondary=made_by("secondary"),
        templates=made_by("templates"),
        e2e=made_by("e2e"),
        geometry=made_by("geometry"),
        fold=made_by("fold"),
        minimise=made_by("minimise"),
    output:
        published_models=RUN + "/manifests/rank/{job}.json",
    log:
        RUN + "/logs/rank/{job}.log",
    benchmark:
        RUN + "/benchmarks/rank/{job}.tsv"
    params:
        work_folder=setting("work_folder"),
    resources:
        **resources_of("rank"),
    retries: RETRIES
    priority: 2
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/rank.py"
