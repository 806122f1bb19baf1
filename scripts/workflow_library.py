"""Import `drfold_lib` from the workflow's own folder; an environment holds dependencies only."""

import importlib
import sys
from pathlib import Path

_WORKFLOW = Path(__file__).resolve().parents[1]
# In the wheel that is a site-packages, whose other packages must not hide the environment's.
sys.path.insert(0, str(_WORKFLOW if (_WORKFLOW / "drfold_lib").is_dir() else _WORKFLOW.parents[1]))
importlib.import_module("drfold_lib")
sys.path.pop(0)

from drfold_lib.pipeline.running.snakemake_scripts import (
    confirm_published,
    index_database,
    report,
    run_stage,
)

__all__ = ["confirm_published", "index_database", "report", "run_stage"]
