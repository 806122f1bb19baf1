import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from drfold_lib.cli.main import app
from drfold_lib.structure.writing import write_structure


@pytest.fixture(scope="session")
def inputs(predicted, tmp_path_factory):
    """A hairpin, two like strands and a pseudoknot, with two peers' slightly wrong models."""
    folder, chance = tmp_path_factory.mktemp("inputs"), np.random.default_rng(0)
    natives = {
        "1HPN_A": predicted("hairpin"),
        "2STR_A": predicted("trna").select(np.arange(14)),
        "2STS_A": predicted("trna").select(np.arange(13)),
        "knot": predicted("knot"),
    }
    (folder / "targets.fa").write_text("".join(f">{k}\n{v.sequence}\n" for k, v in natives.items()))
    for name, native in natives.items():
        write_structure(native, folder / "natives" / f"{name}.pdb")
        for peer, error in {"DRfold": 0.05, "RhoFold": 0.4}.items():
            moved = native.coordinates + chance.normal(0, error, (len(native), 1, 3))
            path = folder / "peer_models" / name / f"{peer}.pdb"
            write_structure(replace(native, coordinates=moved), path)
    return folder


class Lab:
    """Runs the command in a folder that holds a copy of the inputs."""

    def __init__(self, folder):
        self.folder = folder

    def invoke(self, *arguments):
        result = CliRunner().invoke(
            app, ["benchmark", *map(str, arguments)], catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result

    def run(self, *options, targets="targets.fa", runs="none"):
        return self.invoke(targets, "-o", "out", "--natives", "natives", "--runs", runs, *options)

    def table(self, name, *index):
        table = pd.read_csv(self.folder / "out" / f"{name}.tsv", sep="\t")
        return table.set_index(list(index)).sort_index()


@pytest.fixture
def lab(inputs, tmp_path, monkeypatch):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return Lab(tmp_path)
