"""Result folders filled with a known tRNA in place of predictions, and a browser to open them."""

import dataclasses
import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from scipy.spatial.transform import Rotation

from drfold_lib.pipeline.planning.plan import Row
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.publishing import Publication
from drfold_lib.pipeline.results.summary import (
    Outcome,
    publish_report,
    report_path,
    summary_is_current,
)
from drfold_lib.structure.model import Structure
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure
from drfold_lib.targets.target import folder_name


class Study:
    """Targets whose first model is the native itself, moved, and whose second has a shifted end."""

    def __init__(self, folder, trna):
        self.results, self.rows = ResultFolder(folder / "out #1"), {}
        self.native = folder / "native.cif"
        write_structure(trna.select(np.r_[2:30, 34 : len(trna)]), self.native)
        turn = Rotation.from_rotvec([1, 2, 0.5]).as_matrix()
        self.first = Structure.from_chains(trna.chains, trna.coordinates @ turn + 30)
        shift = 20 * (np.arange(len(trna)) >= 70)[:, None, None]
        second = Structure.from_chains(trna.chains, trna.coordinates + shift)
        self.confidence = np.where(np.arange(len(trna)) < 40, 95.0, 30.0)
        self.files = {"models.tsv": b"rank\tconfidence\ttemplates\n1\t0.7500\t1ehz_A\n2\t0.5\t\n"}
        self.files["templates.tsv"] = b"name\tscore\n4tna_A\t0.6123\n"
        for rank, model in enumerate([self.first, second], start=1):
            write_structure(model, folder / "model.pdb", self.confidence)
            self.files[f"model_{rank}.pdb"] = (folder / "model.pdb").read_bytes()

    def add(self, name, key="key", native="", **more):
        """Publish a target; `more` are further files, with `_` for the dot in their names."""
        folder = folder_name(name)
        files = self.files | {file.replace("_", "."): content for file, content in more.items()}
        facts = {"confidence": 0.75, "message": ""}
        Publication.of_target(self.results, "models", folder).publish(key, files, facts)
        self.rows[name] = Row(name, folder, len(self.first), product_key=key, native=str(native))

    def publish(self, *others):
        ours = [Outcome(row, "ok", confidence=0.75, has_models=True) for row in self.rows.values()]
        publish_report(self.results, [*ours, *others])
        return report_path(self.results)

    def is_current(self):
        return summary_is_current(self.results, list(self.rows.values()))

    def view_file(self, name):
        return report_path(self.results).parent / "targets" / f"{folder_name(name)}.js"


@pytest.fixture(scope="session")
def trna(shared):
    read = read_structure(shared / "dev72" / "natives" / "7EQJ_A.pdb.gz")
    return dataclasses.replace(read, numbers=np.arange(1, len(read) + 1))


@pytest.fixture
def study(tmp_path, trna):
    return Study(tmp_path, trna)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def tab(browser):
    """A tab with no network. Any script error, dialogue or request beyond the disk fails a test."""
    tab, faults = browser.new_page(viewport={"width": 1000, "height": 800}, offline=True), []
    tab.set_default_timeout(90_000)
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    local = ("file:", "data:", "blob:")
    tab.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield tab
    tab.close()
    assert faults == []
