"""Doing the planned work: under Snakemake, or in one process."""
