"""Score each target of a shard. See drfold_lib/pipeline/stages/evaluate.py."""

from workflow_library import run_stage

run_stage("evaluate", snakemake)
