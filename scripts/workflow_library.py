"""Import `drfold_lib` from the workflow's own folder; an environment holds dependencies only."""

import importlib
import sys


def use_library(root: str) -> None:
    # `root` may be a site-packages, whose other packages must not hide the environment's.
    sys.path.insert(0, root)
    importlib.import_module("drfold_lib")
    sys.path.pop(0)
