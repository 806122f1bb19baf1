"""Search the database for each target of a shard. See drfold_lib/pipeline/stages/homologues.py."""

from workflow_library import run_stage

run_stage("homologues", snakemake)
