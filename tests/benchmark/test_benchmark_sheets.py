"""What each run is told of a target, and what is counted of its native."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from drfold_lib.benchmark.cases import read_cases
from drfold_lib.benchmark.methods import Method, Prediction
from drfold_lib.benchmark.native_labels import pair_counts
from drfold_lib.benchmark.sheets import Sheets
from drfold_lib.structure.dot_bracket import dot_bracket
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure
from drfold_lib.targets.brackets import parse_brackets
from drfold_lib.targets.reading import read_targets


def told(run, targets="one.fa", others=(), seed=0):
    sheets = Sheets(read_cases(Path(targets), Path("natives"), None), {}, list(others), seed)
    return read_targets(sheets.write(run, Path("inputs").absolute()))


@pytest.fixture
def knot(lab):
    """A pseudoknot whose target has three more residues in front, and whose native lacks two."""
    native = read_structure(Path("natives/knot.pdb"))
    write_structure(native.select(np.arange(2, len(native))), Path("natives/longer.pdb"))
    Path("one.fa").write_text(f">longer\nCAC{native.sequence}")
    return native


def test_the_natives_pairs_keep_their_knot_and_land_on_the_targets_residues(knot):
    (target,) = told("native_secondary")
    pairs = {(i + 3, j + 3) for i, j in enumerate(canonical_partners(knot)) if min(i, j) >= 2}
    assert {(i, j) for i, j in enumerate(target.known) if j >= 0} == pairs
    assert "[" in dot_bracket(target.known)


def test_ten_contacts_are_true_long_range_and_seeded(lab, predicted):
    native = predicted("trna")
    write_structure(native, Path("natives/longer.pdb"))
    Path("one.fa").write_text(f">longer\nCAC{native.sequence}")
    (first,), (again,), (other,) = (told("ours_contacts", seed=seed) for seed in (0, 0, 1))
    assert first == again != other
    assert len({(each.first, each.second) for each in first.restraints}) == 10
    for each in first.restraints:
        gaps = cdist(native.coordinates[each.first - 3], native.coordinates[each.second - 3])
        assert each.second - each.first >= 24 and np.nanmin(gaps) <= each.high == 8


def test_a_run_gets_all_of_the_users_row_but_the_native(lab):
    sequence = Path("targets.fa").read_text().split()[1]
    Path("r.csv").write_text("i,j,atom1,atom2,min,max,weight\n1,22,P,C4',3.123456,20,2\n2,21")
    Path("m.a3m").write_text(f">query\n{sequence}\n")
    Path("sheet.csv").write_text(
        "id,sequence,structure,dms,msa,restraints,models,native\n"
        f"a,{sequence},{'((' + '.' * 18 + '))'},{'-0.123456 ' + '0.5 ' * 21},m.a3m,r.csv,"
        "peer_models/1HPN_A,natives/1HPN_A.pdb"
    )
    (given,) = read_targets(Path("sheet.csv"))
    assert len(given.models) == len(given.restraints) == 2 and any(given.reactivities)
    assert told("ours", "sheet.csv") == [replace(given, native=None)]


def test_only_targets_with_peers_models_get_them(lab):
    model = Path("peer_models/knot/DRfold.pdb").absolute()
    peer = Method("DRfold", "", {"knot": Prediction((model,))})
    plain, helped = told("ours", "targets.fa"), told("ours_peers", "targets.fa", [peer])
    assert helped == [*plain[:-1], replace(plain[-1], models=(model,))]


def test_pairs_are_counted_on_the_native_and_a_lost_one_is_not_formed(knot):
    pairs = [(i, j) for i, j in enumerate(canonical_partners(knot)) if i < j]
    crossing = [(i, j) for i, j in pairs if any(i < k < j < m or k < i < m < j for k, m in pairs)]
    model = knot.select(np.arange(len(knot)))
    model.coordinates[crossing[0][0]] += 30
    expected = [len(pairs), len(pairs) - 1, len(crossing), len(crossing) - 1]
    assert list(pair_counts(model, knot).values()) == expected


@pytest.mark.parametrize("seed", range(20))
def test_any_pairs_survive_dot_bracket(seed):
    first, second = np.random.default_rng(seed).permutation(60)[: 2 * seed].reshape(2, -1)
    partners = np.full(60, -1)
    partners[first], partners[second] = second, first
    assert parse_brackets(dot_bracket(tuple(partners)), ("A" * 60,)) == tuple(partners)
