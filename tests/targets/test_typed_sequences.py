"""Modifications, strands and directions as people write them."""

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from openpyxl import Workbook

from drfold_lib.errors import InputError
from drfold_lib.structure.nucleotides import HELD_UNPAIRED
from drfold_lib.targets.reading import read_targets
from drfold_lib.targets.target import Target

HAIRPIN = "GCCUAGAGAAAUCUAGGC"
TRNA = "GCGGAUUUAGCUCAGUUGGGAGAGCGCCAGACUGAAGAUCUGGAGGUCCUGUGUUCGAUCCACAGAAUUCGCACCA"


@pytest.fixture
def read(tmp_path):
    def read(text, name="mine.txt"):
        (tmp_path / name).write_text(text)
        return read_targets(tmp_path / name)

    return read


@pytest.mark.parametrize(
    ("text", "sequence", "said"),
    [
        ("rCrArGrUrC", "CAGUC", "rC as C, rA as A"),
        ("mC*mA*GfUfC", "CAGUC", "mC as C, mA as A, fU as U"),
        ("CmsAfsGUCm", "CAGUC", "Cm as C"),
        ("CAGUCdTdT&GACUGdTdT", "CAGUCUU&GACUGUU", "dT as U"),
        ("CAGUC[dT][dT]", "CAGUCUU", "[dT] as U"),
        ("+CA+GUC", "CAGUC", "+C as C"),
        ("/5Phos/rCAG/i2FU/C/3Bio/", "CAGUC", "left out: /5Phos/, /3Bio/"),
        ("5'-pppCAGUC-OH-3'", "CAGUC", "left out: ppp"),
        ("C(6MZ)G(PSU)(m5C)", "CAGUC", "(6MZ) as A, (PSU) as U, (m5C) as C"),
        ("CAIΨC", "CAGUC", "I as G, Ψ as U"),
        (
            'GCGGAUUUALCUCAGDDGGGAGAGCRCCAGABU#AAYAP?UGGAG7UC?UGUGTPCG"UCCACAGAAUUCGCACCA',
            TRNA,
            "L as G, D as U",
        ),
        ("CAGTC", "CAGUC", "looks like DNA"),
        ("CARYC", "CANNC", "unknown nucleotides: R, Y"),
        ("GGCAUCCAGU CCGAAUCGCA", "GGCAUCCAGUCCGAAUCGCA", "two pieces are one chain"),
    ],
)
def test_the_summary_says_what_was_taken_for_something_else(read, text, sequence, said):
    (target,) = read(f">a\n{text}\n")
    assert "&".join(target.chains) == sequence and said in target.note


@pytest.mark.parametrize(
    ("text", "sequence"),
    [
        ("CAGUTC", "CAGUUC"),
        ("CAG UCA GGA", "CAGUCAGGA"),
        ("5-CAGUC-3", "CAGUC"),
        ("CCAGUA:UACUGG", "CCAGUA&UACUGG"),
        ("5'-CCAGUA-3'\n5'-UACUGG-3'", "CCAGUA&UACUGG"),
        ("5′ CCAGUA 3′ / 5′ UACUGG 3′", "CCAGUA&UACUGG"),
        ("   1 gccuagagaa\n  11 aucuaggc", HAIRPIN),
        ("gccuagagaa aucuaggc    18", HAIRPIN),
    ],
)
def test_labels_numbers_and_separators(read, text, sequence):
    assert "&".join(read(f">a\n{text}\n")[0].chains) == sequence


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("RCRARGRU", "vendor's codes"),
        ("CAGeUC", "'e' at position 4"),
        ("CAG/iSp18/UC", "'/iSp18/' is unknown"),
        ("GG(CAG)4CC", "repeat"),
        ("CCAGUA UACUAG", "two strands"),
        ("CCAGUACAGUCAUU\nUGACUGUACUGGUU", "two strands"),
        ("5'-CCAGUA-3'\n3'-GGUCAU-5'", "from 5' to 3'"),
        ("1 gccuagagaa\n21 aucuaggc", "the number 21"),
        ("GGGAAACCC (((...)))", "dot-bracket follows"),
    ],
)
def test_a_sequence_with_two_readings_fails(read, text, cause):
    assert cause in read(f">a\n{text}\n")[0].problem


def test_a_line_of_x_holds_every_nucleotide_unpaired(read):
    assert read(f">a\n{HAIRPIN}\n{'x' * 18}\n") == [Target("a", (HAIRPIN,), (HELD_UNPAIRED,) * 18)]
    wrapped = f">a\n{HAIRPIN.lower()}\n{'x' * 10}\n{'x' * 8}\n"
    assert read(wrapped)[0].known == (HELD_UNPAIRED,) * 18


@pytest.mark.parametrize("heading", ["Sequence 5'-3'", "seq (5′→3′)", "5'-Sequence-3'"])
def test_a_heading_may_say_forwards_but_not_backwards(read, heading):
    sheet = "Oligo name;{}\na;" + HAIRPIN
    assert read(sheet.format(heading)) == [Target("a", (HAIRPIN,))]
    with pytest.raises(InputError, match="from 5' to 3'"):
        read(sheet.format(heading.translate(str.maketrans("35", "53"))))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (">a 3'->5'\nCAGUC", "header says 3' to 5'"),
        (">a\n; written 3' to 5'\nCAGUC", "comment says 3' to 5'"),
        ("# 3'-5'\nCAGUC", "comment says 3' to 5'"),
        ("id,sequence,stoichiometry\na,CCAUGG,A2", "counts copies"),
        ("id,sequence,topology\na,GGGAAACCC,Circular", "name it circular"),
        ("id,sequence,restraint file\na,GGGAAACCC,links.csv", "would not be read"),
        ("id,sequence,native_path\na,GGGAAACCC,a.pdb", "would not be read"),
        ("id,sequence,orientation\na,CAGUC,reverse", "says 3' to 5'"),
        ("id,sequence,antisense\na,CCAGUA,UACUGG", "second sequence"),
        ("id,sequence,copies\na,CCAUGG,2", "counts copies"),
        ("id,sequence,fold\na,GGGAAACCC,(((...)))", "name it structure"),
        ("id,sequence,probing\na,GGGAAACCC,a.shape", "would not be read"),
    ],
)
def test_what_else_is_said_of_a_sequence_is_not_ignored(read, text, cause):
    assert cause in read(text)[0].problem


@pytest.mark.parametrize(
    "text",
    [
        f"{HAIRPIN}\n",
        f"id,sequence,structure,notes\nmine,{HAIRPIN}\n",
        f"id,sequence,stoichiometry,topology,gel file\nmine,{HAIRPIN},A1,linear,a.tif\n",
        f"| id | sequence |\n|---|---|\n| mine | {HAIRPIN} |\n",
        f'target_id,sequence,all_sequences\nmine,{HAIRPIN},">1ABC_1|Chain A\n{HAIRPIN}"\n',
        SeqRecord(Seq(HAIRPIN), "mine", "mine", annotations={"molecule_type": "RNA"}).format("gb"),
    ],
)
def test_other_files_of_one_target(read, text):
    assert read(text) == [Target("mine", (HAIRPIN,))]


def test_genbank_records_read_as_biopython_reads_them(tmp_path):
    records = [
        SeqRecord(Seq(letters), name, name, "5S, 3 > 2", annotations={"molecule_type": "RNA"})
        for name, letters in (("first", TRNA * 3), ("second", HAIRPIN))
    ]
    SeqIO.write(records, tmp_path / "two.gb", "gb")
    assert read_targets(tmp_path / "two.gb") == [Target(r.id, (str(r.seq),)) for r in records]


@pytest.mark.parametrize("topology", ["linear", "circular"])
def test_a_genbank_record_says_whether_it_is_a_ring(read, topology):
    annotations = {"molecule_type": "RNA", "topology": topology}
    (target,) = read(SeqRecord(Seq(TRNA), "a", "a", annotations=annotations).format("gb"))
    assert target.circular == ("ring" in target.note) == (topology == "circular")


def test_a_list_without_names_is_not_one_sequence(read):
    with pytest.raises(InputError, match="give FASTA records"):
        read(f"{HAIRPIN}\nGGGAAACCC\n")


def test_a_workbook_gives_its_one_sheet_of_targets(tmp_path):
    book, path = Workbook(), tmp_path / "order.xlsx"
    book.active.append(["Read me first"])
    sheet = book.create_sheet("RNAs")
    for row in (["Plate 2"], [], ["ID", "Sequence"], [7, HAIRPIN], ["007", "CAG\nUCAGGAUC"]):
        sheet.append(row)
    book.save(path)
    assert read_targets(path) == [Target("7", (HAIRPIN,)), Target("007", ("CAGUCAGGAUC",))]
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="'RNAs' and 'RNAs Copy' both hold data"):
        read_targets(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="not a whole Excel workbook"):
        read_targets(path)
