rule templates:
    """Known structures that resemble each target, from the user's library."""
    input:
        secondary=made_by("secondary"),
    output:
        hits=RUN + "/manifests/templates/{job}.json",
    log:
        RUN + "/logs/templates/{job}.log",
    benchmark:
        RUN + "/benchmarks/templates/{job}.tsv"
    params:
        library=setting("library"),
        max_template_date=setting("max_template_date"),
    resources:
        **resources_of("templates"),
    retries: RETRIES
    priority: 8
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/templates.py"
