"""Build the atoms of each target of a shard. See drfold_lib/pipeline/stages/rebuild.py."""

from workflow_library import run_stage

run_stage("rebuild", snakemake)
