"""One training run, from a packed data set to a weights file. It resumes from its own folder."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as lightning
import torch
from pytorch_lightning.callbacks import EMAWeightAveraging, ModelCheckpoint, TQDMProgressBar
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.utils.data import DataLoader

from drfold_lib import __version__
from drfold_lib.errors import InputError
from drfold_lib.files import atomic_path
from drfold_lib.metrics.tm import tm_score
from drfold_lib.networks.network import Network, Output
from drfold_lib.networks.placement import place
from drfold_lib.networks.presets import PRESETS, Preset
from drfold_lib.networks.running import has_fast_bfloat16
from drfold_lib.networks.weights import load_weights, save_weights
from drfold_lib.training.acceleration import Replayed, compile_parts, compiled
from drfold_lib.training.batches import Batch, Batches
from drfold_lib.training.dataset import Dataset, checksum
from drfold_lib.training.losses import losses
from drfold_lib.training.optimiser import Muon
from drfold_lib.training.options import Options

WEIGHTS_FILE, CURVES_FILE, ENTRIES_FILE = "weights.safetensors", "curves.jsonl", "entries.txt"
_CHECKPOINT, _RECORD = "checkpoint", "run.json"
#: Options that do not change what is learnt, and so may differ when a run resumes.
_INCIDENTAL = ("init", "workers", "check_every", "checkpointing", "precision", "compile")
_MAX_WARM_UP = 200
_MAX_AVERAGED_STEPS, _AVERAGE_EVERY = 500, 10
#: Batches that each worker keeps ready, since those of short samples take longer to make.
_READY = 4
#: Parts the draws for a step from those for its batch. NumPy ignores zeros at the end of a seed.
_STEP_STREAM = 1


class _Steps(torch.utils.data.Dataset[Batch]):
    def __init__(self, batches: Batches, rank: int) -> None:
        self.batches, self.rank = batches, rank

    def __getitem__(self, step: int) -> Batch:
        return self.batches.training(step, self.rank)


def step_plan(options: Options, preset: Preset, step: int) -> tuple[int, bool]:
    """A step's recycles, and whether it trains the structure module."""
    rng = np.random.default_rng([options.seed, step, 0, _STEP_STREAM])
    return int(rng.integers(preset.recycles + 1)), rng.random() < options.frames_rate


def _mean_tm(output: Output, batch: Batch) -> float:
    """Of the end-to-end models. The losses can stay level while this still rises."""
    with torch.autocast(batch["mask"].device.type, enabled=False):
        frames = output.trajectory[-1] if output.trajectory else place(output.layout, batch["mask"])
    arrays = (x.cpu().numpy() for x in (frames.translation, batch["translation"], batch["placed"]))
    scores = [
        tm_score(model[placed > 0], native[placed > 0], max(int(placed.sum()), 1))
        for model, native, placed in zip(*arrays, strict=True)
    ]
    return float(np.mean(scores))


class _Task(lightning.LightningModule):
    """An epoch is the steps between two checks."""

    def __init__(
        self, network: Network, batches: Batches, out: Path, provenance: dict[str, Any]
    ) -> None:
        super().__init__()
        self.network, self.batches, self.out, self.provenance = network, batches, out, provenance
        self.options, self.losses = batches.options, losses
        self.replayed: Callable[[Batch], Tensor] | None = None

    def train_dataloader(self) -> DataLoader[Batch]:
        steps = range(
            self.global_step, min(self.global_step + self.options.check_every, self.options.steps)
        )
        source = _Steps(self.batches, self.global_rank)
        workers = self.options.workers
        return DataLoader(
            source,
            batch_size=None,
            sampler=steps,
            num_workers=workers,
            prefetch_factor=_READY if workers else None,
            pin_memory=self.device.type == "cuda",
        )

    def on_train_start(self) -> None:
        options, (optimiser,) = self.options, self.trainer.optimizers
        if options.compile:
            compile_parts(self.network)
            self.losses = compiled(losses)
        # A graph holds one way through the network, and cannot hold the placing of frames.
        varies = self.network.preset.recycles or self.network.structure
        if self.device.type == "cuda" and not (
            varies or options.checkpointing or options.devices > 1
        ):
            self.replayed = Replayed(self._gradients)
            optimiser.step_matrices = Replayed(optimiser.step_matrices)  # type: ignore[attr-defined]
        self.started = time.monotonic()

    def training_step(self, batch: Batch) -> Tensor:
        loss = self.replayed(batch) if self.replayed else self._loss(batch)
        self.log(
            "train_loss",
            loss,
            on_step=False,
            on_epoch=True,
            batch_size=1,
            sync_dist=True,
            prog_bar=True,
        )
        return loss

    def _loss(self, batch: Batch) -> Tensor:
        recycles, with_frames = step_plan(self.options, self.network.preset, self.global_step)
        output = self.network(batch, recycles, with_frames, self.options.checkpointing)
        return self.losses(self.network, output, batch)["loss"]

    def _gradients(self, batch: Batch) -> Tensor:
        """The whole of a replayed step, which leaves Lightning nothing to do before the update."""
        self.network.zero_grad(set_to_none=False)
        loss = self._loss(batch)
        with torch.autocast(self.device.type, enabled=False):
            loss.backward()
        return loss.detach()

    def backward(self, loss: Tensor, *args: Any, **kwargs: Any) -> None:
        if not self.replayed:
            loss.backward()

    def optimizer_zero_grad(self, epoch: int, batch_idx: int, optimizer: Any) -> None:
        if not self.replayed:
            optimizer.zero_grad()

    def on_validation_model_zero_grad(self) -> None:
        """Lightning would free the gradients here, and the graphs would go on writing to them."""

    def validation_step(self, batch: Batch) -> None:
        with torch.compiler.set_stance("force_eager") if self.options.compile else nullcontext():
            output = self.network(batch, with_frames=self.options.frames_rate > 0)
        terms = {f"val_{name}": x for name, x in losses(self.network, output, batch).items()}
        self.log("val_tm", _mean_tm(output, batch), batch_size=len(batch["mask"]), sync_dist=True)
        self.log_dict(terms, batch_size=len(batch["mask"]), sync_dist=True)

    def on_train_epoch_end(self) -> None:
        if self.trainer.is_global_zero:
            row = {
                name: round(float(value), 4)
                for name, value in self.trainer.callback_metrics.items()
            }
            now = time.monotonic()
            row["seconds"], self.started = round(now - self.started, 1), now
            with (self.out / CURVES_FILE).open("a") as file:
                print(json.dumps({"step": self.global_step} | row), file=file)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """The checkpoint's state is the running average by now, which is what predicts best."""
        if self.trainer.is_global_zero:
            averaged = Network(self.network.preset)
            state = checkpoint["state_dict"]
            averaged.load_state_dict({name.removeprefix("network."): state[name] for name in state})
            save_weights(
                averaged,
                self.out / WEIGHTS_FILE,
                self.provenance | {"trained_steps": self.global_step},
            )

    def configure_optimizers(self) -> OptimizerLRScheduler:
        options = self.options
        dtype = torch.bfloat16 if self.trainer.precision == "bf16-mixed" else torch.float32
        optimiser = Muon(self.network, options.learning_rate, options.weight_decay, dtype)
        warm_up, cool_down = (
            min(_MAX_WARM_UP, options.steps / 10),
            max(options.decay * options.steps, 1),
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser,
            lambda step: min((step + 1) / warm_up, 1.0, (options.steps - step) / cool_down),
        )
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def train(
    data: Sequence[Path],
    out: Path,
    options: Options,
    validation: Path | None = None,
    cores: int = 1,
) -> Path:
    """Train on the packed `data`, or go on with the run in `out`, and return its weights file."""
    lightning.seed_everything(options.seed, verbose=False)
    torch.set_num_threads(cores)
    torch.set_flush_denormal(True)
    dataset = _load(data, options)
    provenance: dict[str, Any] = {"data_sha256": [*map(checksum, data)], "version": __version__}
    provenance["options"] = {k: v for k, v in asdict(options).items() if k not in _INCIDENTAL}
    preset = PRESETS[options.preset].with_heads(options.kind)
    network = Network(preset if options.frames_rate else replace(preset, structure_iterations=0))
    if options.init is not None:
        earlier, provenance["started_from"] = load_weights(options.init)
        try:
            network.load_state_dict(earlier.state_dict(), strict=False)
        except RuntimeError as error:
            raise InputError(
                f"{options.init}: has other sizes than --preset {options.preset}"
            ) from error
    _claim(out, provenance, dataset.entries)
    checks = (
        list(Batches(_load([validation], options), options).validation()) if validation else None
    )
    span = min(_MAX_AVERAGED_STEPS, options.steps / 20)
    wants_bf16 = has_fast_bfloat16() if options.precision == "auto" else "bf16" in options.precision
    trainer = lightning.Trainer(
        accelerator="cuda" if torch.cuda.is_available() else "cpu",
        devices=options.devices,
        strategy="ddp_find_unused_parameters_true" if options.devices > 1 else "auto",
        precision="bf16-mixed" if wants_bf16 else "32-true",
        # With max_steps, Lightning would resume with an epoch of one step.
        max_epochs=-(-options.steps // options.check_every),
        reload_dataloaders_every_n_epochs=1,
        limit_val_batches=None if checks else 0,
        num_sanity_val_steps=0,
        use_distributed_sampler=False,
        logger=False,
        enable_model_summary=False,
        default_root_dir=out,
        callbacks=[
            EMAWeightAveraging(
                decay=max(1 - _AVERAGE_EVERY / span, 0), update_every_n_steps=_AVERAGE_EVERY
            ),
            ModelCheckpoint(
                out, _CHECKPOINT, enable_version_counter=False, save_on_train_epoch_end=True
            ),
            TQDMProgressBar(refresh_rate=10),
        ],
    )
    checkpoint = out / f"{_CHECKPOINT}.ckpt"
    trainer.fit(
        _Task(network, Batches(dataset, options), out, provenance),
        val_dataloaders=checks and DataLoader(checks, batch_size=None),  # type: ignore[arg-type]
        ckpt_path=checkpoint if checkpoint.exists() else None,
        weights_only=True,
    )
    return out / WEIGHTS_FILE


def _load(paths: Sequence[Path], options: Options) -> Dataset:
    dataset, path = sum(map(Dataset.load, paths), Dataset([], [])), paths[0]
    if not dataset.entries:
        raise InputError(f"{path}: has base pairs alone; add a folder of 3D structures")
    if options.kind == "contacts" and not dataset.has_contacts:
        raise InputError(
            f"{path}: has no contacts; pack structures that have their bases, with --kind contacts"
        )
    return dataset


def _claim(out: Path, provenance: dict[str, Any], entries: list[str]) -> None:
    """Record the run, or check that the one already in `out` is the same."""
    record = out / _RECORD
    if record.exists():
        if json.loads(record.read_text()) != provenance:
            raise InputError(
                f"{out}: holds a run with other data or options (see {_RECORD}); repeat those to "
                "resume it, or choose another folder and pass its weights to --init"
            )
    elif (out / WEIGHTS_FILE).exists():
        raise InputError(f"{out}: already holds {WEIGHTS_FILE}; choose another folder")
    for path, text in (
        (record, json.dumps(provenance, indent=2)),
        (out / ENTRIES_FILE, "\n".join(entries)),
    ):
        with atomic_path(path) as scratch:
            scratch.write_text(text + "\n")
