"""Blocks, heads, presets and weights."""
