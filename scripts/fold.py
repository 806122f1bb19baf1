"""Fold each target of a shard. See drfold_lib/pipeline/stages/fold.py."""

from workflow_library import run_stage

run_stage("fold", snakemake)
