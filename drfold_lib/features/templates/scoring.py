"""What an alignment earns and pays, and a target in those terms."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.features.pair_channels import CHANNELS, PairChannels
from drfold_lib.features.templates import contexts
from drfold_lib.structure.nucleotides import CAN_PAIR, LETTERS, UNKNOWN, chain_index, encode

_PROBABILITIES = [CHANNELS.index("turner"), CHANNELS.index("andronescu")]
_PURINE = np.array([letter in "AG" for letter in LETTERS])
_WOBBLE = np.array([[a + b in ("GU", "UG") for b in LETTERS] for a in LETTERS])


class Scoring(NamedTuple):
    """Natural logarithms of odds, tuned for the TM-score of copied coordinates."""

    #: Any two residues; then the same letter, and the same ring count, in a loop and in a pair.
    aligned: float = -1.05
    loop_letter: float = 1.4
    loop_ring: float = 0.75
    pair_letter: float = 0.8
    pair_ring: float = 0.6
    #: Times the chance that the target's residue has the template's context, or the opposite one.
    same_side: float = 1.4
    other_side: float = -0.6
    both_unpaired: float = 0.1
    both_hairpin: float = 0.1
    in_knot: float = 0.65
    #: Both ends of a template's pair, by what the target's two residues can do.
    mispair: float = 0.0
    wobble: float = 0.1
    watson_crick: float = 0.95
    stacked: float = 0.2
    predicted: float = 0.6
    #: Each edge of a gap, by the template's context there, and each residue skipped.
    loop_edge: float = -2.5
    pair_edge: float = -3.5
    skip_target: float = -0.25
    skip_template: float = -0.15
    #: An alignment that starts or stops inside the target, and inside the template.
    inside_target: float = -1.4
    inside_template: float = -0.9


SCORING = Scoring()


@dataclass(frozen=True, eq=False)
class Query:
    """A target, ready to be aligned."""

    letters: Int[np.ndarray, " res"]
    chain: Int[np.ndarray, " res"]
    #: The one most likely structure: each residue's partner, or -1.
    partners: Int[np.ndarray, " res"]
    #: Symmetric pair probabilities.
    pairing: Float[np.ndarray, "res res"]
    #: Log odds of each residue against a template's residue of each context and letter.
    profile: Float[np.ndarray, "context letter res"]
    #: Odds that two residues stand for the two ends of a template's pair.
    pair_odds: Float[np.ndarray, "res res"]
    scoring: Scoring

    @classmethod
    def prepare(
        cls,
        chains: tuple[str, ...],
        predicted: PairChannels,
        known: Int[np.ndarray, " res"] | None = None,
        scoring: Scoring = SCORING,
    ) -> Self:
        """`known` holds partners (or -1) that override the prediction."""
        letters = encode("".join(chains))
        predicted = predicted.overridden(known)
        pairing = np.zeros((len(letters), len(letters)))
        i, j = predicted.pairs.T
        pairing[i, j] = pairing[j, i] = predicted.values[:, _PROBABILITIES].mean(-1)
        partners = predicted.partners(len(letters))
        profile = _letter_scores(letters, scoring) + _context_scores(pairing, partners, scoring)
        pair_odds = _pair_odds(letters, pairing, scoring)
        return cls(letters, chain_index(chains), partners, pairing, profile, pair_odds, scoring)

    def __len__(self) -> int:
        return len(self.letters)

    def select(self, part: slice) -> Self:
        """A stretch of the target as a target of its own."""
        partners = self.partners[part]
        inside = (part.start <= partners) & (partners < part.stop)
        return type(self)(
            self.letters[part],
            self.chain[part] - self.chain[part.start],
            np.where(inside, partners - part.start, -1),
            self.pairing[part, part].copy(),
            self.profile[..., part].copy(),
            self.pair_odds[part, part].copy(),
            self.scoring,
        )


def _letter_scores(
    letters: Int[np.ndarray, " res"], scoring: Scoring
) -> Float[np.ndarray, "context letter res"]:
    same = np.arange(len(LETTERS))[:, None] == letters
    ring = _PURINE[:, None] == _PURINE[letters]
    agreement = np.stack([same, ring], axis=-1).astype(float)
    agreement[UNKNOWN] = agreement[:, letters == UNKNOWN] = 0.25, 0.5
    loop = agreement @ (scoring.loop_letter, scoring.loop_ring)
    pair = agreement @ (scoring.pair_letter, scoring.pair_ring)
    paired = np.isin(contexts.CONTEXTS, (contexts.OPENING, contexts.CLOSING, contexts.KNOT))
    return scoring.aligned + np.where(paired[:, None, None], pair, loop)


def _context_scores(
    pairing: Float[np.ndarray, "res res"], partners: Int[np.ndarray, " res"], scoring: Scoring
) -> Float[np.ndarray, "context 1 res"]:
    opening = np.triu(pairing).sum(1)
    closing = pairing.sum(1) - opening
    unpaired = np.maximum(1 - opening - closing, 0)
    hairpin = unpaired * (contexts.pair_contexts(partners) == contexts.HAIRPIN)
    scores = np.zeros((len(contexts.CONTEXTS), len(partners)))
    scores[contexts.OPENING] = scoring.same_side * opening + scoring.other_side * closing
    scores[contexts.CLOSING] = scoring.same_side * closing + scoring.other_side * opening
    scores[[contexts.LOOP, contexts.HAIRPIN, contexts.UNRESOLVED]] = (
        scoring.both_unpaired * unpaired
    )
    scores[contexts.HAIRPIN] += scoring.both_hairpin * hairpin
    scores[contexts.KNOT] = scoring.in_knot
    return scores[:, None]


def _pair_odds(
    letters: Int[np.ndarray, " res"], pairing: Float[np.ndarray, "res res"], scoring: Scoring
) -> Float[np.ndarray, "res res"]:
    """Any complementary stretch counts, so a template can overrule ViennaRNA or add a knot."""
    by_letter = np.where(_WOBBLE, scoring.wobble, scoring.watson_crick)
    by_letter[~CAN_PAIR] = scoring.mispair
    by_letter[UNKNOWN] = by_letter[:, UNKNOWN] = 0
    scores = by_letter[letters][:, letters]
    can_pair = CAN_PAIR[letters][:, letters]
    stack = scoring.stacked / 2 * (can_pair[:-1, 1:] & can_pair[1:, :-1])
    scores[:-1, 1:] += stack
    scores[1:, :-1] += stack
    scores += scoring.predicted * np.sqrt(pairing)
    return np.exp(scores, out=scores)
