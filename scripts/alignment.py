"""Describe the alignment of each target of a shard. See drfold_lib/pipeline/stages/alignment.py."""

from workflow_library import run_stage

run_stage("alignment", snakemake)
