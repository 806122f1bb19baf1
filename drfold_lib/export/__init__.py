"""Finished models in the forms that other programs and contests take."""
