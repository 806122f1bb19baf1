"""The whole network (Fig. 1A): one trunk under end-to-end, geometry or contact heads."""

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from drfold_lib.features.inputs import PAIRWISE
from drfold_lib.networks.embedding import Embedding, EvidenceEmbedding, Recycling, ShortcutEmbedding
from drfold_lib.networks.heads import BinnedHead, ContactHead, Layout, LayoutHead
from drfold_lib.networks.layers import in_bands, normalise, run_block
from drfold_lib.networks.placement import place
from drfold_lib.networks.presets import Preset
from drfold_lib.networks.pyramid import Pyramid
from drfold_lib.networks.resnet import ResNet
from drfold_lib.networks.rigid import Rigid
from drfold_lib.networks.structure_module import StructureModule
from drfold_lib.networks.template_embedding import TemplateEmbedding
from drfold_lib.networks.transformer import TransformerBlock
from drfold_lib.structure.frames import N
from drfold_lib.structure.geometry import BIN_COUNTS

#: The N-N bins of the end-to-end loss (eq. 3), in Å. A geometry head's own N-N term replaces it.
E2E_EDGES = np.linspace(2, 40, 37)
#: Inputs are padded to a multiple of this, so that a pyramid of up to three levels halves evenly.
SIDE_MULTIPLE = 4
_TWO_AXES = (*PAIRWISE, "contact", "judged")


@dataclass(frozen=True, eq=False)
class Output:
    single: Float[Tensor, "batch res channel"]
    #: Normalised, for `Network.binned` to read.
    pair: Float[Tensor, "batch res res pair_channel"]
    layout: Layout
    #: Frames after each iteration of the structure module, or the layout's own if there is none.
    #: Empty if none were asked for.
    trajectory: list[Rigid]

    def row(self, index: int) -> "Output":
        """One sample, as a batch of one."""
        row = slice(index, index + 1)
        layout = Layout(*(values[row] for values in vars(self.layout).values()))
        trajectory = [Rigid(each.rotation[row], each.translation[row]) for each in self.trajectory]
        return Output(self.single[row], self.pair[row], layout, trajectory)


class Network(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.preset = preset
        single, pair = preset.single_channels, preset.pair_channels
        embedded = preset.levels[0].channels if preset.levels else pair
        self.embedding = Embedding(single, embedded)
        self.shortcuts = ShortcutEmbedding(embedded) if preset.shortcuts else None
        self.templates = TemplateEmbedding(embedded, pair) if preset.templates else None
        self.recycling = Recycling(single, pair, embedded) if preset.recycles else None
        self.pyramid = Pyramid(preset.levels) if preset.levels else None
        self.blocks = nn.ModuleList(
            TransformerBlock(single, pair) for _ in range(preset.transformer_blocks)
        )
        self.layout = LayoutHead(pair)
        self.binned = BinnedHead(
            pair, BIN_COUNTS if preset.geometry else {"e2e": len(E2E_EDGES) + 1}
        )
        self.structure = (
            StructureModule(preset) if preset.end_to_end and preset.structure_iterations else None
        )
        self.resnet = ResNet(pair, preset.residual_blocks) if preset.residual_blocks else None
        self.evidence = EvidenceEmbedding(embedded) if preset.evidence or preset.contacts else None
        self.contacts = ContactHead(pair) if preset.contacts else None

    def forward(
        self,
        inputs: dict[str, Tensor],
        recycles: int | None = None,
        with_frames: bool = True,
        recompute: bool = False,
    ) -> Output:
        """Gradients flow through the last cycle alone. `recompute` is gradient checkpointing."""
        previous = None
        for _ in range(self.preset.recycles if recycles is None else recycles):
            with torch.no_grad():
                previous = self._cycle(inputs, previous, with_frames=True, recompute=False)
            # Weights cast while gradients were off would otherwise be reused without any.
            torch.clear_autocast_cache()
        return self._cycle(inputs, previous, with_frames, recompute)

    def _cycle(
        self, inputs: dict[str, Tensor], previous: Output | None, with_frames: bool, recompute: bool
    ) -> Output:
        mask = inputs["mask"]
        single, pair, templates = self.embed(inputs)
        if previous is not None and self.recycling is not None:
            nitrogens = (
                previous.trajectory[-1].beads[:, :, N].float() if previous.trajectory else None
            )
            single_update, pair_update = self.recycling(previous.single, previous.pair, nitrogens)
            single, pair = single + single_update, pair + pair_update
        for trunk in (self.pyramid, self.resnet):
            if trunk is not None:
                pair_mask = (mask[:, :, None] * mask[:, None])[..., None].to(pair.dtype)
                pair = trunk(pair, pair_mask, recompute)
        for block in self.blocks:
            single, pair = run_block(block, recompute, single, pair, mask)
        pair, layout = self.read(pair, templates, mask)
        trajectory = []
        if with_frames and self.preset.end_to_end:
            with torch.autocast(mask.device.type, enabled=False):
                laid_out = self.preset.start_from_pairs or self.structure is None
                trajectory = [place(layout, mask) if laid_out else Rigid.identity(mask)]
                if self.structure is not None:
                    trajectory = self.structure(single.float(), pair.float(), mask, *trajectory)
        return Output(single, pair, layout, trajectory)

    def embed(self, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor | None]:
        """The single and the pair representation, and the templates' features if there are any."""
        single, pair = self.embedding(inputs)
        if self.evidence is not None:
            pair = pair + self.evidence(inputs)
        if self.shortcuts is not None and "shortcut" in inputs:
            pair = pair + self.shortcuts(inputs["shortcut"]).to(pair.dtype)
        if self.templates is None or "template_channels" not in inputs:
            return single, pair, None
        templates = self.templates(inputs)
        return single, pair + self.templates.to_input(templates), templates

    def read(self, pair: Tensor, templates: Tensor | None, mask: Tensor) -> tuple[Tensor, Layout]:
        """The trunk's output as the heads take it, and its layout."""
        if self.templates is not None and templates is not None:
            pair = pair + self.templates.to_output(templates)
        pair = in_bands(lambda rows: normalise(pair[:, rows]), pair, overwrite=True)
        return pair, self.layout(pair, mask)


def stack_padded(
    samples: list[dict[str, np.ndarray]], shifts: list[int], least_side: int = 0
) -> dict[str, Tensor]:
    """Batch samples, each starting `shift` places in. Each shift tiles the pyramid another way.

    An array that the first sample has and another lacks is zero there.
    """
    lengths = [len(sample["mask"]) for sample in samples]
    side = max(least_side, *map(sum, zip(lengths, shifts, strict=True)))
    side += -side % SIDE_MULTIPLE
    batch = {}
    for name, first in samples[0].items():
        axes = 2 if name in _TWO_AXES else 1
        padded = np.zeros((len(samples), *[side] * axes, *first.shape[axes:]), dtype=first.dtype)
        for row, sample, length, shift in zip(padded, samples, lengths, shifts, strict=True):
            row[(slice(shift, shift + length),) * axes] = sample.get(name, 0)
        batch[name] = torch.from_numpy(padded)
    return batch
