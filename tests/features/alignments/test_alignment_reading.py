import gzip

import numpy as np
import pytest

from drfold_lib.errors import InputError
from drfold_lib.features.alignments.reading import a3m_text, read_alignment
from drfold_lib.structure.nucleotides import decode

QUERY = "GGACUUCGGUCC"
ROWS = [QUERY, "GCACUUCGGUGC", "NGACUNCGGUCN"]
A3M = ">q\nGGACUUCGGUCC\n>a one\nGCACUUaaCGGUGC\n>b\n-GACUNCGGUC-\n"
FORMS = {
    "a3m": A3M,
    "a2m": ">q\nGGACUU..CGGUCC\n>a\nGCACUUaaCGGUGC\n>b\n-GACUR..CGGUC-\n",
    "wrapped DNA": ">q\nGGACTT--\nCGGTCC\n\n>a\nGCACTTAA\nCGGTGC\n>b\n-GACT---\nCGGTC-\n",
    "lower case": ">q\nggacuu--cggucc\n>a\ngcacuuaacggugc\n>b\n-gacu---cgguc-\n",
    "query second": ">a\nGCACUUAACGGUGC\n>q\nGGACUU--CGGUCC\n>b\n-GACU---CGGUC-\n",
    "Windows": "\ufeffMy family\r\n" + A3M.replace("\n", " \r\n"),
    "annotated": "#A3M#\n>ss_pred\n((((....))))\n" + A3M + ">empty\n------------\n",
    "two chains": ">q\nGGACUU&CGGUCC\n>a\nGCACUU&CGGUGC\n>b\n-GACU-&CGGUC-\n",
    "clustal": "CLUSTAL O(1.2.4) multiple sequence alignment\n\n"
    "q  GGACUU--\t6\na  GCACUUAA\t8\nb  -GACU---\t4\n     ***\n\n"
    "q  CGGUCC\t12\na  CGGUGC\t14\nb  CGGUC-\t9\n   ****\n",
    "stockholm": "# STOCKHOLM 1.0\nother ACGU\n//\n# STOCKHOLM 1.0\n#=GF ID x\n"
    "q GGACUU..\na GCACUUaa\nb ~GACU-..\n#=GC SS_cons <<<<....\n\n"
    "q CGGUCC\na CGGUGC\nb CGGUC~\n//\n",
}


def read(tmp_path, text, query=QUERY):
    (tmp_path / "msa.txt").write_bytes(text.encode())
    return [decode(row) for row in read_alignment(tmp_path / "msa.txt", (query,)).rows]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(tmp_path, form):
    assert read(tmp_path, FORMS[form]) == ROWS


def test_the_others_have_gaps_where_the_query_itself_has_an_insertion(tmp_path):
    assert read(tmp_path, ">q\nGGAcuUCGGUCC\n>a\nGCAUCGGUGC\n") == [QUERY, "GCANNUCGGUGC"]


def test_what_we_write_we_read_even_compressed(tmp_path):
    (tmp_path / "a.a3m").write_text(A3M)
    alignment = read_alignment(tmp_path / "a.a3m", (QUERY,))
    (tmp_path / "b.a3m.gz").write_bytes(gzip.compress(a3m_text(alignment).encode()))
    again = read_alignment(tmp_path / "b.a3m.gz", (QUERY[:5], QUERY[5:]))
    np.testing.assert_array_equal(again.rows, alignment.rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no aligned sequences"),
        ("1 12\nq GGACUUCGGUCC\n", "give A3M"),
        ("CLUSTAL W\n\nq GGACUU CGGUCC\n", "line 3"),
        (A3M.replace("GGACUUCGGUCC", "GGACUACGGUCC"), "has A at position 6, not U"),
        (">q\nGGACUUCGGUCCA\n", "has 13 nt, not 12"),
        (A3M + ">short\nGGAC\n", "'short' has 4 columns"),
        (A3M + ">odd\nGGACUUCGGU1C\n", "'odd' has '1'"),
        ("# STOCKHOLM 1.0\nq GGACUUCGGUCC\n", "cut short"),
        ("# STOCKHOLM 1.0\nq GGACUU CGGUCC\n//\n", "line 2"),
    ],
)
def test_a_bad_alignment_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"msa.txt: .*{message}"):
        read(tmp_path, text)
