rule alignment:
    """The profile and the couplings of each target's alignment, where it has one."""
    input:
        homologues=made_by("homologues"),
    output:
        couplings=RUN + "/manifests/alignment/{job}.json",
    log:
        RUN + "/logs/alignment/{job}.log",
    benchmark:
        RUN + "/benchmarks/alignment/{job}.tsv"
    resources:
        **resources_of("alignment"),
    retries: RETRIES
    priority: 10
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/alignment.py"
