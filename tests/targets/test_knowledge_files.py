"""Secondary structures, reactivities and restraints, each read through a sheet."""

import numpy as np
import pytest
import RNA
from hypothesis import given, settings
from hypothesis import strategies as st

from drfold_lib.structure.nucleotides import ATOM_NAMES
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_structure
from drfold_lib.targets.feasibility import with_impossible_named
from drfold_lib.targets.reading import read_targets
from drfold_lib.targets.restraints import UNBOUNDED
from drfold_lib.targets.target import Restraint

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
SEQUENCE = "AGGCUUCGGCCA"
HAIRPIN = (-1, 10, 9, 8, -1, -1, -1, -1, 3, 2, 1, -1)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("données")

    def read(column, content, sequence=SEQUENCE, cell="mon fichier.txt"):
        (folder / "mon fichier.txt").write_bytes(content.encode())
        (folder / "sheet.tsv").write_text(f"id\tsequence\t{column}\na\t{sequence}\t{cell}\n")
        (target,) = read_targets(folder / "sheet.tsv")
        return target

    return read


def bpseq(sequence, partners):
    rows = enumerate(zip(sequence, partners, strict=True), start=1)
    return "".join(f"{k} {letter} {partner + 1}\n" for k, (letter, partner) in rows)


def ct(sequence, partners):
    rows = enumerate(zip(sequence, partners, strict=True), start=1)
    body = "".join(f"{k:5} {base} {k - 1:7} {k + 1:4} {j + 1:4} {k:4}\n" for k, (base, j) in rows)
    return f"{len(sequence):5}  ENERGY = -3.4  name\n{body}"


@pytest.mark.parametrize(
    "text",
    [
        ct(SEQUENCE, HAIRPIN),
        ct(SEQUENCE, HAIRPIN) + ct(SEQUENCE, [-1] * 12),
        "\ufeff" + ct(SEQUENCE.replace("U", "t"), HAIRPIN).replace("\n", "\r\n\r\n"),
        "Filename: a.bpseq\n# comment\n" + bpseq(SEQUENCE, HAIRPIN),
        bpseq(SEQUENCE, HAIRPIN).replace(" ", ";"),
        "2 G 11\n3 G 10\n4 C 9\n",
        ct("GGCUUCGGCC", (9, 8, 7, -1, -1, -1, -1, 2, 1, 0)),
        ".(((....))).\n",
        ".(((..\n..))).\n",
        f">name\n{SEQUENCE}\n.(((....))). ( -3.40)\n",
        "#Name: bpRNA\nGGCUUCGGCC\n(((....)))\n",
    ],
)
def test_a_structure_file_whole_or_partial(read, text):
    assert read("structure", text).known == HAIRPIN


@seeded
@given(st.text("ACGU", min_size=8, max_size=50), st.sampled_from([ct, bpseq]))
def test_pair_files_hold_what_viennarna_folded(read, sequence, layout):
    partners = tuple(partner - 1 for partner in RNA.ptable(RNA.fold(sequence)[0])[1:])
    assert read("structure", layout(sequence, partners), sequence).known == partners


MEASURED = (None, 0.1, None, 1.25) + (None,) * 7 + (-0.05,)


@pytest.mark.parametrize(
    "text",
    [
        "1 -999\n2 0.1\n4 1.25\n12 -0.05\n",
        "2\t0.1\t0.02\tG\n3\t-999\t0\tG\n4\t1.25\t0.3\tC\n12\t-0.05\t0.1\tA\n",
        "1 A\n2 G 0.1\n4 C 1.25\n12 A -0.05\n",
        "\ufeffMy probing\r\nPosition;Reactivity\r\n2;0,1\r\n3;\r\n;\r\n4;1,25\r\n12;-0,05\r\n",
        "position,nucleotide,reactivity\n2,G,0.1\n4,C,1.25\n12,A,-5e-2\n",
        "reactivity,note,position\n0.1,,2\n1.25,loop,4\n-5e-2,,12\n",
        "2;0,1\n4;1,25\n12;-0,05\n",
        "\n".join("NA" if value is None else str(value) for value in MEASURED),
        ",".join("nan" if value is None else str(value) for value in MEASURED),
    ],
)
def test_reactivities_in_each_layout(read, text):
    assert read("shape", text).reactivities == MEASURED


@seeded
@given(st.lists(st.none() | st.floats(-2, 5), min_size=11, max_size=11), st.sampled_from(",; "))
def test_reactivities_in_a_cell_and_dms_on_a_and_c_alone(read, values, delimiter):
    values = [0.5, *values]
    cell = delimiter.join("N/A" if value is None else str(value) for value in values)
    assert read("Reactivities", "", cell=cell).reactivities == tuple(values)
    probed = [v if base in "AC" else None for v, base in zip(values, SEQUENCE, strict=True)]
    assert read("DMS", "", cell=cell).reactivities == tuple(probed)


RESTRAINTS = (Restraint(0, 11, 0, 8), Restraint(1, 9, 4.5, 12, "C1'", "N3", 2))


@pytest.mark.parametrize(
    "text",
    [
        "residue1,atom1,residue2,atom2,min,max,weight\n1,,12,,,,\n2,C1',10,N3,4.5,12,2\n",
        "Crosslinks\r\nRes 1;Res 2;Atom 1;Atom 2;Min (Å);Max (Å);Weight\r\n"
        "1;12\r\n;;\r\n2;10;c1*;n3;4,5;12;2\r\n",
        "i  j  atom1  atom2  min  max  weight\n# a comment\nA:1 B:6\nA:2 B:4 C1′ N3 4.5 12 2\n",
        "chain1\tresidue1\tchain2\tresidue2\tatom1\tatom2\tlower\tupper\tweight\tsource\n"
        "A\t1\tb\t6.0\tNA\tNA\tNA\t8\t1\tmine\nA\t2\tB\t4\tC1'\tN3\t4.5\t12\t2\t\n",
    ],
)
def test_restraint_tables(read, text):
    assert read("restraints", text, "AGGCUU&CGGCCA").restraints == RESTRAINTS


def test_a_distance_has_slack_and_a_minimum_needs_no_maximum(read):
    near, far = read("restraints", "i,j,distance,min\n1,9,10,\n1,12,,20").restraints
    assert (near.low, near.high, far.low, far.high) == (9, 11, 20, UNBOUNDED)


@pytest.mark.parametrize(
    ("column", "text", "cause"),
    [
        ("structure", ct("ACACACACACAC", HAIRPIN), "not the target's sequence"),
        ("structure", "2 G 11\n11 C 3\n3 G 11", "not the other way round"),
        ("structure", "2 G 11\n3 G 11\n", "two partners"),
        ("structure", "2 G 11\n3 G\n", "line 2: expected 3 columns"),
        ("structure", "2 G 99\n", "pairs with 99"),
        ("structure", "GC\n()\n", "fits at 3 and at 9"),
        ("structure", "", "holds no secondary structure"),
        ("shape", "0 0.5\n1 0.2", "line 1: there is no nucleotide '0'"),
        ("shape", "2 A 0.5", "nucleotide 2 is G, not A"),
        ("shape", "0.1\n0.2\n", "2 values for 12 nucleotides"),
        ("shape", "2 0.1\n2 0.2\n", "listed twice"),
        ("shape", "2 high\n", "is 'high'"),
        ("shape", "2 -999\n", "no nucleotide has a reactivity"),
        ("shape", "".join(f"{k}\t\n" for k in range(1, 13)), "no nucleotide has a reactivity"),
        ("restraints", "1 12\n", "no header"),
        ("restraints", "i,j\n1,12\n0,5", "line 3: there is no nucleotide '0'"),
        ("restraints", "i,j\nB:1,12", "no chain 'B'"),
        ("restraints", "i,j,atom1\n1,12,O6", "A has no heavy atom 'O6'"),
        ("restraints", "i,j\n3,3", "one nucleotide"),
        ("restraints", "i,j,min,max\n1,12,9,5", "exchange them"),
        ("restraints", "i,j,max\n1,12,4,5", "more cells than the header"),
        ("restraints", "i,j,weigth,weights\n1,12,2", "did you mean 'weight'"),
    ],
)
def test_a_bad_file_fails_its_target_with_the_cause(read, column, text, cause):
    problem = read(column, text).problem
    assert cause in problem and problem.startswith("sheet.tsv, line 2: mon fichier.txt")


@seeded
@given(
    st.sampled_from(["structure", "shape", "restraints"]),
    st.sampled_from(["", "i,j,min\n", "2 G 11\n", "position,reactivity\n", ">a\n"]),
    st.text('0129AGc.,;:-()<>&#"e \t\n'),
)
def test_any_text_is_read_or_fails_its_target_in_one_line(read, column, start, text):
    target = read(column, start + text)
    assert "\n" not in target.problem
    if known := target.known:
        assert all(j < 0 or (known[j] == i != j) for i, j in enumerate(known))


@pytest.mark.parametrize(
    ("rows", "impossible"),
    [
        ("1,9,,,,1.5", [True]),
        ("1,2,O3',P,,1.7", [False]),
        ("1,3,P,P,40,", [True]),
        ("1,9,P,P,,6\n1,9,P,P,10,12", [False, True]),
        ("1,9,P,P,,6\n1,9,,,7,12", [False, True]),
        ("1,9,,,,6\n1,9,P,P,7,12", [False, False]),
        ("1,6,P,P,,5\n6,12,P,P,,5\n1,12,P,P,11,", [False, False, True]),
    ],
)
def test_impossible_restraints_are_named(read, rows, impossible):
    restraints = read("restraints", f"i,j,atom1,atom2,min,max\n{rows}").restraints
    assert [bool(each.impossible) for each in restraints] == impossible


def test_no_distance_of_a_real_structure_is_called_impossible(shared):
    native = read_structure(min((shared / "dev72" / "natives").glob("*")))
    rng, restraints = np.random.default_rng(0), []
    residue, slot = np.nonzero(native.present)
    for a, step in zip(rng.integers(len(slot), size=400), rng.geometric(0.01, 400), strict=True):
        b = (a + step) % len(slot)
        if residue[a] != residue[b]:
            ends = native.coordinates[residue[[a, b]], slot[[a, b]]]
            distance, names = (
                np.linalg.norm(ends[0] - ends[1]),
                (ATOM_NAMES[slot[k]] for k in (a, b)),
            )
            restraints.append(Restraint(residue[a], residue[b], distance - 0.01, distance, *names))
    pieces = np.split(list(native.sequence), np.flatnonzero(~native.linked) + 1)
    chains, known = tuple(map("".join, pieces)), canonical_partners(native).tolist()
    assert len(restraints) > 300
    assert not any(each.impossible for each in with_impossible_named(restraints, chains, known))


def test_models_are_files_or_folders(tmp_path):
    (tmp_path / "peers").mkdir()
    names = (
        "a, b.pdb",
        "peers/c.cif.gz",
        "peers/d.PDB",
        "peers/._d.PDB",
        "peers/notes.txt",
        "x.npz",
    )
    for name in names:
        (tmp_path / name).touch()
    (tmp_path / "s.tsv").write_text(
        "id\tsequence\tmodels\trestraints\n1\tACGU\ta, b.pdb\tx.npz\n2\tACGU\ta, b.pdb; peers\n"
        "3\tACGU\tpeers;absent.pdb\n"
    )
    one, two, three = read_targets(tmp_path / "s.tsv")
    assert (one.models, one.distances) == ((tmp_path / names[0],), (tmp_path / "x.npz",))
    assert two.models == tuple(tmp_path / name for name in names[:3])
    assert "cannot read the models 'absent.pdb'" in three.problem


@pytest.mark.parametrize(
    "table",
    [
        "residue1,residue2,upper bound\n2,11,25",
        "i,j,Cutoff (Angstroms),source\nG2,c 11,25,gel 3",
        "i j min (Å) max (Å)\n2 11 0 25",
        ",chain_id1,i,j,max,comments\n1,A,2,11,25,yes",
        "residue1,residue2,max (Å)\nA:G2,11,25",
        "i,j,max,Units,Type\n2,11,2.5,nm,crosslink",
    ],
)
def test_a_range_and_its_residues_are_read_as_biologists_write_them(read, table):
    assert read("Contacts", table).restraints == (Restraint(1, 10, 0.0, 25.0),)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("i,j,distance (nm)\n2,11,2.5", "not in Å"),
        ("i,j,max_nm\n2,11,2.5", "unknown column 'max_nm'"),
        ("i,j,linker length\n2,11,25", "unknown column 'linker length'"),
        ("i j max (nm)\n2 11 2.5", "not in Å"),
        ("i,j,d\n2,11,25", "unknown column 'd'"),
        ("i,j,first chain\n2,11,B", "unknown column 'first chain'"),
        ("i,j\nU2,11", "nucleotide 2 is G, not U"),
        ("i,j,score\n2,11,0.9", "'score' rates the rows"),
        ("i;j;Probability\n2;11;0,02", "'Probability' rates the rows"),
        ("i,j,kind\n2,11,apart", "kind (type) 'apart' is unknown"),
        ("i,j,type\n2,11,distance", "gives none"),
        ("i,j,satisfied\n2,11,no", "unknown column 'satisfied'"),
        ("i,j,max,unit\n2,11,900,pm", "unit 'pm' is unknown"),
        ("Distances in nm\ni,j,max\n2,11,2.5", "speaks of nm"),
        ("# 0-based\ni,j\n2,11", "count from 0"),
        ("i,j,evidence_score\n2,13,0.01", "rates the rows"),
        ("i,j,reference_distance\n2,13,20", "unknown column"),
        ("i,j,weight (probability)\n2,13,0.01", "may not hold strengths"),
        ("i,j,max\n# all in nm\n2,13,1.2", "speaks of nm"),
        ("i,j,max\n# zero-based\n2,13,12", "count from 0"),
    ],
)
def test_a_restraint_that_would_be_misread_is_refused(read, table, cause):
    assert cause in read("restraints", table).problem


def test_a_letter_that_may_name_a_chain_is_refused(read):
    assert "write C:2" in read("restraints", "i,j\n1,C2", "GCGC&GCGC&GCGC").problem


@pytest.mark.parametrize("scale", [3000, 0.02])
def test_raw_reactivities_are_refused(read, scale):
    values = np.random.default_rng(0).random(2 * len(SEQUENCE))
    assert not read("shape", "\n".join(map(str, values)), 2 * SEQUENCE).problem
    assert "normalise" in read("shape", "\n".join(map(str, scale * values)), 2 * SEQUENCE).problem
