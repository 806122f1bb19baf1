"""Say why a file that was asked for could not be made, if it could not."""

from workflow_library import confirm_published

confirm_published(snakemake)
