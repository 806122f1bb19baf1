"""Run the end-to-end networks on each target of a shard. See drfold_lib/pipeline/stages/e2e.py."""

from workflow_library import run_stage

run_stage("e2e", snakemake)
