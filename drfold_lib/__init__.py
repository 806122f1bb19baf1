"""RNA 3D structure prediction: sequences in, ranked all-atom models out."""

from typing import TYPE_CHECKING, Any

from drfold_lib.errors import InputError

if TYPE_CHECKING:
    from drfold_lib.api import Model, Prediction, predict

__version__ = "0.1.0"
__all__ = ["InputError", "Model", "Prediction", "predict"]


def __getattr__(name: str) -> Any:
    # On first use, so that `drfold --help` and the jobs import only what they need.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from drfold_lib import api

    return getattr(api, name)
