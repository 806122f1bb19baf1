from pathlib import Path

from workflow_library import use_library

use_library(snakemake.params.library_root)
from drfold_lib.pipeline.job import log_to
from drfold_lib.pipeline.plan import Plan
from drfold_lib.pipeline.steps import index_homologues

log_to(Path(snakemake.log[0]))
index_homologues(Plan.read(Path(snakemake.wildcards.run)))
