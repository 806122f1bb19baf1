"""The sequence-independent TM-score: the search of TM-align (Zhang and Skolnick 2005) for RNA.

The search is a heuristic, so the value depends on its seeds and constants. They are US-align's,
which makes the two agree, except that a long RNA gets a bounded number of fragment seeds.
"""

import numpy as np
from jaxtyping import Bool, Float, Int
from numba import njit

from drfold_lib.metrics.superposition import Motion, Points, as_points, fit, moved
from drfold_lib.metrics.tm import core_radius, search, third_least, tm_score, tm_sum
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import CAN_PAIR, encode

#: The model's point for each point of the native, or -1.
Mapping = Int[np.ndarray, " native"]
Roles = Int[np.ndarray, " point"]

MIN_LENGTH = 6
#: C3'-C3' distances in Å: across a base pair, and the first guess at a step along the chain.
_ACROSS_PAIR, _STEP = (12.5, 15.0), 4.25
_COARSE_STRIDE = 40
_GAP_COSTS = (0.6, 0.0)
_MAX_FRAGMENT_STARTS = 16


def tm_aligned(model: Structure, native: Structure) -> float | None:
    """The TM-score of the best order-preserving alignment of C3' atoms that the search finds."""
    model, native = (
        side.select(np.flatnonzero(np.isfinite(side.atom("C3'")).all(-1)))
        for side in (model, native)
    )
    if min(len(model), len(native)) < MIN_LENGTH:
        return None
    aligner = _Aligner(model, native)
    aligner.try_seeds()
    close = aligner.close_pairs()
    return tm_score(model.atom("C3'")[aligner.best[close]], native.atom("C3'")[close], len(native))


class _Aligner:
    """Keeps the best mapping seen, judged on a softer scale than the final score's."""

    def __init__(self, model: Structure, native: Structure) -> None:
        self.model, self.native = as_points(model.atom("C3'")), as_points(native.atom("C3'"))
        self.roles = _helix_roles(model), _helix_roles(native)
        self.sizes = len(model), len(native)
        self.shorter = min(self.sizes)
        self.scale = 0.8 + (
            1.24 * (self.shorter - 15) ** (1 / 3) - 1.8 if self.shorter > 19 else 0.168
        )
        self.cutoff = 1.5 * self.shorter**0.3 + 3.5
        self.best, self.best_total = np.full(self.sizes[1], -1), -1.0
        self._searched: dict[bytes, tuple[float, Motion]] = {}

    def try_seeds(self) -> None:
        promising = 0.4 if self.shorter > 40 else 0.1
        whole = np.arange(self.sizes[0]), np.arange(self.sizes[1])
        self._improve(self._slide(*whole, max(self.shorter // 2, 5)), 0.0, _GAP_COSTS, 30)
        by_roles = _warp(self.model, self.native, np.eye(3, 4), 0.0, *self.roles, 1.0, 1.0)
        self._improve(by_roles, 0.2, _GAP_COSTS, 30)
        self._improve(self._by_fragments(), promising, _GAP_COSTS, 2)
        model, native = _gather(self.model, self.native, self.best)
        motion = np.empty((3, 4))
        fit(model, native, np.ones(model.shape[1]), motion)
        by_both = _warp(self.model, self.native, motion, self.scale + 1.5, *self.roles, 0.5, 1.0)
        self._improve(by_both, promising, _GAP_COSTS, 30)
        self._improve(self._by_unbroken_runs(), promising, _GAP_COSTS[1:], 2)

    def close_pairs(self) -> Int[np.ndarray, " pair"]:
        """The native's points that the best mapping brings within the cutoff."""
        model, native = _gather(self.model, self.native, self.best)
        _, motion = search(model, native, self.scale, 1, self.cutoff)
        squares = np.empty(model.shape[1])
        tm_sum(model, native, motion, self.scale, self.cutoff, squares)
        return np.flatnonzero(self.best >= 0)[squares <= self.cutoff**2]

    def _judge(self, mapping: Mapping) -> tuple[float, Motion]:
        key = mapping.tobytes()
        if key not in self._searched:
            points = _gather(self.model, self.native, mapping)
            self._searched[key] = search(*points, self.scale, _COARSE_STRIDE, self.cutoff)
        total, motion = self._searched[key]
        if total > self.best_total:
            self.best, self.best_total = mapping, total
        return total, motion

    def _improve(
        self, seed: Mapping, promising: float, gap_costs: tuple[float, ...], rounds: int
    ) -> None:
        """Superpose and realign in turn, if the seed has that share of the best total."""
        total, motion = self._judge(seed)
        if total <= promising * self.best_total:
            return
        for gap_cost in gap_costs:
            previous = np.inf
            for _ in range(rounds):
                total, motion = self._judge(self._nearest(motion, self.scale, gap_cost))
                if abs(total - previous) < 1e-6 * self.shorter:
                    break
                previous = total

    def _nearest(self, motion: Motion, scale: float, gap_cost: float) -> Mapping:
        return _warp(self.model, self.native, motion, scale, *self.roles, 0.0, gap_cost)

    def _quick(self, mapping: Mapping) -> float:
        return _quick_total(*_gather(self.model, self.native, mapping), self.scale)

    def _slide(
        self, in_model: Int[np.ndarray, " a"], in_native: Int[np.ndarray, " b"], overlap: int
    ) -> Mapping:
        return _slide(self.model, self.native, in_model, in_native, overlap, self.scale)

    def _by_fragments(self) -> Mapping:
        """The best alignment that follows from superposing one fragment of each."""
        steps = [_fragment_step(size) for size in self.sizes]
        motion, mappings = np.empty((3, 4)), []
        for size in (min(20, self.shorter // 3), min(100, self.shorter // 2)):
            ours, theirs = (
                [points[:, at : at + size].copy() for at in range(0, count - size + 1, step)]
                for points, count, step in zip(
                    (self.model, self.native), self.sizes, steps, strict=True
                )
            )
            for first in ours:
                for second in theirs:
                    fit(first, second, np.ones(size), motion)
                    mappings.append(self._nearest(motion, self.scale + 1.5, 0.0))
        return max(mappings, key=self._quick)

    def _by_unbroken_runs(self) -> Mapping:
        """Slide the shorter of the two longest unbroken runs along the other structure."""
        runs = _longest_run(self.model), _longest_run(self.native)
        ranks = [(len(run), size) for run, size in zip(runs, self.sizes, strict=True)]
        mappings = []
        for side, run in enumerate(runs):
            if ranks[side] == min(ranks):
                if len(run) == self.shorter:
                    run = run[int(0.1 * len(run)) : int(0.89 * len(run)) + 1]
                other = np.arange(self.sizes[1 - side])
                overlap = max(int(min(len(run), len(other)) / 2.5), 3)
                ours, theirs = (other, run) if side else (run, other)
                mappings.append(self._slide(ours, theirs, overlap))
        return max(reversed(mappings), key=self._quick)


def _fragment_step(length: int) -> int:
    step = 15 + 10 * sum(length > limit for limit in (150, 200, 250))
    return max(min(step, length // 3), length // _MAX_FRAGMENT_STARTS)


def _longest_run(points: Points) -> Int[np.ndarray, " point"]:
    """The longest stretch of short steps, under the least limit that gives it a few points."""
    steps = np.linalg.norm(np.diff(points), axis=0)
    limit = _STEP
    while True:
        edges = np.r_[0, np.flatnonzero(steps >= limit) + 1, len(steps) + 1]
        longest = np.diff(edges).argmax()
        run = np.arange(edges[longest], edges[longest + 1])
        if len(run) >= min(4, points.shape[1] // 3):
            return run
        limit *= 1.1


def _helix_roles(structure: Structure) -> Roles:
    """0 outside helices, 1 on a helix's first strand and 2 on its second, from C3' alone."""
    letters = encode(structure.sequence)
    return _mark_helices(structure.atom("C3'").copy(), CAN_PAIR[letters][:, letters])


@njit(cache=True)
def _mark_helices(points: Float[np.ndarray, "res 3"], paired: Bool[np.ndarray, "res res"]) -> Roles:
    count = len(points)
    for i in range(count):
        for j in range(count):
            square = 0.0
            for axis in range(3):
                square += (points[i, axis] - points[j, axis]) ** 2
            paired[i, j] &= _ACROSS_PAIR[0] ** 2 < square < _ACROSS_PAIR[1] ** 2
    roles = np.zeros(count, np.int64)
    for i in range(count - 2):
        for j in range(i + 3, count):
            continues = i > 0 and j + 1 < count and paired[i - 1, j + 1]
            if paired[i + 1, j - 1] and not continues:
                depth = 0
                while i + depth < j - depth and paired[i + depth, j - depth]:
                    roles[i + depth], roles[j - depth] = 1, 2
                    depth += 1
    return roles


@njit(cache=True)
def _gather(model: Points, native: Points, mapping: Mapping) -> tuple[Points, Points]:
    count = 0
    for partner in mapping:
        count += partner >= 0
    ours, theirs = np.empty((3, count)), np.empty((3, count))
    count = 0
    for point, partner in enumerate(mapping):
        if partner >= 0:
            for axis in range(3):
                ours[axis, count], theirs[axis, count] = model[axis, partner], native[axis, point]
            count += 1
    return ours, theirs


@njit(cache=True)
def _quick_total(model: Points, native: Points, scale: float) -> float:
    """The TM sum after a fit on all points and two refits on the close ones."""
    chosen, squares, motion = np.ones(model.shape[1]), np.empty(model.shape[1]), np.empty((3, 4))
    best = 0.0
    for refits in range(3):
        fit(model, native, chosen, motion)
        best = max(best, tm_sum(model, native, motion, scale, np.inf, squares))
        limit = max(core_radius(scale) ** 2 + refits, third_least(squares))
        for point in range(len(chosen)):
            chosen[point] = squares[point] <= limit
    return best


@njit(cache=True)
def _slide(
    model: Points,
    native: Points,
    in_model: Int[np.ndarray, " a"],
    in_native: Int[np.ndarray, " b"],
    overlap: int,
    scale: float,
) -> Mapping:
    """The best gapless alignment of two runs of points."""
    best, best_total = np.full(native.shape[1], -1), -1.0
    for shift in range(overlap - len(in_native), len(in_model) - overlap + 1):
        mapping = np.full(native.shape[1], -1)
        for place in range(max(0, -shift), min(len(in_native), len(in_model) - shift)):
            mapping[in_native[place]] = in_model[place + shift]
        ours, theirs = _gather(model, native, mapping)
        total = _quick_total(ours, theirs, scale)
        if total >= best_total:
            best, best_total = mapping, total
    return best


@njit(cache=True, fastmath=True, error_model="numpy")
def _warp(
    model: Points,
    native: Points,
    motion: Motion,
    scale: float,
    model_roles: Roles,
    native_roles: Roles,
    role_bonus: float,
    gap_cost: float,
) -> Mapping:
    """Align by dynamic programming. A pair earns its TM term, and a bonus for equal roles."""
    rows, columns = model.shape[1], native.shape[1]
    moves, paired = np.empty((rows, columns), np.int8), np.empty(columns)
    # A row's best totals, after a border cell, and what is left of each on opening a gap.
    totals, gapped, above = np.zeros(columns + 1), np.zeros(columns + 1), np.zeros(columns + 1)
    for row in range(rows):
        x, y = moved(model, row, motion, 0), moved(model, row, motion, 1)
        z, role = moved(model, row, motion, 2), model_roles[row]
        above, gapped = gapped, above
        # Only the middle loop waits on its last step; the other two vectorise.
        for column in range(columns):
            square = (x - native[0, column]) ** 2 + (y - native[1, column]) ** 2
            square += (z - native[2, column]) ** 2
            gain = scale * scale / (scale * scale + square + 1e-300)
            paired[column] = totals[column] + gain + role_bonus * (role == native_roles[column])
        left = 0.0
        for column in range(columns):
            if gap_cost:
                left = max(left, above[column + 1])
                left = paired[column] - gap_cost if paired[column] >= left else left
            else:
                left = max(left, max(paired[column], above[column + 1]))
            gapped[column + 1] = left
        for column in range(columns):
            left, up = gapped[column], above[column + 1]
            moves[row, column] = (paired[column] < max(left, up)) * (1 + (left < up))
            totals[column + 1] = max(paired[column], max(left, up))
    mapping = np.full(columns, -1)
    row, column = rows - 1, columns - 1
    while row >= 0 and column >= 0:
        move = moves[row, column]
        if move == 0:
            mapping[column] = row
        row, column = row - (move != 1), column - (move != 2)
    return mapping
