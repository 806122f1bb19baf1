"""The stages of the workflow: what each reads, which code it runs, and what it costs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stage:
    #: The stages whose results it reads.
    needs: tuple[str, ...]
    #: Our packages that decide its result, beyond `structure`.
    code: tuple[str, ...]
    #: The installed distributions that decide its result.
    libraries: tuple[str, ...]
    #: CPU seconds for a target, as a polynomial in hundreds of nucleotides.
    seconds: tuple[float, ...]
    #: Peak memory in MB, likewise.
    megabytes: tuple[float, ...]
    #: Whether its first run in an installation compiles Numba code.
    compiles: bool = False

    def time(self, length: int) -> float:
        return _polynomial(self.seconds, length)

    def memory(self, length: int) -> float:
        return _polynomial(self.megabytes, length)


def _polynomial(coefficients: tuple[float, ...], length: int) -> float:
    return sum(factor * (length / 100) ** power for power, factor in enumerate(coefficients))


_NETWORK = Stage(
    needs=("secondary", "templates"),
    code=("features", "networks"),
    libraries=("torch",),
    seconds=(0.05, 0, 0.3, 0.01),
    megabytes=(1000, 0, 25),
)
#: In the order of the work. Only `report`, which reads them all, is not sharded.
STAGES = {
    "secondary": Stage((), ("features",), ("viennarna",), (0.002, 0, 0.03, 0.003), (400, 0, 1)),
    "templates": Stage(
        ("secondary",),
        ("features", "features/templates", "metrics"),
        ("numba",),
        seconds=(0.1, 0.5, 0.05),
        megabytes=(1500, 0, 5),
        compiles=True,
    ),
    "e2e": _NETWORK,
    "geometry": _NETWORK,
    "fold": Stage(
        ("templates", "e2e", "geometry"),
        ("folding", "metrics"),
        ("numba",),
        seconds=(0.1, 1, 1),
        megabytes=(800, 0, 20),
        compiles=True,
    ),
    "rebuild": Stage(("fold",), ("atoms",), ("numba",), (0.02, 0.5), (800, 20), compiles=True),
    "minimise": Stage(
        ("fold", "rebuild"), ("atoms", "metrics"), ("openmm",), (0.1, 3), (800, 60), compiles=True
    ),
    "rank": Stage(("templates", "fold", "minimise"), ("metrics",), (), (0.01, 0.2), (500, 20)),
    "evaluate": Stage(("rank",), ("metrics",), (), (0.02, 0.2, 0.05), (800, 0, 5), compiles=True),
}
STAGE_NAMES = (*STAGES, "report")
NETWORK_STAGES = ("e2e", "geometry")
