rule geometry:
    """Distances and dihedrals from each geometry network, unless `e2e` has made them too."""
    input:
        alignment=made_by("alignment"),
        secondary=made_by("secondary"),
        templates=made_by("templates"),
        e2e=made_by("e2e"),
    output:
        distributions=RUN + "/manifests/geometry/{job}.json",
    log:
        RUN + "/logs/geometry/{job}.log",
    benchmark:
        RUN + "/benchmarks/geometry/{job}.tsv"
    params:
        geometry_weights=setting("geometry_weights"),
        threads=setting("threads"),
        float32=setting("float32"),
        device=setting("device"),
        withhold=setting("withhold"),
    threads: setting("threads")
    resources:
        **resources_of("geometry"),
    retries: RETRIES
    priority: 7
    conda:
        "../envs/networks.yaml"
    script:
        "../scripts/geometry.py"
