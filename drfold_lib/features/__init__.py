"""Inputs of the networks: secondary structure and templates."""
