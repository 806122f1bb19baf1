"""Jobs that were written for AlphaFold 3, Boltz and Chai."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drfold_lib.errors import InputError
from drfold_lib.targets.reading import read_targets
from drfold_lib.targets.target import Target

TRIMER = [Target("job", ("GACUCG", "GACUCG", "CGAGUC"))]
BOLTZ = """version: 1
sequences:
  - rna:
      id: [A, B]
      sequence: GACUCG
      modifications:
        - {position: 4, ccd: PSU}
  - rna: {id: C, sequence: CGAGUC, cyclic: false, msa: empty}
"""


def alphafold(*others, **fields):
    rna = {"id": ["A", "B"], "sequence": "GACUCG", "unpairedMsa": "", "description": "top"}
    rna["modifications"] = [{"modificationType": "PSU", "basePosition": 4}]
    sequences = [{"rna": rna}, {"rna": {"id": "C", "sequence": "CGAGUC"}}, *others]
    job = {"name": "job", "modelSeeds": [1], "sequences": sequences, "bondedAtomPairs": None}
    return json.dumps(job | {"dialect": "alphafold3", "version": 4} | fields, indent=1)


def server(name, *others):
    rna = {"sequence": "GACUCG", "count": 2}
    rna["modifications"] = [{"modificationType": "CCD_PSU", "basePosition": 4}]
    sequences = [{"rnaSequence": rna}, {"rnaSequence": {"sequence": "CGAGUC", "count": 1}}]
    return {"name": name, "modelSeeds": [], "sequences": [*sequences, *others]}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")

    def read(text, name="job.txt"):
        (folder / name).write_text(text)
        return read_targets(folder / name)

    return read


@pytest.mark.parametrize(
    "text",
    [
        alphafold(),
        json.dumps([server("job")]),
        BOLTZ,
        ">A|rna\nGAC(PSU)CG\n>B|rna|empty\nGACUCG\n>C|RNA\nCGAGUC\n",
        ">rna|name=A\nGAC(PSU)CG\n>rna|name=B\nGACUCG\n>rna|name=C\nCGAGUC\n",
    ],
)
def test_a_job_is_one_complex(read, text):
    assert (targets := read(text)) == TRIMER
    assert targets[0].note == "modelled as the unmodified parent: (PSU) as U"


def test_chains_that_get_other_names_are_said_to(read):
    assert "chain NO is C" in read(BOLTZ.replace("id: C", "id: NO"), "job.yml")[0].note


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (alphafold({"protein": {"id": "P", "sequence": "GAGA"}}), "remove the protein P"),
        (alphafold({"dna": {"id": "D", "sequence": "GACT"}}), "remove the DNA D"),
        (alphafold({"ligand": {"id": "L", "ccdCodes": ["SAM"]}}), "remove the ligand L SAM"),
        (alphafold(bondedAtomPairs=[[["A", 1, "P"], ["A", 6, "O3'"]]]), "'bondedAtomPairs'"),
        (alphafold().replace('""', r'">a\nGACUCG\n>b\nGACUCC"'), "unpairedMsa"),
        (alphafold().replace('"basePosition": 4', '"basePosition": 7'), "from 1 to 6"),
        (BOLTZ + "  - ligand: {id: L, smiles: CCO}\n", "remove the ligand L CCO"),
        (BOLTZ + "properties:\n  - affinity: {binder: C}\n", "'properties' would not be read"),
        (">A|rna\nGACUCG\n>B|protein|b.a3m\nGAGA\n", "remove the protein B"),
    ],
)
def test_what_cannot_be_modelled_is_named_and_fails_the_target(read, text, cause):
    (target,) = read(text)
    assert target.id == "job" and cause in target.problem


def test_each_job_of_a_list_fails_alone(read):
    bad, good = read(json.dumps([server("salt", {"ion": {"ion": "MG"}}), server("job")]))
    assert [good] == TRIMER
    assert bad.problem == "job.txt, job 1: only RNA is modelled; remove the ion MG"


def test_an_alignment_is_found_beside_the_job(tmp_path):
    (tmp_path / "a.a3m").touch()
    rna = {"id": "A", "sequence": "GACUCG", "unpairedMsaPath": "a.a3m"}
    (tmp_path / "a.json").write_text(json.dumps({"sequences": [{"rna": rna}]}))
    assert read_targets(tmp_path / "a.json") == [Target("a", ("GACUCG",), msa=tmp_path / "a.a3m")]


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        (alphafold()[:-9], "job.json", "as JSON: .* line"),
        ("[" * 5000, "job.json", "as JSON"),
        (BOLTZ + " - [", "job.yaml", "as YAML: .* line"),
        ("models: 3\n", "job.yaml", "no list of sequences"),
    ],
)
def test_a_broken_job_is_refused(read, text, name, cause):
    with pytest.raises(InputError, match=cause):
        read(text, name)


names = st.sampled_from(["id", "sequence", "count", "modifications", "position", "ccd", "msa"])
values = st.recursive(
    st.none() | st.integers() | st.sampled_from(["A", "GACU", "PSU", "", 1.5, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(st.dictionaries(names, values, max_size=2))
def test_any_fields_are_read_or_fail_the_target(read, fields):
    (target,) = read(json.dumps({"sequences": [{"rna": {"sequence": "GACU"} | fields}]}))
    assert target.problem or set(target.chains) <= {"GACU", "UACU", "GUCU", "GAUU", "A"}
