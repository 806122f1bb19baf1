rule report:
    """summary.tsv, with a row for each target."""
    input:
        lambda wildcards: session.manifests(wildcards.run, tuple(session.STAGES)),
    output:
        touch("{run}/manifests/report.done"),
    log:
        "{run}/logs/report.log",
    benchmark:
        "{run}/benchmarks/report.tsv"
    params:
        library_root=LIBRARY_ROOT,
    resources:
        mem_mb=1000,
        runtime=20,
    localrule: True
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/report.py"
