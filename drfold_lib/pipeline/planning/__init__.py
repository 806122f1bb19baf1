"""Deciding what a run has to do, from the targets and from what the result folder holds."""

from drfold_lib.pipeline.planning.request import Request

__all__ = ["Request"]
