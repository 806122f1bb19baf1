from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.transform import Rotation

import drfold_lib
from drfold_lib.errors import InputError
from drfold_lib.features.inputs import target_inputs
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.networks.heads import Layout
from drfold_lib.networks.inference import predict
from drfold_lib.networks.network import Network, stack_padded
from drfold_lib.networks.placement import place
from drfold_lib.networks.predictions import shipped_weights
from drfold_lib.networks.presets import PRESETS
from drfold_lib.networks.rigid import Rigid
from drfold_lib.networks.weights import load_weights, save_weights
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.geometry import BIN_COUNTS

TRNA = "GCGGAUUUAGCUCAGUUGGGAGAGCGCCAGACUGAAGAUCUGGAGGUCCUGUGUUCGAUCCACAGAAUUCGCACCA"
HAIRPIN = "GGCACUUCGGUGCC"


def inputs(sequence):
    return target_inputs((sequence,), predict_pairs((sequence,)))


def randomised(preset):
    """Residual branches start at zero, which would hide their faults."""
    torch.manual_seed(0)
    network = Network(preset)
    for parameter in network.parameters():
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=0.05)
    return network


def random_rigid(length, seed):
    rng = np.random.default_rng(seed)
    rotation = torch.tensor(Rotation.random(length, rng=rng).as_matrix(), dtype=torch.float32)
    return Rigid(
        rotation[None], torch.tensor(rng.normal(0, 10, (1, length, 3)), dtype=torch.float32)
    )


def test_the_paper_preset_has_the_papers_sizes_and_runs():
    network = Network(PRESETS["paper"])
    with torch.no_grad():
        output = network(stack_padded([inputs("GGAAACC")], [0]))
    assert (len(network.blocks), len(output.trajectory), network.preset.recycles) == (48, 5, 3)
    assert output.single.shape[-1] == output.pair.shape[-1] == 64


@pytest.mark.parametrize(
    "preset", [PRESETS["compact"], replace(PRESETS["paper"], transformer_blocks=2)]
)
def test_a_batch_mate_does_not_change_a_prediction(preset):
    network = randomised(preset)
    with torch.no_grad():
        alone = network(stack_padded([inputs(HAIRPIN)], [0]))
        padded = network(stack_padded([inputs(HAIRPIN), inputs(HAIRPIN * 2)], [0, 1]))
    torch.testing.assert_close(alone.pair[0, :14, :14], padded.pair[0, :14, :14], atol=2e-3, rtol=0)
    first, second = (output.trajectory[-1].beads[0, :14, 1] for output in (alone, padded))
    torch.testing.assert_close(
        torch.cdist(first, first), torch.cdist(second, second), atol=0.05, rtol=0
    )


def test_the_structure_module_is_equivariant():
    module = randomised(PRESETS["tiny"]).structure
    frames, turn = random_rigid(10, 0), random_rigid(1, 1)
    moved = Rigid(
        turn.rotation @ frames.rotation, turn.apply(frames.translation[:, :, None])[:, :, 0]
    )
    given = torch.randn(1, 10, 16), torch.randn(1, 10, 10, 32), torch.ones(1, 10)
    expected = turn.apply(module(*given, frames)[-1].beads)
    torch.testing.assert_close(module(*given, moved)[-1].beads, expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("seed", range(4))
def test_an_exact_layout_is_placed_exactly_and_not_mirrored(seed):
    true = random_rigid(20, seed)
    position = true.to_local(true.translation[:, None])
    ones = torch.ones(1, 20, 20)
    placed = place(Layout(position, ones, position.norm(dim=-1), ones), torch.ones(1, 20))
    found, expected = (frames.beads.reshape(-1, 3).numpy() for frames in (placed, true))
    np.testing.assert_allclose(Frames.fit(found, expected).apply(found), expected, atol=0.01)


def test_weights_round_trip_and_know_their_heads(tmp_path):
    network = randomised(PRESETS["tiny"].with_heads("geometry"))
    save_weights(network, tmp_path / "w.safetensors", {"seed": 3})
    loaded, provenance = load_weights(tmp_path / "w.safetensors")
    assert (loaded.preset, provenance) == (network.preset, {"seed": 3})
    torch.testing.assert_close(loaded.state_dict(), network.state_dict(), atol=1e-3, rtol=1e-3)
    assert predict(tmp_path / "w.safetensors", [inputs(HAIRPIN)])[0].frames is None


def test_a_pickle_is_not_taken_for_weights(tmp_path):
    torch.save({"a": torch.ones(1)}, tmp_path / "w.safetensors")
    with pytest.raises(InputError, match="not a weights file"):
        load_weights(tmp_path / "w.safetensors")


SHIPPED = [*shipped_weights("2020"), *shipped_weights("latest")]


def test_two_different_sets_ship_in_50_megabytes():
    assert len({path.read_bytes() for path in SHIPPED}) > len(SHIPPED) / 2 >= 2
    assert sum(path.stat().st_size for path in SHIPPED[0].parents[1].rglob("*")) < 50e6


def test_the_set_2020_has_learnt_no_later_entry(shared):
    units = pd.read_csv(shared / "structures" / "index.tsv", sep="\t", dtype=str)
    later = set(units.query("release_date >= '2021'")["pdb_id"])
    old, new = (
        set(path.with_name("entries.txt").read_text().split())
        for path in SHIPPED[:: len(SHIPPED) // 2]
    )
    assert old < new and new - old <= later and not old & later


@pytest.mark.parametrize("name", ["2020", "latest"])
def test_shipped_weights_fold_a_trna_into_an_l(name):
    """Yeast tRNA-Phe in the entry 1EVV: G19 pairs with C56, and two arms meet there."""
    best = drfold_lib.predict(TRNA, weights=name, models=1, contacts_weights=[]).best
    sugars = best.structure.atom("C4'")
    anticodon, acceptor = sugars[[34, 71]] - sugars[[18, 55]].mean(0)
    arms = np.linalg.norm([anticodon, acceptor], axis=1)
    assert np.linalg.norm(sugars[18] - sugars[55]) == pytest.approx(13.4, abs=2.5)
    assert arms == pytest.approx([54.7, 44.4], abs=4)
    assert np.degrees(np.arccos(anticodon @ acceptor / arms.prod())) == pytest.approx(79, abs=15)
    assert best.verdict == "fold"


@pytest.mark.parametrize("preset", ["compact", "tiny"])
def test_bands_of_rows_give_what_the_whole_map_gives(preset, monkeypatch):
    torch.manual_seed(0)
    network = Network(PRESETS[preset])
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.05)
    batch = stack_padded([inputs(HAIRPIN * 2), inputs(HAIRPIN)], [0, 1])
    whole = network(batch, with_frames=False)
    monkeypatch.setattr("drfold_lib.networks.layers._BAND_PAIRS", 70)
    with torch.no_grad():
        banded = network(batch, with_frames=False)
    torch.testing.assert_close(banded.pair, whole.pair, atol=1e-4, rtol=0)
    torch.testing.assert_close(banded.layout.error, whole.layout.error, atol=1e-3, rtol=0)


@pytest.mark.parametrize("weights", SHIPPED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_shipped_weights_know_a_hairpin(weights):
    geometry = predict(weights, [inputs(HAIRPIN)])[0].geometry
    assert geometry.pairs[geometry.pairing > 0.7].tolist() == [[k, 13 - k] for k in range(5)]
    for name, bins in BIN_COUNTS.items():
        assert getattr(geometry, name).shape == (91, bins)
        np.testing.assert_allclose(getattr(geometry, name).sum(1), 1, atol=0.01)
    nitrogens = predict(weights, [inputs(HAIRPIN)])[0].frames.beads[:, 2]
    np.testing.assert_allclose(
        np.linalg.norm(nitrogens[:4] - nitrogens[:9:-1], axis=1), 8.9, atol=1.5
    )


def test_a_long_rna_keeps_a_linear_number_of_pairs():
    geometry = predict(shipped_weights("latest")[0], [inputs(HAIRPIN * 12)])[0].geometry
    assert 32 * 168 <= len(geometry.pairs) <= 64 * 168
    assert (geometry.pairs[:, 1] - geometry.pairs[:, 0] == 1).sum() == 167
