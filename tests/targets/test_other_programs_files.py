"""Pairs and reactivities as other programs write them."""

import pytest
import RNA

from drfold_lib.targets.reading import read_targets

SEQUENCE, BRACKETS = "AGCGAGAAAUCGCA", ".((((....))))."
PARTNERS = tuple(partner - 1 for partner in RNA.ptable(BRACKETS)[1:])
VALUES = tuple(1.5 if mark == "." else 0.25 for mark in BRACKETS)


@pytest.fixture
def read(tmp_path):
    def read(column, text, sequence=SEQUENCE):
        (tmp_path / "file").write_text(text)
        (tmp_path / "sheet.csv").write_text(f"id,sequence,{column}\na,{sequence},file\n")
        return read_targets(tmp_path / "sheet.csv")[0]

    return read


def unafold(name="a"):
    rows = enumerate(zip(SEQUENCE, PARTNERS, strict=True), start=1)
    body = (f"{k}\t{base}\t{k - 1}\t{(k + 1) % 15}\t{j + 1}\t{k}\t0\t0\n" for k, (base, j) in rows)
    return f"14\tdG = -5.1\t{name}\n" + "".join(body)


def rdat(*profiles, offset=0, flank=""):
    places = (f"{base}{k + offset + len(flank)}" for k, base in enumerate(SEQUENCE, start=1))
    lines = ["RDAT_VERSION 0.34", f"SEQUENCE {flank}{SEQUENCE}{flank}", f"OFFSET {offset}"]
    lines.append("SEQPOS\t" + "\t".join(places))
    for row, (annotation, values) in enumerate(profiles, start=1):
        lines.append(f"ANNOTATION_DATA:{row}\t{annotation}")
        lines.append(f"REACTIVITY:{row}\t" + "\t".join(map(str, values)))
    return "\n".join(lines)


def table(*columns):
    rows = enumerate(zip(SEQUENCE, *(values for _, values in columns), strict=True), start=1)
    header = "\t".join(["Nucleotide", "Sequence", *(heading for heading, _ in columns)])
    return "\n".join([header, *("\t".join(map(str, (k, *row))) for k, row in rows)])


OTHER = (0.4,) * 14


@pytest.mark.parametrize(
    "text",
    [
        unafold(),
        f">a\n{SEQUENCE}\n{BRACKETS} ( -5.10)\n.{{(((....)))}}, [ -5.32]\n"
        f"..(((....))).. {{ -3.10 d=0.52}}\n{BRACKETS} {{ -5.10 MEA=13.10}}\n"
        " frequency of mfe structure in ensemble 0.7; ensemble diversity 0.91  \n",
        ".>>>>....<<<<.\n",
    ],
)
def test_pairs(read, text):
    assert read("structure", text).known == PARTNERS


@pytest.mark.parametrize("text", [f">A\n{SEQUENCE}\n{BRACKETS}\n" * 2, unafold("A") + unafold("B")])
def test_a_record_for_each_strand(read, text):
    both = tuple(partner - 1 for partner in RNA.ptable(2 * BRACKETS)[1:])
    assert read("structure", text, f"{SEQUENCE}&{SEQUENCE}").known == both


@pytest.mark.parametrize(
    "text",
    [
        rdat(("modifier:1M7", VALUES)),
        rdat(("modifier:DMS", OTHER), ("modifier:2A3", VALUES), offset=-7, flank="GGAAA"),
        rdat(("modifier:1M7\tmutation:WT", VALUES), ("modifier:1M7\tmutation:G2C", OTHER)),
        table(("reactivity", VALUES), ("strand", "+" * 14), ("unit", ["a.u."] * 14)),
        table(("SHAPE reactivity", VALUES), ("p-value", OTHER)),
        table(("Untreated_rate", OTHER), ("Normalized", VALUES)),
        table(("Reactivity_profile", OTHER), ("Norm_profile", VALUES), ("Norm_stderr", OTHER)),
    ],
)
def test_the_one_normalised_profile_is_read(read, text):
    assert read("shape", text).reactivities == VALUES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rdat(("modifier:1M7", VALUES), ("modifier:1M7", OTHER)), "2 of its 2 profiles"),
        (rdat(("modifier:DMS", VALUES)), "0 of its 1 profiles"),
        (table(("apo", OTHER), ("bound", VALUES)), "which of 'apo', 'bound'"),
        (table(("shape_apo", OTHER), ("bound", VALUES)), "which of 'shape_apo', 'bound'"),
        (table(("reactivity (%)", VALUES)), "holds normalised"),
        (table(("log2 reactivity", VALUES)), "holds normalised"),
        (table(("reactivity", VALUES), ("unit", ["percent"] * 14)), "the unit is 'percent'"),
        (table(("reactivity", VALUES), ("reagent", ["DMS"] * 14)), "is not SHAPE"),
        (table(("untreated", OTHER)), "which of 'untreated'"),
        (table(("DMS", VALUES)), "is not SHAPE"),
        ("1 0.4 1.5\n2 0.4 0.25\n", "several numbers"),
    ],
)
def test_a_choice_of_profiles_is_left_to_the_user(read, text, cause):
    assert cause in read("shape", text).problem


@pytest.mark.parametrize("heading", ["chain", "Chain ID", "strand"])
def test_reactivities_of_the_second_strand_go_to_it(read, heading):
    text = table(("reactivity", VALUES), (heading, "B" * 14))
    assert read("shape", text, f"{SEQUENCE}&{SEQUENCE}").reactivities == (None,) * 14 + VALUES
