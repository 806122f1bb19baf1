"""The sizes of the one architecture. A preset is data, and travels with its weights."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Level:
    """One resolution of the pair pyramid; each has half the side of the one before."""

    channels: int
    triangle_channels: int
    blocks_down: int
    blocks_up: int


@dataclass(frozen=True)
class Preset:
    """Widths and depths. The defaults are the paper's (Methods)."""

    single_channels: int = 64
    pair_channels: int = 64
    levels: tuple[Level, ...] = ()
    transformer_blocks: int = 48
    residual_blocks: int = 0
    recycles: int = 3
    structure_channels: int = 128
    #: With none, the end-to-end model is the pair track's own layout.
    structure_iterations: int = 5
    point_heads: int = 8
    #: Start the structure module from the pair track's own layout, not from one point.
    start_from_pairs: bool = False
    templates: bool = False
    #: Read the contacts that the user knows of.
    shortcuts: bool = False
    #: Read possible stems and alignments, as a contact network always does.
    evidence: bool = False
    #: Tell the pairs that an earlier pass guessed from those that are known.
    guesses: bool = False
    end_to_end: bool = True
    geometry: bool = True
    contacts: bool = False

    def with_heads(self, kind: str) -> "Preset":
        """The same trunk as an `e2e` or a `geometry` network, `both`, or one for `contacts`."""
        if kind == "contacts":
            bare = replace(self, templates=False, shortcuts=False)
            return replace(bare, end_to_end=False, geometry=False, contacts=True)
        return replace(self, end_to_end=kind != "geometry", geometry=kind != "e2e")


PRESETS = {
    "paper": Preset(),
    "compact": Preset(
        single_channels=48,
        levels=(Level(32, 16, 2, 2), Level(64, 32, 2, 3), Level(96, 48, 4, 0)),
        transformer_blocks=0,
        recycles=0,
        structure_channels=64,
        structure_iterations=3,
        point_heads=4,
        start_from_pairs=True,
        templates=True,
        shortcuts=True,
        evidence=True,
        guesses=True,
    ),
    # SPOT-RNA-2D's ResNet, from the middle of its grid of 1-20 blocks and 32-96 filters.
    "resnet": Preset(transformer_blocks=0, residual_blocks=10, recycles=0),
    # Every kind of block at its smallest, for tests and for trying out a set-up.
    "tiny": Preset(
        single_channels=16,
        pair_channels=32,
        levels=(Level(16, 8, 1, 1), Level(16, 8, 1, 0)),
        transformer_blocks=1,
        recycles=1,
        structure_channels=32,
        structure_iterations=2,
        point_heads=2,
        start_from_pairs=True,
        templates=True,
    ),
}
PRESETS["deep"] = replace(
    PRESETS["compact"],
    single_channels=64,
    levels=(Level(32, 16, 2, 2), Level(96, 48, 3, 3), Level(128, 64, 14, 0)),
)
