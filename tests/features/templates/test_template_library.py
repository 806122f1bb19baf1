import datetime
import gzip
import shutil
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from drfold_lib.cli.library import app
from drfold_lib.errors import InputError
from drfold_lib.features.templates import library as storage
from drfold_lib.features.templates.building import build_library
from drfold_lib.features.templates.library import LIBRARY_FILE, Library
from drfold_lib.structure.reading import read_structure


@pytest.fixture
def structures(shared, tmp_path):
    folder = tmp_path / "my structures"
    folder.mkdir()
    for name in ("1l2x.cif.gz", "1f1t.cif.gz"):
        shutil.copyfile(shared / "entries" / name, folder / name)
    return folder


def atoms_only(path, stretch=1.0):
    """A PDB file's atoms without its dates, stretched along x."""
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    return "".join(
        f"{line[:30]}{float(line[30:38]) * stretch:8.3f}{line[38:]}\n"
        for line in lines
        if line.startswith(("ATOM", "HETATM"))
    )


def test_a_library_holds_the_files_coordinates_and_release_dates(structures, tmp_path):
    build_library(structures, tmp_path / "lib")
    library = Library.open(tmp_path / "lib")
    assert library.names.tolist() == ["1f1t_A", "1l2x_A"]
    assert library[1].release_date == datetime.date(2002, 3, 22)
    beads = read_structure(structures / "1l2x.cif.gz").beads
    np.testing.assert_allclose(library[1].beads, beads, atol=1e-4)
    assert library.fingerprint == Library.from_templates([library[0], library[1]]).fingerprint


def test_a_rebuild_reads_only_what_changed_and_equals_a_fresh_build(shared, structures, tmp_path):
    def build(name):
        return build_library(structures, tmp_path / name), Library.open(tmp_path / name)

    _, first = build("lib")
    report, second = build("lib")
    assert (report.parsed, second.fingerprint) == (0, first.fingerprint)
    (structures / "1f1t.cif.gz").unlink()
    shutil.copyfile(shared / "entries" / "1kuq.cif.gz", structures / "1l2x.cif.gz")
    report, third = build("lib")
    assert (report.parsed, len(third)) == (1, 1)
    assert first.fingerprint != third.fingerprint == build("fresh")[1].fingerprint
    assert len(list((tmp_path / "lib" / "parsed").iterdir())) == 1
    assert first.names.tolist() == ["1f1t_A", "1l2x_A"], "an open library outlives a rebuild"


def test_copies_give_way_to_the_oldest_but_other_shapes_stay(shared, tmp_path):
    original = shared / "entries" / "1fir.pdb.gz"
    shutil.copyfile(original, tmp_path / original.name)
    (tmp_path / "0copy.pdb").write_text(atoms_only(original))
    (tmp_path / "open.v2.PDB").write_text(atoms_only(original, stretch=1.25))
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
        build_library(tmp_path / "bad", tmp_path / "lib")
    (tmp_path / "bad" / "empty.pdb").write_text("")
    with pytest.raises(InputError, match="no file gives a template"):
        build_library(tmp_path / "bad", tmp_path / "lib")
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
