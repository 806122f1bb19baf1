"""Which heavy atoms can touch, and how close they may come."""

import functools

import numpy as np
from jaxtyping import Bool, Float, Int
from numba import njit
from scipy.sparse.csgraph import shortest_path

from drfold_lib.atoms.energy import Positions
from drfold_lib.atoms.fitting import FAST, add, dot, point
from drfold_lib.metrics.ideal_geometry import BONDS
from drfold_lib.metrics.sites import BASE_SITES
from drfold_lib.structure.neighbours import close_pairs
from drfold_lib.structure.nucleotides import ATOM_INDEX, ATOM_MASK, ATOM_NAMES

#: In Å, for an atom with its hydrogens. Sugar carbons are the largest.
_RADII = {"P": 1.85, "C'": 1.88, "C": 1.65, "N": 1.58, "O": 1.45, "O'": 1.45}
_HYDROGEN_BOND = 2.7
#: Atoms this many bonds apart may come closer, by this factor; nearer ones do not repel.
_NEAR_BONDS, _NEAR_FACTOR = 4, 0.85
#: The list holds pairs within this many Å of contact.
_SKIN = 1.2
_REACH = 2 * max(_RADII.values()) + _SKIN
_SAME, _NEXT, _APART = range(3)


@functools.cache
def _contact_table() -> Float[np.ndarray, "relation kind kind"]:
    """An atom's kind is its letter and slot. Zero means no repulsion."""
    slots = len(ATOM_NAMES)
    steps, donor, acceptor = [], np.zeros((4, slots), bool), np.zeros((4, slots), bool)
    for code, letter in enumerate("ACGU"):
        graph = np.zeros((slots, slots))
        for first, second in BONDS[letter]:
            if second in ATOM_INDEX:
                graph[ATOM_INDEX[first], ATOM_INDEX[second]] = 1
        steps.append(shortest_path(graph, directed=False))
        for site in BASE_SITES[letter].values():
            (donor if site.is_hydrogen else acceptor)[code, ATOM_INDEX[site.atom]] = True
    elements = np.array([name[0] for name in ATOM_NAMES])
    donor = (donor & (elements == "N")) | (np.array(ATOM_NAMES) == "O2'")
    bonding = np.outer(donor, acceptor | (elements == "O"))
    radii = np.tile([_RADII[name[0] + "'" * name.endswith("'")] for name in ATOM_NAMES], 4)
    contact = np.where(bonding | bonding.T, _HYDROGEN_BOND, radii[:, None] + radii)
    to_o3, from_p = (np.array(steps)[:, ATOM_INDEX[name]].ravel() for name in ("O3'", "P"))
    bonds = np.array([np.tile(np.vstack(steps), 4), to_o3[:, None] + 1 + from_p, contact + np.inf])
    return contact * np.select([bonds < _NEAR_BONDS, bonds == _NEAR_BONDS], [0, _NEAR_FACTOR], 1)


class NeighbourList:
    """The pairs of atoms near contact, found again whenever atoms have moved too far."""

    def __init__(
        self,
        letters: Int[np.ndarray, " res"],
        links: Bool[np.ndarray, " res-1"],
        absent: Bool[np.ndarray, "res atom"] | None = None,
        circular: bool = False,
    ) -> None:
        """`absent` atoms are built but will be removed, so they touch nothing."""
        residue, slot = np.nonzero(ATOM_MASK[letters])
        self._kinds = letters[residue] * len(ATOM_NAMES) + slot
        self._starts = np.r_[0, np.bincount(residue).cumsum()]
        self._links, self._circular = links, circular
        self._absent = np.zeros(len(slot), bool) if absent is None else absent[residue, slot]
        self._listed_at: Positions | None = None

    def at(self, x: Positions) -> tuple[Int[np.ndarray, "pair 2"], Float[np.ndarray, " pair"]]:
        """Pairs of atoms, and their contact distances in Å."""
        # Two atoms seldom both move head on, and a pair that is missed so barely touches.
        if self._listed_at is None or _furthest_move(x, self._listed_at) > 0.8 * _SKIN:
            table, sizes = _contact_table(), np.diff(self._starts)
            centres = np.add.reduceat(x, self._starts[:-1]) / sizes[:, None]
            offsets = np.linalg.norm(x - np.repeat(centres, sizes, axis=0), axis=-1)
            reach = np.maximum.reduceat(offsets, self._starts[:-1]) + _REACH
            near = close_pairs(centres, reach.max() + offsets.max())
            near = np.concatenate([np.repeat(np.arange(len(sizes)), 2).reshape(-1, 2), near])
            self._list = _atom_pairs(
                x, near, centres, reach, self._starts, self._kinds, self._links, table
            )
            if self._absent.any():
                real = ~self._absent[self._list[0]].any(1)
                self._list = self._list[0][real], self._list[1][real]
            if self._circular:
                pairs, contacts = self._list
                across = (pairs[:, 0] < self._starts[1]) & (pairs[:, 1] >= self._starts[-2])
                contacts[across] = table[_NEXT, *self._kinds[pairs[across, ::-1].T]]
            self._listed_at = x
        return self._list


@njit(cache=True, fastmath=FAST)
def _furthest_move(x: Positions, before: Positions) -> float:
    furthest = 0.0
    for atom in range(len(x)):
        move = add(point(x, atom), -1.0, point(before, atom))
        furthest = max(furthest, dot(move, move))
    return np.sqrt(furthest)


@njit(cache=True, fastmath=FAST)
def _atom_pairs(
    x: Positions,
    near: Int[np.ndarray, "residue_pair 2"],
    centres: Float[np.ndarray, "res 3"],
    reach: Float[np.ndarray, " res"],
    starts: Int[np.ndarray, " res+1"],
    kinds: Int[np.ndarray, " atom"],
    links: Bool[np.ndarray, " res-1"],
    table: Float[np.ndarray, "relation kind kind"],
) -> tuple[Int[np.ndarray, "pair 2"], Float[np.ndarray, " pair"]]:
    capacity = 16 * len(x)
    while True:
        pairs, contacts, count = np.empty((capacity, 2), np.uint32), np.empty(capacity), 0
        for row in range(len(near)):
            i, j = near[row, 0], near[row, 1]
            offset = add(point(centres, i), -1.0, point(centres, j))
            if dot(offset, offset) > (reach[i] + reach[j] - _REACH) ** 2:
                continue
            relation = _SAME if i == j else _NEXT if j == i + 1 and links[i] else _APART
            for a in range(starts[i], starts[i + 1]):
                own = point(x, a)
                offset = add(own, -1.0, point(centres, j))
                if dot(offset, offset) > reach[j] ** 2:
                    continue
                for b in range(max(a + 1, starts[j]), starts[j + 1]):
                    offset = add(own, -1.0, point(x, b))
                    contact = table[relation, kinds[a], kinds[b]]
                    place = min(count, capacity - 1)
                    pairs[place, 0], pairs[place, 1], contacts[place] = a, b, contact
                    count += (contact > 0) & (dot(offset, offset) < (contact + _SKIN) ** 2)
        if count < capacity:
            return pairs[:count], contacts[:count]
        capacity = count + 1
