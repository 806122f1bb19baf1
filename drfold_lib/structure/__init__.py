"""Nucleotides, frames, and PDB and mmCIF files."""
