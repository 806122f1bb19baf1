"""Predict the geometry of each target of a shard. See drfold_lib/pipeline/stages/geometry.py."""

from workflow_library import run_stage

run_stage("geometry", snakemake)
