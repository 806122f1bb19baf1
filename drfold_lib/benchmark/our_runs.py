"""Our own runs, by name: the full method, the paper's ablations, and added knowledge."""

from typing import Any

from drfold_lib.pipeline.configuration import check_settings
from drfold_lib.pipeline.settings import Settings

FULL, WITH_TEMPLATES = "ours", "ours_templates"
NATIVE_SECONDARY, UNREFINED = "native_secondary", "unrefined"
WITH_ALIGNMENTS, WITH_CONTACTS, WITH_PEERS = "ours_alignments", "ours_contacts", "ours_peers"
ABLATIONS = (
    "e2e_only",
    "geometry_only",
    "one_network",
    "no_secondary",
    "no_sequence",
    NATIVE_SECONDARY,
    UNREFINED,
)
OUR_RUNS = (FULL, WITH_TEMPLATES, WITH_ALIGNMENTS, WITH_CONTACTS, WITH_PEERS, *ABLATIONS)


def run_settings(name: str, base: Settings) -> Settings:
    """`base` with the one change that the run is named for.

    Only `WITH_TEMPLATES` keeps the library, since a template would give an ablation back what it
    lacks. Runs that add knowledge change the targets instead, and `UNREFINED` the models read.
    """
    values: dict[str, Any] = base.model_dump()
    if name != WITH_TEMPLATES:
        values |= {"library": None, "max_template_date": None}
    changes = {
        "e2e_only": {"fold": values["fold"] | {"geometry_weight": 0}},
        "geometry_only": {"fold": values["fold"] | {"e2e_weight": 0}},
        "one_network": {key: values[key][:1] for key in ("e2e_weights", "geometry_weights")},
        "no_secondary": {"withhold": "secondary"},
        "no_sequence": {"withhold": "sequence"},
    }
    return check_settings(values | changes.get(name, {}), {("fold",): f"run {name}"})
