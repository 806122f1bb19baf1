"""Alignments of homologues: reading them, searching for them, and what they tell."""
