"""Minimise the models of each target of a shard. See drfold_lib/pipeline/stages/minimise.py."""

from workflow_library import run_stage

run_stage("minimise", snakemake)
