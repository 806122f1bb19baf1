"""How far a run should go, and what it should redo."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from drfold_lib.errors import InputError
from drfold_lib.pipeline.stages import REPORT, STAGES, upstream

#: The output whose files make a target `ok`.
Product = Literal["models", "contacts"]


@dataclass(frozen=True)
class Request:
    """None of it changes a result."""

    #: By default the profile decides.
    cores: int | None = None
    until: str = REPORT
    forcerun: Collection[str] = ()
    product: Product = "models"

    def __post_init__(self) -> None:
        for name in (self.until, *self.forcerun):
            if name not in self.possible:
                raise InputError(f"unknown stage {name!r}; choose from {', '.join(self.possible)}")

    @property
    def possible(self) -> list[str]:
        """The stages that serve the product, in order."""
        serving = STAGES if self.product == "models" else upstream(self.product)
        return [*(name for name in STAGES if name in serving), REPORT]

    @property
    def stages(self) -> list[str]:
        return self.possible[: self.possible.index(self.until) + 1]
