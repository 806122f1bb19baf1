"""RNA sequences in, ranked all-atom models out. docs/settings.md describes the settings."""


include: "rules/common.smk"
include: "rules/homologues.smk"
include: "rules/alignment.smk"
include: "rules/secondary.smk"
include: "rules/templates.smk"
include: "rules/e2e.smk"
include: "rules/geometry.smk"
include: "rules/contacts.smk"
include: "rules/fold.smk"
include: "rules/rebuild.smk"
include: "rules/minimise.smk"
include: "rules/rank.smk"
include: "rules/evaluate.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        goals,
        reported,
        # Snakemake would run a rule with no input even when all is done.
        workflow.snakefile,
