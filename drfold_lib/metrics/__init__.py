"""Scores of a model, alone and against a native."""
