"""Data sets, crops, losses and the trainer."""
