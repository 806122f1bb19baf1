"""Restraints that no model can meet, found by the triangle inequality."""

import math
from collections.abc import Sequence

import numpy as np

from drfold_lib.errors import InputError
from drfold_lib.structure.nucleotides import BACKBONE_ATOMS, chain_index
from drfold_lib.targets.restraints import MAX_RESTRAINTS
from drfold_lib.targets.target import Restraint

#: In Å. Heavy atoms of two residues are never nearer in a sound model, and their link is this long.
_OVERLAP, _LINK = 2.2, 1.4
#: The farthest that C4' can be, in Å, from the next C4', from its partner's, and from an atom of
#: its own backbone or base.
_STEP, _ACROSS, _BACKBONE, _BASE = 7.8, 16.5, 5.3, 9.0
#: A residue, and one of its atoms.
_Node = tuple[int, str]


def with_impossible_named(
    restraints: Sequence[Restraint], chains: tuple[str, ...], known: Sequence[int] | None
) -> tuple[Restraint, ...]:
    """The restraints, with a reason on each that is surely impossible. Others may be, too."""
    if len(restraints) > MAX_RESTRAINTS:
        raise InputError(f"there are {len(restraints)} restraints; give at most {MAX_RESTRAINTS}")
    chain = chain_index(chains)
    checked = [each._replace(impossible=_too_close(each, chain)) for each in restraints]
    if not any(each.low > _OVERLAP for each in checked):
        return tuple(checked)
    reach = _reach([each for each in checked if not each.impossible], chain, known or ())
    return tuple(
        each._replace(
            impossible=f"the chain, the given pairs and the other restraints keep them within "
            f"{reach[each]:.1f} Å"
        )
        if each.low > reach.get(each, math.inf)
        else each
        for each in checked
    )


def _too_close(restraint: Restraint, chain: np.ndarray) -> str:
    (i, before), (j, after) = sorted(_ends(restraint))
    linked = j == i + 1 and chain[i] == chain[j] and before in ("", "O3'") and after in ("", "P")
    nearest = _LINK if linked else _OVERLAP
    return f"atoms cannot be nearer than {nearest} Å" if restraint.high < nearest else ""


def _ends(restraint: Restraint) -> tuple[_Node, _Node]:
    return (restraint.first, restraint.first_atom), (restraint.second, restraint.second_atom)


def _reach(
    restraints: list[Restraint], chain: np.ndarray, known: Sequence[int]
) -> dict[Restraint, float]:
    """An upper limit on the distance of each restraint: the shortest path of upper limits."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import dijkstra

    def sugar(residue: int) -> _Node:
        return residue, "C4'"

    def atom(end: _Node) -> _Node:
        return end if end[1] else sugar(end[0])

    links = [(sugar(i), sugar(i + 1), _STEP) for i in np.flatnonzero(np.diff(chain) == 0).tolist()]
    links += [(sugar(i), sugar(j), _ACROSS) for i, j in enumerate(known) if j > i]
    # The nearest atoms of two residues are no farther apart than any two that a row names.
    nearest: dict[tuple[_Node, ...], float] = {}
    for each in restraints:
        a, b = sorted(_ends(each))
        links.append((atom(a), atom(b), each.high + _BASE * (not a[1]) + _BASE * (not b[1])))
        for end in (a, b):
            links.append(
                (atom(end), sugar(end[0]), _BACKBONE if end[1] in BACKBONE_ATOMS else _BASE)
            )
        for looser in ((a, b), ((a[0], ""), b), (a, (b[0], "")), ((a[0], ""), (b[0], ""))):
            nearest[looser] = min(each.high, nearest.get(looser, math.inf))
    place: dict[_Node, int] = {}
    edges: dict[tuple[int, int], float] = {}
    for a, b, length in links:
        edge = place.setdefault(a, len(place)), place.setdefault(b, len(place))
        edges[edge] = min(length, edges.get(edge, math.inf))
    graph = coo_array((list(edges.values()), tuple(zip(*edges, strict=True))), (len(place),) * 2)
    graph, reach = graph.tocsr(), {}
    for each in (each for each in restraints if each.low > _OVERLAP):
        a, b = sorted(_ends(each))
        paths = dijkstra(graph, directed=False, indices=place[atom(a)], limit=each.low)
        reach[each] = min(float(paths[place[atom(b)]]), nearest[a, b])
    return reach
