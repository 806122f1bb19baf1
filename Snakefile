"""RNA sequences in, ranked all-atom models out.

docs/architecture.md follows one target through these rules, and docs/snakemake.md shows how to ask
for single files and how to use them as a module.
"""


include: "rules/common.smk"
# What is known before any network runs
include: "rules/homologues.smk"
include: "rules/alignment.smk"
include: "rules/secondary.smk"
include: "rules/templates.smk"
# The networks
include: "rules/e2e.smk"
include: "rules/geometry.smk"
include: "rules/contacts.smk"
# From their predictions to models
include: "rules/fold.smk"
include: "rules/rebuild.smk"
include: "rules/minimise.smk"
include: "rules/rank.smk"
# Scores, the report, and the files that you can ask for
include: "rules/evaluate.smk"
include: "rules/report.smk"
include: "rules/published.smk"


EARLIER_DEFAULT = workflow.default_target


rule all:
    input:
        everything,
        reported,
        # Snakemake would run a rule with no input even when all is done.
        str(HERE / "Snakefile"),


workflow.default_target = yielding_target("all") if EARLIER_DEFAULT is None else EARLIER_DEFAULT
