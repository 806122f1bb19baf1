"""The published files as goals.

The jobs of the stages write them, a shard at a time. These rules tell Snakemake which jobs those
are. `update` keeps it from deleting a file before its rule runs.
"""


rule prediction:
    """One file of one target. Only what that file needs is computed."""
    input:
        lambda wildcards: plainly(SESSION.target_goal, wildcards.target, wildcards.file),
    output:
        update(OUT + "/predictions/{target}/{file}"),
    params:
        goal=lambda wildcards: SESSION.goal_receipt(wildcards.target, wildcards.file),
    resources:
        runtime=lambda wildcards: SESSION.local_minutes(),
    localrule: True
    conda:
        "../envs/base.yaml"
    script:
        "../scripts/prediction.py"


rule summary:
    """The table of all targets, which needs them all."""
    input:
        lambda wildcards: plainly(SESSION.report_goal, "summary.tsv"),
    output:
        update(OUT + "/summary.tsv"),
    localrule: True
    shell:
        "test -f {output:q}"


rule report_page:
    """The page that shows all targets in a browser."""
    input:
        lambda wildcards: plainly(SESSION.report_goal, "report/index.html"),
    output:
        update(OUT + "/report/index.html"),
    localrule: True
    shell:
        "test -f {output:q}"
