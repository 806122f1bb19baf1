from pathlib import Path

from workflow_library import use_library

use_library(snakemake.params.library_root)
from drfold_lib.pipeline.job import log_to
from drfold_lib.pipeline.summary import write_report

log_to(Path(snakemake.log[0]))
write_report(Path(snakemake.wildcards.run))
