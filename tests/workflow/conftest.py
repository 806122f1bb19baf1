"""Whole runs of the real workflow, on targets small enough to take seconds."""

import csv
import subprocess
import sys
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
        """Every file that a user sees, and every hidden one among the predictions."""
        out = self.folder / "out"
        paths = [out / "summary.tsv", *out.glob("predictions/*/*")]
        return {str(path.relative_to(out)): path.read_bytes() for path in paths}

    def table(self, name="summary.tsv"):
        with (self.folder / "out" / name).open(newline="") as file:
            return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """A finished run on one core, which every other way of running must equal."""
    project = Project(tmp_path_factory.mktemp("undisturbed"), "{1} 'a' $HOME")
    project.predict()
    return project


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parents[2]
