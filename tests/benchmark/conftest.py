import shutil
import tarfile

import pandas as pd
import pytest
from typer.testing import CliRunner

from drfold_lib.cli.main import app

IDS = ("6YMC_A", "7EDL_A", "7EDM_A", "R1117")


@pytest.fixture(scope="session")
def dev72(shared):
    return shared / "dev72"


@pytest.fixture(scope="session")
def inputs(dev72, tmp_path_factory):
    """Four short targets, with their natives and two peers' models."""
    folder = tmp_path_factory.mktemp("inputs")
    sequences = pd.read_csv(dev72 / "targets.tsv", sep="\t", index_col="target")["sequence"]
    (folder / "targets.fa").write_text("".join(f">{name}\n{sequences[name]}\n" for name in IDS))
    (folder / "natives").mkdir()
    for name in IDS:
        shutil.copy(dev72 / "natives" / f"{name}.pdb.gz", folder / "natives")
    wanted = {f"peer_models/{name}/{peer}.pdb" for name in IDS for peer in ("DRfold", "RhoFold")}
    with tarfile.open(dev72 / "peer_models.tar.xz") as archive:
        archive.extractall(folder, (one for one in archive if one.name in wanted), filter="data")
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
