import gzip
import zipfile

import pytest

from drfold_lib.errors import InputError
from drfold_lib.features.alignments import reading as alignments
from drfold_lib.targets import reading
from drfold_lib.targets.reading import read_targets


def endless(path, start, piece):
    """3 GB of text in a small gzip file, whose end is never reached and may as well be cut off."""
    block = gzip.compress(piece * (3_000_000 // len(piece)), 1)
    path.write_bytes(gzip.compress(start) + block * 1000 + block[:20])
    return path


def test_a_huge_fasta_file_in_a_small_gzip(tmp_path, monkeypatch):
    path = endless(tmp_path / "a.fa.gz", b">a\n", b"ACGU")
    monkeypatch.setattr(reading, "MAX_MEGABYTES", 5)
    monkeypatch.setattr(alignments, "MAX_MEGABYTES", 6)
    with pytest.raises(InputError, match="limit of 5 MB"):
        read_targets(path)
    with pytest.raises(InputError, match="limit of 6 MB"):
        alignments.read_alignment(path, ("ACGU",))


@pytest.mark.parametrize("column", ["structure", "shape", "restraints"])
def test_a_huge_file_of_knowledge_fails_its_target(tmp_path, column):
    endless(tmp_path / "a.gz", b"", b"1 2\n")
    (tmp_path / "sheet.csv").write_text(f"id,sequence,{column}\na,ACGU,a.gz\nb,ACGU,\n")
    huge, small = read_targets(tmp_path / "sheet.csv")
    assert "limit of" in huge.problem and not small.problem


def test_too_many_targets(tmp_path, monkeypatch):
    (tmp_path / "a.fa").write_text("".join(f">{n}\nACGU\n" for n in range(4)))
    monkeypatch.setattr(reading, "MAX_TARGETS", 4)
    assert len(read_targets(tmp_path / "a.fa")) == 4
    monkeypatch.setattr(reading, "MAX_TARGETS", 3)
    with pytest.raises(InputError, match="limit of 3 targets"):
        read_targets(tmp_path / "a.fa")


def test_a_workbook_that_unpacks_to_too_much(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 31_000_000)
    with pytest.raises(InputError, match="limit of 30 MB"):
        read_targets(tmp_path / "a.xlsx")


def test_an_endless_line(tmp_path):
    (tmp_path / "a.fa").write_text(">a\n" + "A C " * 8_000_000)
    with pytest.raises(InputError, match="limit of 30,000,000 characters"):
        read_targets(tmp_path / "a.fa")


def test_a_huge_job(tmp_path):
    (tmp_path / "a.yaml").write_text("sequences:\n" + "- rna: {sequence: ACGU}\n" * 10_000)
    with pytest.raises(InputError, match="limit of 200,000 characters"):
        read_targets(tmp_path / "a.yaml")
