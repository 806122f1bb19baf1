import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import drfold_lib
from drfold_lib.cli.main import app
from drfold_lib.errors import InputError
from drfold_lib.features.templates.building import build_library
from drfold_lib.features.templates.default import default_folder
from drfold_lib.features.templates.library import Library
from drfold_lib.pipeline.planning.plan import Plan
from drfold_lib.pipeline.results.folder import ResultFolder

HAIRPIN = "GGCACUUCGGUGCC"


@pytest.fixture(autouse=True)
def fetch(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    Path("a.fasta").write_text(f">a\n{HAIRPIN}\n")
    shutil.copytree(Path(__file__).parents[1] / "models", "known")
    return lambda: build_library(Path("known"), default_folder())


def predict(*options):
    """What the command says, and the digests that its plan records."""
    arguments = ["predict", "a.fasta", "-o", "out", "--until", "secondary", *options]
    said = CliRunner().invoke(app, arguments, catch_exceptions=False).output
    return said, Plan.read(ResultFolder(Path("out")).current_run()).contents


def test_a_fetched_library_is_used_named_and_recorded_until_it_is_turned_off(fetch):
    fetch()
    fingerprint = Library.open(default_folder()).fingerprint
    for _ in range(2):
        said, recorded = predict("--max-template-date", "2020-12-31")
        assert f"4 templates, hash {fingerprint[:12]}" in said and fingerprint in recorded.values()
    said, recorded = predict("--no-library")
    assert "library:" not in said and fingerprint not in recorded.values()
    with pytest.raises(InputError, match="give one"):
        predict("--no-library", "--library", "lib")


def test_a_folder_that_was_made_without_it_goes_on_without_it(fetch):
    assert "run `drfold library fetch`" in predict()[0]
    fetch()
    said, recorded = predict()
    assert "add --library" in said and str(default_folder()) not in recorded


def test_python_uses_it_too(fetch):
    fetch()
    (default_folder() / "library.npy").write_bytes(b"damaged")
    with pytest.raises(InputError, match=r"library\.npy: is damaged"):
        drfold_lib.predict(HAIRPIN)
