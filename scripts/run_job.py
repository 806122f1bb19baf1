from pathlib import Path

from workflow_library import use_library

use_library(snakemake.params.library_root)
from drfold_lib.pipeline.job import log_to, run_job

log_to(Path(snakemake.log[0]))
run_job(
    Path(snakemake.wildcards.run),
    stage=snakemake.rule,
    name=snakemake.wildcards.job,
    manifest=Path(snakemake.output[0]),
    will_retry=bool(snakemake.resources.will_retry),
)
