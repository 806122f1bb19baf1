import datetime
import itertools

import numpy as np
import pytest

from drfold_lib.errors import InputError
from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.features.templates import alignment, contexts
from drfold_lib.features.templates.building import build_library
from drfold_lib.features.templates.domains import find_domains
from drfold_lib.features.templates.hits import Hit, if_promising, pack_hits, unpack_hits
from drfold_lib.features.templates.library import Library, Template
from drfold_lib.features.templates.scoring import SCORING
from drfold_lib.features.templates.search import search
from drfold_lib.metrics.tm import tm_score
from drfold_lib.structure.frames import C4
from drfold_lib.structure.nucleotides import UNKNOWN, decode, encode

NO_PAIRS = PairChannels(np.zeros((0, 2), dtype=int), np.zeros((0, 4)))


@pytest.fixture(scope="module")
def library(entry_bytes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    for name in ("hairpin", "duplex", "knot", "trna"):
        (folder / f"{name}.cif.gz").write_bytes(entry_bytes(name))
    build_library(folder, folder / "library")
    return Library.open(folder / "library")


def index_of(library, entry):
    return next(k for k, name in enumerate(library.names) if name.startswith(entry))


def find(library, sequence, **options):
    return search(library, (sequence,), predict_pairs((sequence,)), **options)


def partners_of(brackets):
    partners, stacks = np.full(len(brackets), -1), {"(": [], "[": []}
    for i, mark in enumerate(brackets):
        if mark in stacks:
            stacks[mark].append(i)
        elif mark != ".":
            partners[i] = stacks["(" if mark == ")" else "["].pop()
            partners[partners[i]] = i
    return partners


def straight_template(name, letters, date=None):
    count = len(letters)
    beads = 5.0 * np.arange(count)[:, None, None] * [1, 0, 0] + np.eye(3)
    return Template(name, date, letters, np.zeros(count, int), beads, np.full(count, -1))


def test_contexts_take_the_shorter_stem_as_the_knot():
    found = contexts.pair_contexts(partners_of("(((.[[.)))..]].(..)"))
    assert "".join(".<>hk"[context] for context in found) == "<<<hkkh>>>..kk.<hh>"


def test_domains_are_uncovered_stretches_then_branches():
    partners = partners_of("((" + "((((....))))" + "(((((......)))))" + "))" + "." * 8)
    assert find_domains(partners, np.arange(40) < 15) == [
        slice(15, 40),
        slice(14, 30),
        slice(2, 14),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_forward_sum_equals_a_sum_over_every_alignment(seed):
    rng = np.random.default_rng(seed)
    odds = rng.uniform(0.2, 3, (4, 5))
    row_edge, row_end, column_edge, column_end = weights = tuple(
        rng.uniform(0.1, 1, size) for size in (4, 4, 5, 5)
    )
    expected = 0
    for count in range(1, 5):
        for rows, columns in itertools.product(
            itertools.combinations(range(4), count), itertools.combinations(range(5), count)
        ):
            path = list(zip(rows, columns, strict=True))
            weight = odds[rows, columns].prod()
            for j, i in (path[0], path[-1]):
                weight *= row_end[j] * column_end[i]
            for (j, i), (k, m) in itertools.pairwise(path):
                if (k - j, m - i) != (1, 1):
                    weight *= row_edge[j] * row_edge[k] * column_edge[i] * column_edge[m]
                    weight *= np.exp(SCORING.skip_template * (k - j - 1))
                    weight *= np.exp(SCORING.skip_target * (m - i - 1))
            expected += weight
    _, total = alignment._sum_paths(odds, weights, SCORING, np.empty_like(odds))
    assert total == pytest.approx(np.log(expected))


def test_a_known_sequence_finds_its_own_structure_first(library):
    for k in range(len(library)):
        template = library[k]
        if len(template.letters) >= 20 and template.chain[-1] == 0:
            hit = find(library, decode(template.letters))[0]
            resolved = np.flatnonzero(np.isfinite(template.beads[:, C4, 0]))
            assert hit.name[:4] == template.name[:4]
            assert hit.identity > 0.95
            assert (hit.mapping[resolved] == resolved).mean() > 0.95


def test_one_trna_threads_onto_another(shared, tmp_path):
    build_library(shared / "entries", tmp_path)
    library = Library.open(tmp_path)
    target = library[index_of(library, "1ffy")]
    others = np.array([not name.startswith("1ffy") for name in library.names])
    hit = find(library, decode(target.letters), allowed=others)[0]
    assert hit.name[:4] in ("1b23", "1fir")
    assert hit.identity < 0.75
    assert tm_score(hit.beads[:, C4], target.beads[:, C4], len(target.letters)) > 0.45


def test_a_pseudoknot_is_found_with_every_pair_swapped_and_no_prediction(library):
    k = index_of(library, "knot")
    template = library[k]
    assert contexts.KNOT in contexts.pair_contexts(template.partners)
    paired = template.partners >= 0
    swapped = np.where(paired, template.letters[template.partners], template.letters)
    hit = search(library, (decode(swapped),), NO_PAIRS, template.partners, count=3)[0]
    assert hit.template == k
    assert (hit.mapping[paired] == np.flatnonzero(paired)).all()


def test_both_halves_of_a_fusion_get_their_template(library):
    halves = [library[index_of(library, entry)] for entry in ("trna", "knot")]
    hits = find(library, "AAAA".join(decode(half.letters) for half in halves))
    for half in halves:
        same = [(hit.mapping >= 0).sum() * hit.identity for hit in hits if hit.name == half.name]
        assert max(same) >= 0.85 * len(half.letters)


def test_a_stretch_deep_inside_a_long_template_is_found():
    letters = np.random.default_rng(0).integers(4, size=3000)
    library = Library.from_templates([straight_template("long", letters)])
    sequence = decode(np.r_[letters[1700:1730], letters[1735:1770]])
    hit = search(library, (sequence,), NO_PAIRS)[0]
    assert hit.mapping[[0, 20, 40, 64]].tolist() == [1700, 1720, 1745, 1769]


def test_a_long_identical_target_does_not_overflow():
    letters = np.random.default_rng(1).integers(4, size=1200)
    library = Library.from_templates([straight_template("long", letters)])
    hit = search(library, (decode(letters),), NO_PAIRS, count=1)[0]
    assert (hit.mapping == np.arange(1200)).all()
    assert 0 < hit.score < 1


def test_the_date_excludes_later_and_undated_templates():
    sequence, day = "GGACUUCGGUCCAGUA", datetime.date(2020, 5, 6)
    dates = {"on": day, "after": day + datetime.timedelta(1), "undated": None}
    library = Library.from_templates(
        [straight_template(name, encode(sequence), date) for name, date in dates.items()]
    )
    assert {hit.name for hit in find(library, sequence)} == set(dates)
    assert {hit.name for hit in find(library, sequence, max_date=day)} == {"on"}
    assert find(library, sequence, max_date=day, allowed=np.array([False, True, True])) == []
    assert find(Library.from_templates([]), sequence) == []


@pytest.mark.parametrize("seed", range(12))
def test_hits_are_consistent_for_any_target(library, seed):
    rng = np.random.default_rng(seed)
    chains = tuple(decode(rng.integers(5, size=rng.integers(1, 50))) for _ in range(1 + seed % 3))
    predicted, count = predict_pairs(chains), int(rng.integers(1, 9))
    hits = search(library, chains, predicted, count=count)
    assert len(hits) <= count
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert len({(hit.template, hit.mapping.tobytes()) for hit in hits}) == len(hits)
    for hit, again in zip(hits, search(library, chains, predicted, count=count), strict=True):
        template, aligned = library[hit.template], hit.mapping >= 0
        assert (hit.name, hit.score) == (again.name, again.score)
        assert (np.diff(hit.mapping[aligned]) > 0).all()
        np.testing.assert_array_equal(hit.beads[aligned], template.beads[hit.mapping[aligned]])
        assert np.isfinite(hit.beads[aligned, C4]).all() and np.isnan(hit.beads[~aligned]).all()
        assert (hit.letters[~aligned] == UNKNOWN).all()


@pytest.mark.parametrize("count", [0, 3])
def test_hits_survive_an_npz_file(library, tmp_path, count):
    hits = find(library, "GGCACUUCGGUGCCAAGC")[:count]
    np.savez(tmp_path / "hits.npz", **pack_hits(hits))
    with np.load(tmp_path / "hits.npz") as file:
        loaded = unpack_hits(file)
    assert len(loaded) == count
    np.testing.assert_equal(list(map(vars, loaded)), list(map(vars, hits)))
    with pytest.raises(InputError, match="format 99"):
        unpack_hits(pack_hits(hits) | {"format": np.array(99)})


def test_hits_are_used_only_if_one_is_promising():
    def hit(score, identity, aligned):
        return Hit("a", 0, np.where(np.arange(300) < aligned, 1, -1), None, None, score, identity)

    remote, scrap, domain, relative = (
        hit(*each) for each in [(0.2, 0.4, 250), (0.1, 1, 12), (0.2, 0.95, 70), (0.5, 0.4, 250)]
    )
    assert if_promising([remote, scrap]) == []
    for good in (domain, relative):
        assert if_promising([remote, good]) == [remote, good]
