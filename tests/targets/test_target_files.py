import csv
import gzip
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drfold_lib.errors import InputError
from drfold_lib.targets.reading import read_targets
from drfold_lib.targets.target import Target, folder_name

CLEAN = [
    Target("007", ("GGGAAACCC",), (8, 7, 6, -1, -1, -1, 2, 1, 0)),
    Target("NA", ("ACGU", "UUNA")),
]
FASTA = ">007\nGGGAAACCC\n(((...)))\n>NA\nACGU&UUNA\n"
SHEET = "id,sequence,structure\n007,GGGAAACCC,(((...)))\nNA,ACGU&UUNA,\n"
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("données et cibles")

    def read(content, name="targets.txt", **limits):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_targets(folder / name, **limits)

    return read


@pytest.mark.parametrize(
    "text",
    [
        FASTA,
        ">007 a hairpin\ngggaaaccc\n(((...))) ( -1.20)\n>NA\nACGT&TTRA",
        "> 007\nGGGA\nAACCC\n(((..\n.)))\n\n\n>NA\tduplex\n ACG U & UU NA \n",
        ">007\nGGGAAACCC\n<<<...\n>>>\n>NA\n5'-ACGU-3'&5'-UUXA-3'\n",
        "My RNAs\n; a comment\n" + FASTA,
        FASTA.replace("\n", "\r\n"),
        FASTA.replace("\n", "\r"),
        "\ufeff" + FASTA.replace(">NA", "\ufeff>NA"),
        SHEET,
        "\ufeff" + SHEET.replace("\n", "\r\n"),
        SHEET.replace(",", ";"),
        SHEET.replace(",", "\t"),
        SHEET.replace(",", " , "),
        SHEET.replace("...", "…"),
        "Screen 4, plate 2,,\n,,\n" + SHEET.replace("\n", ",,\n,,\n"),
        "sep=;\nNotes;SEQUENCE;Id;Structure\na, b;GGGAAACCC;007;(((...)))\n;ACGU&UUNA;NA\n",
        '"","id","sequence","structure"\n"1","007","GGGAA\nACCC","(((...)))"\n'
        '"2","NA","ACGU&UUNA",NA\n',
        SHEET.replace("NA,A", "id,sequence,structure\n# duplexes\nNA,A"),
    ],
)
def test_files_as_people_save_them_give_the_clean_result(read, text):
    assert read(text) == CLEAN
    assert read(gzip.compress(text.encode()), "targets.GZ") == CLEAN


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "empty"),
        ("MKTAYIAKQRQISFVKSHFSRQ", "protein"),
        ("MKHHHHHHSSRVMSK", "protein"),
        ("ACGU" * 501, "2004 nt is longer than the limit of 2000"),
        ("ACG-U", "gap, '-' at position 4"),
        ("ACG1U", "'1' at position 4"),
        ("3'-ACGU-5'", "from 5' to 3'"),
        ("ACGU&&A", "chain is empty"),
        ("&".join("A" * 63), "63 chains"),
        ("ACGU\n(.)", "3 characters and the sequence 4"),
        ("ACGU\n((.)", "position 1 of the structure is never closed"),
        ("AC&GU\n(&..)", "& is not where"),
    ],
)
def test_a_bad_record_fails_alone_with_its_line_and_cause(read, body, cause):
    *good, bad = read(f"{FASTA}>bad\n{body}\n")
    assert good == CLEAN
    assert bad.problem.startswith("targets.txt, line 6: ") and cause in bad.problem


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (FASTA + ">007 again\nACGU\n", "line 6: duplicate id '007', first used on line 1"),
        (SHEET + "\nNA,ACGU,\n", "line 5: duplicate id 'NA', first used on line 3"),
        ("ACGUACGU\n" + FASTA, "line 1: a sequence has no header"),
        ("id,sequence,structre\na,ACGU,....\n", "did you mean 'structure'"),
        ("id,sequence,ID\na,ACGU,b\n", "two id columns"),
        ('id,sequence\na,"ACGU\nb,ACGU\n', "line 2"),
        ("name,bases\na,ACGU\n", "columns id and sequence"),
        ("sequence\nACGU\n", "columns id and sequence"),
        ("", "no targets"),
        (FASTA.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_cut_gzip_file_is_refused(read):
    with pytest.raises(InputError, match="gzip"):
        read(gzip.compress(FASTA.encode())[:-9], "cut.gz")


def test_no_cell_that_would_change_the_prediction_is_ignored(read):
    plain, aligned, wide = read("id,sequence,msa\na,ACGU,\nb,ACGU,b.a3m\nc,ACGU,,b.a3m\n")
    assert not plain.problem
    assert "cannot read the msa 'b.a3m'" in aligned.problem
    assert "more cells than the header" in wide.problem


def test_a_huge_cell_fails_alone(read):
    huge, small = read(f"id,sequence\na,{'ACGU' * 50_000}\nb,ACGU\n")
    assert "200000 nt" in huge.problem and not small.problem


def test_paths_are_relative_to_the_sheet(tmp_path):
    native = tmp_path / "mes données" / "a b.pdb"
    native.parent.mkdir()
    native.touch()
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("id,sequence,native\na,ACGU,mes données/a b.pdb\nb,ACGU,b.pdb\n")
    found, lost = read_targets(sheet)
    assert found.native == native and "'b.pdb'" in lost.problem


def test_the_benchmark_fasta_reads_as_biopython_reads_it(shared):
    from Bio import SeqIO

    path = shared / "dev72" / "targets.fasta"
    expected = [Target(record.id, (str(record.seq),)) for record in SeqIO.parse(path, "fasta")]
    assert read_targets(path) == expected


chain_lists = st.lists(st.text("ACGUN", min_size=3, max_size=30), min_size=1, max_size=3)
ids = st.text(st.characters(categories=("L", "N", "P", "S")), min_size=1, max_size=12)
batches = st.dictionaries(ids, chain_lists.map(tuple), min_size=1, max_size=4)


@seeded
@given(batches, st.integers(1, 40), st.sampled_from(["\n", "\r\n", "\n\n"]), st.booleans())
def test_fasta_round_trip(read, batch, width, newline, as_dna):
    lines = []
    for name, chains in batch.items():
        text = "&".join(chains)
        text = text.replace("U", "T").lower() if as_dna else text
        lines += [f">{name} note", *re.findall(f".{{1,{width}}}", text)]
    assert read(newline.join(lines)) == [Target(*item) for item in batch.items()]


@seeded
@given(batches, st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
def test_sheet_round_trip(read, batch, delimiter, quoting):
    text = io.StringIO()
    rows = [("id", "sequence"), *((name, "&".join(chains)) for name, chains in batch.items())]
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert read(text.getvalue()) == [Target(*item) for item in batch.items()]


@seeded
@given(st.sampled_from(["", ">a\n", "id,sequence,native\n"]), st.text('>ACGUid,;"&(.)<~/#\n\t\0 é'))
def test_any_text_is_read_or_refused_in_one_line(read, start, text):
    try:
        targets = read(start + text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(t.problem or re.fullmatch("[ACGUN]+", "".join(t.chains)) for t in targets)


@seeded
@given(st.lists(st.text(min_size=1) | st.text("a./|_", min_size=1), unique=True))
def test_folders_are_safe_and_distinct(names):
    folders = [folder_name(name) for name in [*names, "x" * 300, "x" * 301]]
    assert len(set(folders)) == len(folders)
    assert all(re.fullmatch(r"[\w-][\w.-]{0,239}", folder, re.ASCII) for folder in folders)


@pytest.mark.parametrize("name", ["007", "NA", "tRNA-Phe_1.2"])
def test_a_plain_id_is_its_own_folder(name):
    assert folder_name(name) == name


def test_name_stands_for_id_only_where_there_is_none(read, caplog):
    assert read(SHEET.replace("id,", "Name,")) == CLEAN
    assert not caplog.text
    assert [target.id for target in read("Name,id,sequence\nfirst,a,ACGU\n")] == ["a"]
    assert "not reading 'Name'" in caplog.text


def test_chains_joined_another_way_are_told_the_right_one(read):
    assert "join chains with &" in read(">a\nGCGAUC+GAUCGC\n")[0].problem
