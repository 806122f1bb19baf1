"""Comparing methods, and variants of ours, on targets with known structures."""
