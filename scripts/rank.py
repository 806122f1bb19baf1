"""Publish the models of each target of a shard. See drfold_lib/pipeline/stages/rank.py."""

from workflow_library import run_stage

run_stage("rank", snakemake)
