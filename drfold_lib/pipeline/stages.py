"""The stages of the workflow: what each reads, which code it runs, and what it costs."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Stage:
    #: The stages whose results it reads.
    needs: tuple[str, ...]
    #: Our packages and modules that decide its result, beyond `structure`.
    code: tuple[str, ...]
    #: The installed distributions that decide its result.
    libraries: tuple[str, ...]
    #: CPU seconds for a task, as a polynomial in hundreds of nucleotides; in float32.
    seconds: tuple[float, ...]
    #: Peak memory in MB, likewise.
    megabytes: tuple[float, ...]
    #: Whether `seconds` is for each model.
    per_model: bool = False
    #: Whether its first run in an installation compiles Numba code.
    compiles: bool = False
    #: Stages that it reads for some targets or settings only.
    may_need: tuple[str, ...] = ()

    @property
    def waits_for(self) -> tuple[str, ...]:
        return self.needs + self.may_need

    def time(self, length: int, models: int) -> float:
        return _polynomial(self.seconds, length) * (models if self.per_model else 1)

    def memory(self, length: int) -> float:
        return _polynomial(self.megabytes, length)


def _polynomial(coefficients: tuple[float, ...], length: int) -> float:
    return sum(factor * (length / 100) ** power for power, factor in enumerate(coefficients))


_NETWORK = Stage(
    needs=("alignment", "secondary", "templates"),
    code=("features", "features/alignments", "networks"),
    libraries=("torch",),
    seconds=(0.02, 0, 0.08, 0.002),
    megabytes=(1000, 0, 28),
)
#: In the order of the work. Only `report`, which reads them all, is not sharded.
STAGES = {
    "homologues": Stage(
        needs=(),
        code=("features", "features/alignments"),
        libraries=("viennarna",),
        seconds=(5, 20, 20),
        megabytes=(4000, 0, 40),
    ),
    "alignment": Stage(
        needs=("homologues",),
        code=("features/alignments",),
        libraries=(),
        seconds=(0.1, 0, 2),
        megabytes=(1000, 0, 15),
    ),
    "secondary": Stage(
        needs=("alignment",),
        code=("features", "features/alignments"),
        libraries=("viennarna",),
        seconds=(0.002, 0, 0.03, 0.003),
        megabytes=(400, 0, 1),
    ),
    "templates": Stage(
        needs=("secondary",),
        code=("features", "features/templates", "metrics"),
        libraries=("numba",),
        seconds=(0.1, 0.5, 0.05),
        megabytes=(1500, 0, 5),
        compiles=True,
    ),
    "e2e": _NETWORK,
    "geometry": replace(_NETWORK, seconds=(0.04, 0, 0.16, 0.004)),
    "contacts": Stage(
        needs=("homologues", "alignment", "secondary"),
        code=("features", "features/alignments", "networks", "pipeline/deliverables.py")
        + ("report/contact_list.py", "report/contact_picture.py"),
        libraries=("torch",),
        seconds=(0.08, 0, 0.32, 0.008),
        megabytes=(1000, 0, 28),
    ),
    "fold": Stage(
        needs=("alignment", "templates", "e2e", "geometry"),
        may_need=("contacts",),
        code=("folding", "metrics", "pipeline/outside.py"),
        libraries=("numba",),
        seconds=(0.005, 0.13, 0.04),
        megabytes=(800, 60, 6),
        per_model=True,
        compiles=True,
    ),
    "rebuild": Stage(
        needs=("fold",),
        code=("atoms",),
        libraries=("numba",),
        seconds=(0.005, 0.05, 0.02),
        megabytes=(800, 20),
        per_model=True,
        compiles=True,
    ),
    "minimise": Stage(
        needs=("fold", "rebuild"),
        code=("atoms", "metrics"),
        libraries=("openmm", "pdbfixer"),
        seconds=(0.01, 0.14, 0.025),
        megabytes=(800, 40),
        per_model=True,
        compiles=True,
    ),
    "rank": Stage(
        needs=("alignment", "templates", "fold", "minimise"),
        may_need=("e2e", "geometry"),
        code=("metrics", "pipeline/deliverables.py", "folding/work_folder_writing.py")
        + ("pipeline/model.py", "pipeline/tables.py", "targets/restraints.py"),
        libraries=("gemmi",),
        seconds=(0.002, 0.015),
        megabytes=(500, 20),
        per_model=True,
    ),
    "evaluate": Stage(
        needs=("rank",),
        code=("metrics",),
        libraries=(),
        seconds=(0.02, 0.2, 0.05),
        megabytes=(800, 0, 5),
        compiles=True,
    ),
}
STAGE_NAMES = (*STAGES, "report")
#: The stages with a task for each ensemble member, and all those that run a network.
MEMBER_STAGES = ("e2e", "geometry")
NETWORK_STAGES = (*MEMBER_STAGES, "contacts")
#: The stages that give each target its files.
PUBLISHING_STAGES = ("contacts", "rank")
#: The stages of `drfold contacts`.
CONTACT_STAGES = (*STAGES["contacts"].needs, "contacts", "report")
