"""Index the user's database for BLAST."""

from workflow_library import index_database

index_database(snakemake)
