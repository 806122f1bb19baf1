"""Restraints, energy terms and L-BFGS."""
