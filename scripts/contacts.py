"""Map the contacts of each target of a shard. See drfold_lib/pipeline/stages/contacts.py."""

from workflow_library import run_stage

run_stage("contacts", snakemake)
