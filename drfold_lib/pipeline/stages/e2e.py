"""A coarse model from each end-to-end network."""

from drfold_lib.networks.predictions import FramePrediction
from drfold_lib.pipeline.declaration import Output, Stage
from drfold_lib.pipeline.stages.shared_formats import pdb_bytes
from drfold_lib.pipeline.stages.shared_networks import (
    PASS_COST,
    known_contacts,
    network_device,
    run_3d_network,
)
from drfold_lib.pipeline.task import Task
from drfold_lib.structure.model import Structure


def _model_file(task: Task) -> dict[str, bytes]:
    (frames,) = task.records("e2e", FramePrediction)
    coarse = Structure.from_beads(task.chains, frames.beads)
    return {f"e2e_{task.planned.member + 1}.pdb": pdb_bytes(coarse)}


STAGE = Stage(
    name="e2e",
    reads=("alignment", "secondary", "templates"),
    given=(known_contacts,),
    settings=("threads", "float32", "device", "withhold"),
    members="e2e_weights",
    compute=run_3d_network,
    outputs=(Output.intermediate("e2e", r"e2e_\d+\.pdb", _model_file),),
    cost=PASS_COST,
    environment="networks",
    device_name=network_device,
    libraries=("torch",),
)
