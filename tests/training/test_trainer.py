import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from drfold_lib.errors import InputError
from drfold_lib.features.inputs import target_inputs
from drfold_lib.networks.inference import predict
from drfold_lib.networks.weights import load_weights
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.geometry import DISTANCES
from drfold_lib.structure.nucleotides import decode
from drfold_lib.training.dataset import Dataset
from drfold_lib.training.options import Options
from drfold_lib.training.trainer import train

SMALL = {"preset": "tiny", "batch_pairs": 1, "precision": "32-true"}
FLAGS = ["--preset=tiny", "--batch-pairs=1", "--precision=32-true"]


def learn(pseudoknot, out, kind):
    weights = train([pseudoknot], out, Options(kind=kind, steps=300, learning_rate=0.01, **SMALL))
    data = Dataset.load(pseudoknot)
    (example,) = data.examples
    return (
        weights,
        target_inputs((decode(example.letters),), example.predicted),
        data.units[0].beads,
    )


def curves(out):
    return [json.loads(line) for line in (out / "curves.jsonl").read_text().splitlines()]


def test_an_end_to_end_network_learns_one_structure(pseudoknot, tmp_path):
    weights, inputs, beads = learn(pseudoknot, tmp_path, "e2e")
    model, native = predict(weights, [inputs])[0].frames.beads[:, 1], beads[:, 1]
    assert np.linalg.norm(Frames.fit(model, native).apply(model) - native, axis=1).mean() < 2


def test_a_geometry_network_learns_one_structure(pseudoknot, tmp_path):
    weights, inputs, beads = learn(pseudoknot, tmp_path, "geometry")
    geometry = predict(weights, [inputs])[0].geometry
    true = np.linalg.norm(np.subtract(*beads[geometry.pairs.T, 1]), axis=1)
    assert np.median(np.abs(DISTANCES["cc"].edges[geometry.cc.argmax(1)] - true)) < 1


def test_a_killed_run_resumes_to_the_same_weights(pseudoknot, tmp_path):
    options = Options(steps=60, check_every=10, **SMALL)
    command = [sys.executable, "-m", "drfold_lib.training", pseudoknot, "-o", tmp_path / "killed"]
    with subprocess.Popen([*command, *FLAGS, "--steps=60", "--check-every=10"]) as process:
        while not (tmp_path / "killed/checkpoint.ckpt").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert curves(tmp_path / "killed")[-1]["step"] < 60
    resumed, whole = (train([pseudoknot], tmp_path / name, options) for name in ("killed", "whole"))
    assert [row["step"] for row in curves(tmp_path / "killed")].count(10) == 1
    assert resumed.read_bytes() == whole.read_bytes()
    with pytest.raises(InputError, match="other data or options"):
        train([pseudoknot], tmp_path / "whole", Options(steps=60, seed=1, **SMALL))


def test_checkpointing_changes_nothing(pseudoknot, tmp_path):
    plain, saving = (
        load_weights(
            train([pseudoknot], tmp_path / str(on), Options(steps=6, checkpointing=on, **SMALL))
        )[0]
        for on in (False, True)
    )
    torch.testing.assert_close(plain.state_dict(), saving.state_dict(), atol=2e-3, rtol=0)


def test_the_command_packs_and_trains_on_two_processes_in_mixed_precision(dated, tmp_path):
    flags = ["--devices=2", "--precision=bf16-mixed", "--mutants=0", "--no-templates", "--crop=24"]
    flags += ["--steps=20", "--check-every=10", "--validation", dated]
    out = tmp_path / "run"
    command = [
        Path(sys.executable).with_name("drfold"),
        "train",
        dated,
        "-o",
        out,
        *FLAGS,
        *flags,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=900)
    assert "Starting with 2 processes" in done.stderr
    first, last = curves(out)
    assert last["val_loss"] < first["val_loss"]
    assert (out / "curves.png").stat().st_size > 0
    assert 0 < last["val_tm"] < 1
    assert "trna" in (out / "entries.txt").read_text().split()


def test_training_needs_no_structure_library():
    blocked = ["gemmi", "RNA", "pydantic", "Bio", "openmm", "typer", "snakemake", "pandas"]
    code = (
        f"import sys; sys.modules |= dict.fromkeys({blocked}); import drfold_lib.training.__main__"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
