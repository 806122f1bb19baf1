"""The shipped contact networks. Importing this needs no PyTorch."""

from pathlib import Path

#: Each serves both with and without an alignment. The ensemble is the mean of their maps.
SHIPPED_CONTACT_WEIGHTS = tuple(
    sorted((Path(__file__).parent / "shipped" / "contacts").glob("*.safetensors"))
)
#: The probability from which a pair is called a contact: the best F1 on SPOT-RNA-2D's set VL.
CONTACT_THRESHOLD = 0.44
