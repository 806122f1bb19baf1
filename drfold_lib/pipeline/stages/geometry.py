"""Distributions of the distances and dihedrals between residues, from each geometry network."""

import numpy as np

from drfold_lib.networks.predictions import GeometryPrediction
from drfold_lib.pipeline.declaration import Output, Stage
from drfold_lib.pipeline.stages.shared_formats import table_file
from drfold_lib.pipeline.stages.shared_networks import (
    PASS_COST,
    known_contacts,
    network_device,
    run_3d_network,
)
from drfold_lib.pipeline.task import Task
from drfold_lib.structure.geometry import DISTANCES


def _distance_table(task: Task) -> dict[str, bytes]:
    """For each pair, the median of each distance, and the probability of a base pair."""
    from drfold_lib.targets.restraints import residue_labels

    (geometry,) = task.records("geometry", GeometryPrediction)
    columns = [*np.array(residue_labels(task.chains))[geometry.pairs.T]]
    for name, distance in DISTANCES.items():
        edges = distance.edges
        middles = np.r_[edges[0], (edges[:-1] + edges[1:]) / 2, edges[-1]]
        columns.append(middles[(getattr(geometry, name).astype(float).cumsum(1) >= 0.5).argmax(1)])
    rows = list(zip(*(each.tolist() for each in (*columns, geometry.pairing)), strict=True))
    header = ("residue1", "residue2", "P-P", "C4'-C4'", "N-N", "base_pair")
    return table_file(f"geometry_{task.planned.member + 1}.tsv", header, rows)


STAGE = Stage(
    name="geometry",
    reads=("alignment", "secondary", "templates"),
    given=(known_contacts,),
    settings=("threads", "float32", "device", "withhold"),
    members="geometry_weights",
    comes_with="e2e",
    compute=run_3d_network,
    outputs=(Output.intermediate("geometry", r"geometry_\d+\.tsv", _distance_table),),
    kept_with=("keep_geometry", "work_folder"),
    cost=PASS_COST,
    environment="networks",
    device_name=network_device,
    libraries=("torch",),
)
