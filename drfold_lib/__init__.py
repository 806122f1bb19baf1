"""RNA 3D structure prediction: sequences in, ranked all-atom models out."""

__version__ = "0.1.0"
