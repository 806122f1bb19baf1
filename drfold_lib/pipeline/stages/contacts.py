"""The probability that two nucleotides touch: the mean map of the contact networks."""

import numpy as np

from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.pipeline.declaration import Contents, Cost, Output, Stage
from drfold_lib.pipeline.results.store import Arrays
from drfold_lib.pipeline.stages.alignment import alignment_notes, useful_alignment
from drfold_lib.pipeline.stages.homologues import homologue_files
from drfold_lib.pipeline.stages.secondary import constraints
from drfold_lib.pipeline.stages.shared_formats import npy_bytes
from drfold_lib.pipeline.stages.shared_networks import in_batches, network_device
from drfold_lib.pipeline.task import Task


@in_batches
def predict_maps(tasks: list[Task]) -> list[Arrays]:
    from drfold_lib.networks.contacts import predict_contacts

    inputs, first = list(map(_inputs, tasks)), tasks[0]
    ensemble = list(map(first.file, first.setting("contacts_weights")))
    return [{"map": each} for each in predict_contacts(ensemble, inputs, first.setting("float32"))]


def _inputs(task: Task) -> dict[str, np.ndarray]:
    from drfold_lib.features.inputs import target_inputs

    (predicted,) = task.records("secondary", PairChannels)
    known = constraints(task).known
    return target_inputs(task.chains, predicted, known, alignment=useful_alignment(task))


def _map_file(task: Task) -> Contents:
    (arrays,) = task.arrays("contacts")
    files = {"contacts.npy": npy_bytes(arrays["map"])} | homologue_files(task)
    return Contents(files, "; ".join(alignment_notes(task)))


def _list_and_picture(task: Task) -> Contents:
    from drfold_lib.report.contact_list import rr_text
    from drfold_lib.report.contact_picture import contact_picture

    (arrays,) = task.arrays("contacts")
    shown = (task.planned.folder, task.chains, arrays["map"])
    return Contents(
        {"contacts.rr": rr_text(*shown).encode(), "contacts.png": contact_picture(*shown)}
    )


STAGE = Stage(
    name="contacts",
    reads=("homologues", "alignment", "secondary"),
    settings=("contacts_weights", "threads", "float32", "device"),
    runs_if=lambda has: "contacts_weights" in has,
    compute=predict_maps,
    outputs=(
        Output("contacts", r"contacts\.npy|homologues\.a3m", _map_file),
        Output("pictures", r"contacts\.(rr|png)", _list_and_picture, optional=True),
    ),
    cost=Cost(seconds=(0.02, 0, 0.11, 0.0025), megabytes=(1000, 0, 8)),
    environment="networks",
    device_name=network_device,
    libraries=("torch",),
)
