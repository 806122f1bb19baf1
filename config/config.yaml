# The settings of plain `snakemake`. docs/settings.md lists them all.
targets: config/targets.tsv
output: results
