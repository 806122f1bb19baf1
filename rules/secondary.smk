rule secondary:
    """Base pairs from ViennaRNA, guided by the user's pairs, templates, probing and alignment."""
    input:
        alignment=made_by("alignment"),
    output:
        pair_probabilities=RUN + "/manifests/secondary/{job}.json",
    log:
        RUN + "/logs/secondary/{job}.log",
    benchmark:
        RUN + "/benchmarks/secondary/{job}.tsv"
    resources:
        **resources_of("secondary"),
    retries: RETRIES
    priority: 9
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/secondary.py"
