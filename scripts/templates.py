"""Search the library for each target of a shard. See drfold_lib/pipeline/stages/templates.py."""

from workflow_library import run_stage

run_stage("templates", snakemake)
