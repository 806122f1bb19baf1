"""A GPU's way of working, on the CPU."""

from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from drfold_lib.features.inputs import target_inputs
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.networks import running
from drfold_lib.networks.contact_weights import SHIPPED_CONTACT_WEIGHTS
from drfold_lib.networks.contacts import predict_contacts
from drfold_lib.networks.inference import predict
from drfold_lib.networks.network import Network
from drfold_lib.networks.predictions import shipped_weights
from drfold_lib.pipeline.configuration import check_settings
from drfold_lib.pipeline.planning import Request
from drfold_lib.pipeline.planning.inputs import read_inputs
from drfold_lib.pipeline.planning.planner import Planner
from drfold_lib.pipeline.running.one_process import run_jobs
from drfold_lib.pipeline.stages.shared_networks import in_batches

SEQUENCES = [
    "GGCAGCACUUCGGUGCUGCC",
    "GGACGCGAAAGCGUCCA",
    "GGGCGCAAGCCU",
    "GCGC" * 4 + "GAAA" + "GCGC" * 4,
]


@pytest.fixture
def passes(monkeypatch):
    """The number of rows in each pass through a network. Call it to switch batches on."""
    rows, forward = [], Network.forward

    def counted(network, inputs, **options):
        rows.append(len(inputs["mask"]))
        return forward(network, inputs, **options)

    def switch_on():
        monkeypatch.setattr(running, "takes_batches", lambda: True)
        monkeypatch.setattr(running, "_MAX_BATCH", 3)
        monkeypatch.setattr(Network, "forward", counted)
        return rows

    monkeypatch.setattr(running, "has_fast_bfloat16", lambda: False)
    return switch_on


def predictions(targets):
    found = predict(shipped_weights("latest")[0], targets)
    beads = [each.frames.beads[:, 1] for each in found]
    distances = [np.linalg.norm(each[:, None] - each, axis=-1) / 10 for each in beads]
    bins = [each.geometry.cc for each in found]
    contacts = predict_contacts([SHIPPED_CONTACT_WEIGHTS[0]], targets)
    return list(zip(distances, bins, contacts, strict=True))


def test_a_batch_gives_each_target_its_own_result_whatever_the_others(passes):
    targets = [target_inputs((each,), predict_pairs((each,))) for each in SEQUENCES]
    unbatched = predictions(targets)
    rows = passes()
    together = predictions(targets)
    assert rows == [3] * 6
    for expected, batched, inputs in zip(unbatched, together, targets, strict=True):
        for each, value, alone in zip(expected, batched, *predictions([inputs]), strict=True):
            np.testing.assert_allclose(value, each, atol=0.01)
            np.testing.assert_allclose(value, alone, atol=1e-3)


def test_targets_with_other_inputs_get_a_pass_of_their_own(passes):
    chains = (SEQUENCES[0],)
    plain, told = (target_inputs(chains, predict_pairs(chains), touching=t) for t in ([], [(2, 9)]))
    rows = passes()
    first, second, third = (
        each.frames for each in predict(shipped_weights("latest")[0], [plain, told, plain])
    )
    assert len(rows) == 2 * 2
    np.testing.assert_allclose(first.error, third.error, atol=0.01)
    assert np.abs(first.error - second.error).max() > 0.1


def test_a_target_that_breaks_its_batch_fails_alone(passes):
    @in_batches
    def compute(tasks):
        if any(task.planned.key == "bad" for task in tasks):
            raise RuntimeError("bad")
        return [task.planned.key for task in tasks]

    passes()
    task, stored = Mock(), {}
    task.plan.results.store.write = lambda stage, key, arrays: stored.update({key: arrays})
    tasks = []
    for key in ("c", "b", "bad", "a"):
        own = {"length": 20, "planned": SimpleNamespace(key=key), "following": list(tasks)}
        tasks.insert(0, SimpleNamespace(plan=task.plan, stage=task.stage, **own))
    assert compute(tasks[0]) == "a" and not stored
    with pytest.raises(RuntimeError):
        compute(tasks[1])
    assert compute(tasks[2]) == "b" and stored == {"c": "c"}


def test_a_job_batches_its_targets_and_stores_each(passes, tmp_path):
    targets = tmp_path / "targets.fasta"
    targets.write_text("".join(f">t{k}\n{text}\n" for k, text in enumerate(SEQUENCES)))
    inputs = read_inputs(check_settings({"targets": targets, "output": tmp_path / "out"}, {}))
    planner, rows = Planner(inputs, Request(until="e2e")), passes()
    results = planner.plan.results
    planner.add_all()
    planner.commit(run := results.new_run())
    run_jobs(run)
    assert set(rows) == {3}
    batched = len(rows)
    for target in inputs.targets:
        for key in planner.molecule(target).keys["e2e"]:
            assert results.store.read("e2e", key)["0.beads"].shape == (target.length, 3, 3)
    # Three targets share one shape of batch, and the fourth has another.
    predict(shipped_weights("latest")[0], [target_inputs(("GGAC",), predict_pairs(("GGAC",)))])
    assert batched == 2 * len(shipped_weights("latest")) * (len(rows) - batched)
