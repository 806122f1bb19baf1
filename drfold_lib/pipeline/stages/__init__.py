"""The stages. Each file here declares one as `STAGE`, but for the `shared_` helpers.

A stage imports its science only when it runs, so that a job loads, and its environment holds, no
more than that.
"""

import importlib
import pkgutil

from drfold_lib.pipeline.declaration import Stage


def _in_order() -> dict[str, Stage]:
    """Each stage after those that it reads, in the order in which it names them."""
    names = (module.name for module in pkgutil.iter_modules(__path__))
    found: dict[str, Stage] = {
        name: importlib.import_module(f"{__name__}.{name}").STAGE
        for name in names
        if not name.startswith("shared_")
    }
    ordered: dict[str, Stage] = {}

    def add(name: str) -> None:
        if name not in ordered:
            for earlier in found[name].waits_for:
                add(earlier)
            ordered[name] = found[name]

    for name in ("rank", *found):
        add(name)
    return ordered


STAGES = _in_order()
#: The last step, which reads all targets at once and so is no `Stage`.
REPORT = "report"


def upstream(name: str) -> set[str]:
    """The stage, and all that it may read by way of others."""
    return {name}.union(*map(upstream, STAGES[name].reads))
