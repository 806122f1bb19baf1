"""A GPU's way of working, on the CPU."""

from types import SimpleNamespace

import numpy as np
import pytest

import drfold_lib.pipeline.job as job
from drfold_lib.features.inputs import target_inputs
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.networks import running
from drfold_lib.networks.contact_weights import SHIPPED_CONTACT_WEIGHTS
from drfold_lib.networks.contacts import predict_contacts
from drfold_lib.networks.inference import predict_frames, predict_geometry
from drfold_lib.networks.network import Network
from drfold_lib.networks.predictions import SHIPPED_WEIGHTS
from drfold_lib.pipeline.batching import in_company
from drfold_lib.pipeline.configuration import check_settings
from drfold_lib.pipeline.plan import Task
from drfold_lib.pipeline.planning import Request, plan_run, read_inputs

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
    beads = [each.beads[:, 1] for each in predict_frames(SHIPPED_WEIGHTS[0], targets)]
    distances = [np.linalg.norm(each[:, None] - each, axis=-1) / 10 for each in beads]
    bins = [each.cc for each in predict_geometry(SHIPPED_WEIGHTS[0], targets)]
    contacts = predict_contacts(SHIPPED_CONTACT_WEIGHTS[0], targets)
    return list(zip(distances, bins, contacts, strict=True))


def test_a_batch_gives_each_target_its_own_result_whatever_its_company(passes):
    targets = [target_inputs((each,), predict_pairs((each,))) for each in SEQUENCES]
    unbatched = predictions(targets)
    rows = passes()
    together = predictions(targets)
    assert rows == [3] * 10
    for expected, batched, inputs in zip(unbatched, together, targets, strict=True):
        for each, value, alone in zip(expected, batched, *predictions([inputs]), strict=True):
            np.testing.assert_allclose(value, each, atol=0.01)
            np.testing.assert_allclose(value, alone, atol=1e-3)


def test_targets_with_other_inputs_get_a_pass_of_their_own(passes):
    chains = (SEQUENCES[0],)
    plain, told = (target_inputs(chains, predict_pairs(chains), touching=t) for t in ([], [(2, 9)]))
    rows = passes()
    first, second, third = predict_frames(SHIPPED_WEIGHTS[0], [plain, told, plain])
    assert len(rows) == 2
    np.testing.assert_allclose(first.error, third.error, atol=0.01)
    assert np.abs(first.error - second.error).max() > 0.1


def test_a_target_that_breaks_its_batch_fails_alone(passes):
    def predict(steps):
        if any(step.task.key == "bad" for step in steps):
            raise RuntimeError("bad")
        return [step.task.key for step in steps]

    passes()
    molecule, steps = SimpleNamespace(length=20), []
    for key in ("c", "b", "bad", "a"):
        step = SimpleNamespace(molecule=molecule, task=Task("e2e", key), is_due=lambda: True)
        step.following = list(steps)
        steps.insert(0, step)
    assert in_company(steps[0], predict) == "a"
    with pytest.raises(RuntimeError):
        in_company(steps[1], predict)
    assert [in_company(steps[2], predict), in_company(steps[3], None)] == ["b", "c"]


def test_a_job_batches_its_targets_and_stores_each(passes, tmp_path):
    targets = tmp_path / "targets.fasta"
    targets.write_text("".join(f">t{k}\n{text}\n" for k, text in enumerate(SEQUENCES)))
    settings = check_settings({"targets": targets, "output": tmp_path / "out"}, {})
    run = tmp_path / "out" / "run"
    plan, rows = plan_run(read_inputs(settings), Request(until="e2e"), run), passes()
    for stage in ("secondary", "e2e"):
        for index in range(plan.jobs[stage]["0"].tasks):
            job._compute(run, stage, "0", index)
    assert len(rows) == 2 * len(SHIPPED_WEIGHTS)
    for molecule, task in job._work(run, "e2e", "0")[1]:
        (beads,) = (
            a for a in plan.results.store.read("e2e", task.key).values() if a.shape[-2:] == (3, 3)
        )
        assert beads.shape[-3] == molecule.length
