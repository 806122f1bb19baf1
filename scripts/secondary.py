"""Predict the base pairs of each target of a shard. See drfold_lib/pipeline/stages/secondary.py."""

from workflow_library import run_stage

run_stage("secondary", snakemake)
