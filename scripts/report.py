"""Write summary.tsv and the HTML report."""

from workflow_library import report

report(snakemake)
