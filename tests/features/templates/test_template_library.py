import datetime
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from typer.testing import CliRunner

from drfold_lib.cli.library import app
from drfold_lib.errors import InputError
from drfold_lib.features.templates import library as storage
from drfold_lib.features.templates.building import build_library
from drfold_lib.features.templates.library import LIBRARY_FILE, Library
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure


@pytest.fixture
def structures(entry_bytes, tmp_path):
    folder = tmp_path / "my structures"
    folder.mkdir()
    (folder / "1l2x.cif.gz").write_bytes(entry_bytes("knot"))
    (folder / "1f1t.cif.gz").write_bytes(entry_bytes("hairpin", "2000-09-04"))
    return folder


def run_build(*arguments):
    return CliRunner().invoke(app, ["build", *map(str, arguments)], catch_exceptions=False).output


def test_a_library_holds_the_files_coordinates_and_release_dates(structures, tmp_path):
    build_library(structures, tmp_path / "lib")
    library = Library.open(tmp_path / "lib")
    assert library.names.tolist() == ["1f1t_A", "1l2x_A"]
    assert library[1].release_date == datetime.date(2002, 3, 22)
    beads = read_structure(structures / "1l2x.cif.gz").beads
    np.testing.assert_allclose(library[1].beads, beads, atol=1e-4)
    assert library.fingerprint == Library.from_templates([library[0], library[1]]).fingerprint


def test_a_rebuild_reads_only_what_changed_and_equals_a_fresh_build(
    entry_bytes, structures, tmp_path
):
    def build(name):
        return build_library(structures, tmp_path / name), Library.open(tmp_path / name)

    _, first = build("lib")
    report, second = build("lib")
    assert (report.parsed, second.fingerprint) == (0, first.fingerprint)
    (structures / "1f1t.cif.gz").unlink()
    (structures / "1l2x.cif.gz").write_bytes(entry_bytes("trna"))
    report, third = build("lib")
    assert (report.parsed, len(third)) == (1, 1)
    assert first.fingerprint != third.fingerprint == build("fresh")[1].fingerprint
    assert len(list((tmp_path / "lib" / "parsed").iterdir())) == 1
    assert first.names.tolist() == ["1f1t_A", "1l2x_A"], "an open library outlives a rebuild"


def test_copies_give_way_to_the_oldest_but_other_shapes_stay(entry_bytes, predicted, tmp_path):
    trna = predicted("trna")
    (tmp_path / "1fir.cif.gz").write_bytes(entry_bytes("trna"))
    write_structure(trna, tmp_path / "0copy.pdb")
    write_structure(replace(trna, coordinates=trna.coordinates * 1.25), tmp_path / "open.v2.PDB")
    report = build_library(tmp_path, tmp_path / "lib")
    assert Library.open(tmp_path / "lib").names.tolist() == ["1fir_A", "open.v2_A"]
    assert report.undated == 1


def test_unreadable_files_are_listed_and_skipped_on_every_run(structures, tmp_path):
    (structures / "empty.pdb").write_text("")
    (structures / "page.cif").write_text("<html>Not found</html>")
    (structures / "cut.cif.gz").write_bytes((structures / "1l2x.cif.gz").read_bytes()[:2000])
    for _ in range(2):
        result = CliRunner().invoke(app, ["build", str(structures), "-o", str(tmp_path / "lib")])
        assert result.exit_code == 0
        assert "2 templates" in result.output and "3 skipped" in result.output
        listed = (tmp_path / "lib" / "skipped.tsv").read_text()
        assert all(name in listed for name in ("empty.pdb", "page.cif", "cut.cif.gz"))


def test_a_folder_with_nothing_usable_leaves_the_library_as_it_was(structures, tmp_path):
    build_library(structures, tmp_path / "lib")
    (tmp_path / "bad").mkdir()
    with pytest.raises(InputError, match="holds no file"):
        build_library(tmp_path / "bad", tmp_path / "lib", replacing=True)
    (tmp_path / "bad" / "empty.pdb").write_text("")
    with pytest.raises(InputError, match="no file gives a template"):
        build_library(tmp_path / "bad", tmp_path / "lib", replacing=True)
    assert len(Library.open(tmp_path / "lib")) == 2


def test_other_folders_and_files_are_not_taken_for_a_library(structures):
    with pytest.raises(InputError, match="holds other files"):
        build_library(structures, structures)
    with pytest.raises(InputError, match="cannot be the library's folder"):
        build_library(structures, structures / "1l2x.cif.gz")
    with pytest.raises(InputError, match="not a template library"):
        Library.open(structures)


@pytest.mark.parametrize("kept", [0, 50, 1000])
def test_a_damaged_library_is_refused_and_a_rebuild_mends_it(structures, tmp_path, kept):
    build_library(structures, tmp_path / "lib")
    for path in (tmp_path / "lib").rglob("*.npy"):
        path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="build` again"):
        Library.open(tmp_path / "lib")
    assert build_library(structures, tmp_path / "lib").parsed == 2
    assert len(Library.open(tmp_path / "lib")) == 2


@pytest.mark.filterwarnings("ignore:invalid escape")
def test_no_changed_byte_gives_another_library(structures, tmp_path):
    build_library(structures, tmp_path / "lib")
    whole = Library.load(tmp_path / "lib" / LIBRARY_FILE)
    data, rng = (tmp_path / "lib" / LIBRARY_FILE).read_bytes(), np.random.default_rng(0)
    refused = 0
    for place in [*range(0, 700, 2), *rng.integers(len(data), size=50)]:
        changed = bytes([data[place] ^ 1 << rng.integers(8)])
        (tmp_path / "a.npy").write_bytes(data[:place] + changed + data[place + 1 :])
        try:
            found = Library.load(tmp_path / "a.npy")
        except InputError as error:
            refused += "a.npy" in str(error) and "build` again" in str(error)
        else:
            np.testing.assert_equal(vars(found), vars(whole))
    assert refused > 300


def test_a_rebuild_does_not_take_over_damage_in_its_cache(structures, tmp_path):
    build_library(structures, tmp_path / "lib")
    whole = Library.open(tmp_path / "lib").fingerprint
    for path in (tmp_path / "lib").rglob("*.npy"):
        data = path.read_bytes()
        path.write_bytes(data[:-400] + b"damage" + data[-394:])
    with pytest.raises(InputError, match=r"library\.npy: is damaged"):
        Library.open(tmp_path / "lib")
    assert build_library(structures, tmp_path / "lib").parsed == 2
    assert Library.open(tmp_path / "lib").fingerprint == whole


@pytest.mark.parametrize("recorded", [True, False])
def test_other_structures_replace_a_library_only_when_asked(
    entry_bytes, structures, tmp_path, recorded
):
    library, other = tmp_path / "lib", tmp_path / "other"
    build_library(structures, library)
    if not recorded:
        (library / "origin.json").unlink()
    other.mkdir()
    (other / ("1l2x.cif.gz" if recorded else "mine.cif.gz")).write_bytes(entry_bytes("trna"))
    with pytest.raises(InputError, match="other lacks 2 of its files.*--replace"):
        run_build(other, "-o", library)
    assert len(Library.open(library)) == 2
    assert "1 templates, 0 of them undated; it had 2" in run_build(
        other, "-o", library, "--replace"
    )


def test_a_folder_may_move_or_be_linked_into_a_larger_one(entry_bytes, structures, tmp_path):
    build_library(structures, tmp_path / "lib")
    build_library(shutil.move(structures, tmp_path / "moved"), tmp_path / "lib")
    (tmp_path / "all").mkdir()
    (tmp_path / "all" / "old").symlink_to(tmp_path / "moved")
    (tmp_path / "all" / "new.cif.gz").write_bytes(entry_bytes("trna"))
    report = build_library(tmp_path / "all", tmp_path / "lib")
    assert (report.templates, report.parsed) == (3, 1)


def test_names_in_latin_1_are_spelled_out(structures, tmp_path):
    (structures / "1l2x.cif.gz").rename(structures / os.fsdecode(b"caf\xe9.cif.gz"))
    (structures / os.fsdecode(b"vid\xe9.pdb")).touch()
    folder = tmp_path / os.fsdecode(b"biblioth\xe8que")
    assert "vid\\xe9.pdb" in run_build(structures, "-o", folder)
    assert "vid\\xe9.pdb" in (folder / "skipped.tsv").read_text("utf-8")
    library = Library.open(folder)
    assert library.names[1] == "caf\\xe9_A"
    released = replace(library, names=np.array(["a_A", os.fsdecode(b"caf\xe9_A")]))
    assert released[1].name == "caf\\xe9_A"


def test_coordinates_in_nm_give_no_template(predicted, structures, tmp_path):
    trna = predicted("trna")
    write_structure(replace(trna, coordinates=trna.coordinates / 10), structures / "small.pdb")
    report = build_library(structures, tmp_path / "lib")
    assert report.templates == 2 and "in nm" in report.skipped[structures / "small.pdb"]


@pytest.mark.parametrize("suffix", [".pdb", ".cif"])
@pytest.mark.parametrize("overlaid", [False, True])
def test_a_symmetry_mate_completes_a_duplex(predicted, tmp_path, suffix, overlaid):
    duplex = predicted("duplex")
    one, two = (duplex.select(np.arange(10) + start) for start in (0, 10))
    motion = Frames.fit(one.atom("C4'"), (one if overlaid else two).atom("C4'"))
    shift = motion.apply(np.zeros((1, 3)))[0]
    matrix = np.c_[(motion.apply(np.eye(3)) - shift).T, shift]
    path = tmp_path / f"half{suffix}"
    write_structure(one, path)
    operators = list(enumerate((np.eye(3, 4), matrix), start=1))
    if suffix == ".pdb":
        rows = ["BIOMOLECULE: 1", "APPLY THE FOLLOWING TO CHAINS: A"] + [
            f"  BIOMT{k} {number:3}{x:10.6f}{y:10.6f}{z:10.6f}{t:15.5f}"
            for number, operator in operators
            for k, (x, y, z, t) in enumerate(operator, start=1)
        ]
        path.write_text("".join(f"REMARK 350 {row}\n" for row in rows) + path.read_text())
    else:
        tags = [
            f"matrix[{i}][{j}]" if j < 4 else f"vector[{i}]"
            for i in (1, 2, 3)
            for j in (1, 2, 3, 4)
        ]
        document = gemmi.cif.read(str(path))
        table = document[0].init_loop("_pdbx_struct_oper_list.", ["id", "type", *tags])
        for number, operator in operators:
            table.add_row([str(number), "?", *map(str, operator.ravel())])
        assembly = ["id", "details", "method_details", "oligomeric_details", "oligomeric_count"]
        document[0].init_loop("_pdbx_struct_assembly.", assembly).add_row(list("1???2"))
        generator = ["assembly_id", "oper_expression", "asym_id_list"]
        document[0].init_loop("_pdbx_struct_assembly_gen.", generator).add_row(["1", "1,2", "A"])
        document.write_file(str(path))
    build_library(tmp_path, tmp_path / "lib")
    library = Library.open(tmp_path / "lib")
    template = library[0]
    assert len(library) == 1
    if overlaid:
        assert template.name == "half_A"
    else:
        assert template.name == "half_A+A-2" and template.partners[:2].tolist() == [19, 18]
        np.testing.assert_allclose(template.beads[10:, 1], two.atom("C4'"), atol=1.5)


def test_another_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT", 99)
        Library.from_templates([]).save(tmp_path / LIBRARY_FILE)
    with pytest.raises(InputError, match="format 99"):
        Library.open(tmp_path)


def test_libraries_and_hits_need_no_numba():
    code = (
        "import sys; from drfold_lib.features.templates import hits, library; "
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
