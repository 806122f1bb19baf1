"""Whole runs of the real workflow, on targets small enough to take seconds."""

import csv
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest

DRFOLD = Path(sys.executable).with_name("drfold")
SHEET = """id,sequence,structure
hairpin,GGCACUUCGGUGCC,(((((....)))))
URS0000|duplex/1-12,GCGNUC&GAUCGC,
"""


class Project:
    """A folder with an awkward name, a sheet in it, and commands that run there."""

    def __init__(self, folder, name="mes résultats, 2"):
        self.folder = folder / name
        self.folder.mkdir()
        (self.folder / "sheet.csv").write_text(SHEET)

    def command(self, *arguments, program=DRFOLD):
        return [str(program), *map(str, arguments)]

    def run(self, command, expect=0, **options):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **options)
        assert done.returncode == expect, done.stdout + done.stderr
        return done

    def predicting(self, *options, **program):
        return self.command("predict", "sheet.csv", "-o", "out", "--models", 2, *options, **program)

    def predict(self, *options, expect=0, **popen):
        return self.run(self.predicting(*options), expect, **popen)

    def start(self, *options):
        log = (self.folder / "log").open("a")
        return subprocess.Popen(
            self.predicting(*options), cwd=self.folder, stdout=log, stderr=log, process_group=0
        )

    def published(self):
        """A digest of every file of a target, hidden ones too, and of the summary."""
        out = self.folder / "out"
        paths = [out / "summary.tsv", *out.glob("predictions/*/*.*"), *out.glob("report/targets/*")]
        return {str(path.relative_to(out)): sha256(path.read_bytes()).hexdigest() for path in paths}

    def table(self, name="summary.tsv"):
        with (self.folder / "out" / name).open(newline="") as file:
            return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    return lambda *name: Project(tmp_path_factory.mktemp("project"), *name)


@pytest.fixture
def project(new_project):
    return new_project()


@pytest.fixture(scope="session")
def undisturbed(new_project):
    """A small run, made without Snakemake, which every other way of running must equal."""
    project = new_project("{1} 'a' $HOME")
    project.predict()
    return project


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parents[2]
