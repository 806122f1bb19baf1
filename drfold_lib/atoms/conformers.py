"""Which conformer each suite has, and which bases pair, judged from whatever atoms are known."""

import numpy as np
from jaxtyping import Bool, Float, Int
from numba import njit
from scipy.spatial import KDTree

from drfold_lib.atoms import skeleton as sk
from drfold_lib.atoms.fitting import FAST, fit_known, misfits, superpose
from drfold_lib.atoms.library import PAIR_TYPES, load_library
from drfold_lib.structure.frames import C4, N
from drfold_lib.structure.pairs import greedy_partners

Skeleton = Float[np.ndarray, "res point 3"]
Links = Bool[np.ndarray, " res-1"]
Partners = Int[np.ndarray, " res"]

_BEADS = sk.points("P", "C4'", "N")
#: A suite's torsions do not place the phosphates on either side of it, so those count for less.
_WEIGHTS = np.ones(len(sk.SUITE_POINTS))
_WEIGHTS[sk.points("P", "P++")] = 0.4
_WEIGHTS[sk.points("OP1", "OP2", "O5'")] = 0.0
#: Degrees of freedom of the Student distribution of errors.
_TAILS = 8.0
#: The best of several hundred conformers absorbs some of the error; this restores its variance.
_OVERFIT = 2.0
#: The atoms of a complete suite err together, so they count as no more coordinates than this.
_MAX_FREEDOM = 20.0
_PAIR_WEIGHTS = np.isin(np.arange(sk.SIZE), sk.points("C4'", "C1'", "N", "CA", "CB")).astype(float)
#: In Å: the furthest apart that the glycosidic nitrogens of a pair are looked for.
_PAIR_SEARCH = 12.0
#: In Å: a pair is drawn together if its sugars are this near. Once it is formed they are at 15.
_PAIR_REACH = 21.0
#: A step is helical if its RMSD from the mean step is under this, in Å, plus this much noise.
_STEP_RMSD, _STEP_NOISE = 0.6, 1.3


def with_guessed_beads(known: Skeleton, links: Links) -> Skeleton:
    """Give each residue with under three atoms the beads of an A-form strand fitted about it."""
    lacking = np.flatnonzero(np.isfinite(known[..., 0]).sum(1) < 3)
    step = load_library().conformers[0, :-1].reshape(2, sk.SIZE, 3)
    strand, advance = [step[0]], fit_known(step[0], step[1])
    for _ in range(4):
        strand.append(advance.apply(strand[-1]))
    before, after = [known], [known]
    for _ in range(2):
        before.append(sk.following(before[-1][::-1], links[::-1], np.nan)[::-1])
        after.append(sk.following(after[-1], links, np.nan))
    # Three residues fix the fit: a residue and its neighbours, or at an end the next two.
    before[2][np.r_[links, False]], after[2][np.r_[False, links]] = np.nan, np.nan
    window = np.concatenate([*before[:0:-1], *after], axis=1)[lacking]
    fitted = superpose(np.concatenate(strand), window)[:, 2 * sk.SIZE :]
    guess = np.full_like(known, np.nan)
    guess[lacking[:, None], _BEADS] = fitted[:, _BEADS]
    return np.where(np.isnan(known), guess, known)


class SuiteFits:
    """How well every conformer fits every suite."""

    def __init__(self, known: Skeleton, links: Links) -> None:
        self.links = links
        suites = sk.suites(known, links)
        self.squares = misfits(load_library().conformers, suites, _WEIGHTS)
        self.freedom = np.maximum(3 * np.isfinite(suites[..., 0]) @ _WEIGHTS - 6, 1.0)
        #: The local error of one coordinate of the known atoms, in Å.
        self.noise = float(np.sqrt(_OVERFIT * np.median(self.squares.min(1) / self.freedom)))

    def likeliest(
        self, letters: Int[np.ndarray, " res"], partners: Partners, noise: float
    ) -> Int[np.ndarray, " res"]:
        """The best path through a hidden Markov model whose states are the conformers."""
        library, freedom = load_library(), self.freedom[:, None]
        variance = library.variances + noise**2
        costs = (freedom + _TAILS) * np.log1p(self.squares / (_TAILS * variance))
        costs = (costs + freedom * np.log(variance)) / 2
        costs *= np.minimum(1.0, _MAX_FREEDOM / freedom)
        context = library.pairing_costs[sk.pairing_states(partners, self.links)][:-1]
        context += library.letter_costs[letters[:-1], letters[1:]]
        costs[:-1] += context * self.links[:, None]
        starts = np.r_[True, ~self.links]
        costs[starts] += library.start_costs
        return _viterbi(costs, library.transition_costs, starts)


@njit(cache=True, fastmath=FAST)
def _viterbi(
    costs: Float[np.ndarray, "res state"],
    transitions: Float[np.ndarray, "state state"],
    starts: Bool[np.ndarray, " res"],
) -> Int[np.ndarray, " res"]:
    length, states = costs.shape
    totals, path = costs.copy(), np.zeros(length, np.int64)
    for residue in range(1, length):
        if not starts[residue]:
            best = np.full(states, 1e30)
            for before in range(states):
                reached = totals[residue - 1, before]
                for state in range(states):
                    best[state] = min(best[state], reached + transitions[before, state])
            totals[residue] += best
    for residue in range(length - 1, -1, -1):
        if residue + 1 < length and not starts[residue + 1]:
            totals[residue] += transitions[:, path[residue + 1]]
        path[residue] = totals[residue].argmin()
    return path


def feasible_partners(
    partners: Partners, known: Skeleton, letters: Int[np.ndarray, " res"], links: Links
) -> Partners:
    """The canonical pairs among these whose residues are near enough to be drawn together."""
    centres, own = _bead(known, C4), np.arange(len(partners))
    strand = np.r_[0, np.cumsum(~links)]
    kept = (partners >= 0) & (PAIR_TYPES[letters, letters[partners]] >= 0)
    kept &= (np.abs(partners - own) > 2) | (strand != strand[partners])
    kept &= np.linalg.norm(centres - centres[partners], axis=-1) < _PAIR_REACH
    return np.where(kept, partners, -1)


def helical_partners(
    known: Skeleton, letters: Int[np.ndarray, " res"], links: Links, noise: float
) -> Partners:
    """The pairs of every two stacked canonical pairs that the atoms resemble, best first."""
    i, j = KDTree(_bead(known, N)).query_pairs(_PAIR_SEARCH, output_type="ndarray").T
    steps = np.stack([i, i + 1, j - 1, j], axis=1)[(j - i > 2) & links[i] & links[j - 1]]
    outer, inner = PAIR_TYPES[letters[steps[:, [0, 1]]], letters[steps[:, [3, 2]]]].T
    deviations, weights = np.full(len(steps), np.inf), np.tile(_PAIR_WEIGHTS, 4)
    for kinds in np.ndindex(6, 6):
        rows = np.flatnonzero((outer == kinds[0]) & (inner == kinds[1]))
        observed = known[steps[rows]].reshape(len(rows), len(weights), 3)
        squares = misfits(load_library().steps[kinds].reshape(1, -1, 3), observed, weights)[:, 0]
        count = np.isfinite(observed[..., 0]) @ weights
        deviations[rows] = np.where(count < 4, np.inf, np.sqrt(squares / np.maximum(count, 1)))
    order = np.lexsort((steps[:, 3], steps[:, 0], deviations))
    best = steps[order[deviations[order] < _STEP_RMSD + _STEP_NOISE * noise]]
    return greedy_partners(len(known), best[:, [0, 1]].ravel(), best[:, [3, 2]].ravel())


def _bead(known: Skeleton, bead: int) -> Float[np.ndarray, "res 3"]:
    """One bead of each residue, or for want of it the residue's centre."""
    points = known[:, _BEADS[bead]]
    return np.where(np.isnan(points), np.nanmean(known, axis=1), points)
