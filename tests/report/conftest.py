"""Result folders filled with one stored prediction, and browsers to open them."""

import contextlib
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
from drfold_lib.structure.writing import write_structure
from drfold_lib.targets.target import folder_name


class Study:
    """Targets whose first model is the native itself, moved, and whose second has a shifted end."""

    def __init__(self, folder, trna):
        self.results, self.rows, self.columns = ResultFolder(folder / "out #1"), {}, {}
        self.native = folder / "native.cif"
        write_structure(trna.select(np.r_[2:30, 34 : len(trna)]), self.native)
        turn = Rotation.from_rotvec([1, 2, 0.5]).as_matrix()
        self.first = Structure.from_chains(trna.chains, trna.coordinates @ turn + 30)
        shift = 20 * (np.arange(len(trna)) >= 70)[:, None, None]
        second = Structure.from_chains(trna.chains, trna.coordinates + shift)
        self.confidence = np.where(np.arange(len(trna)) < 40, 95.0, 30.0)
        self.files = self.model_files(self.first, second, second)
        self.files["templates.tsv"] = b"name\tscore\n1ehz_A\t0.8\n4tna_A\t0.6123\n"

    def model_files(self, *models):
        rows = ["rank\tconfidence\ttemplates", "1\t0.7500\t1ehz_A", "2\t0.5\t", "3\t0.31\t1ehz_A"]
        files = {"models.tsv": "\n".join(rows[: len(models) + 1]).encode()}
        for rank, model in enumerate(models, start=1):
            for suffix in ("pdb", "cif"):
                path = self.native.with_name(f"model_{rank}.{suffix}")
                write_structure(model, path, np.resize(self.confidence, len(model)))
                files[path.name] = path.read_bytes()
        return files

    def add(self, name, key="key", native="", models=(), reference="", columns=None, **more):
        """Publish a target; `more` are further files, with `_` for the dot in their names."""
        folder = folder_name(name)
        files = self.model_files(*models) if models else self.files.copy()
        files |= {file.replace("_", "."): content for file, content in more.items()}
        facts = {"confidence": 0.75, "message": "", "columns": columns or {}}
        self.columns[name] = facts["columns"]
        Publication.of_target(self.results, "models", folder).publish(key, files, facts)
        self.rows[name] = Row(
            name, folder, len(self.first), product_key=key, native=str(native), reference=reference
        )

    def publish(self, *others):
        ours = [
            Outcome(row, "ok", confidence=0.75, has_models=True, columns=self.columns[row.id])
            for row in self.rows.values()
        ]
        publish_report(self.results, [*ours, *others])
        return report_path(self.results)

    def is_current(self):
        return summary_is_current(self.results, list(self.rows.values()))

    def view_file(self, name):
        return report_path(self.results).parent / "targets" / f"{folder_name(name)}.js"


@pytest.fixture
def study(tmp_path, predicted):
    return Study(tmp_path, predicted("trna"))


@pytest.fixture(scope="module")
def shared_study(tmp_path_factory, predicted):
    return Study(tmp_path_factory.mktemp("study"), predicted("trna"))


#: Each browser's program, and how Playwright starts it. Firefox draws WebGL with Mesa's software.
BROWSERS = {
    "chromium": ("chromium", {"args": ["--disable-quic"]}),
    "firefox": (
        "firefox-esr",
        {
            "channel": "moz-firefox",
            "firefox_user_prefs": {"webgl.force-enabled": True},
            "env": {**os.environ, "MOZ_WEBGL_FORCE_EGL": "1", "EGL_PLATFORM": "surfaceless"},
        },
    ),
}


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, downloads):
    program, options = BROWSERS[request.param]
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright[request.param].launch(
            executable_path=shutil.which(program), downloads_path=downloads, **options
        )


@contextlib.contextmanager
def offline_tab(browser):
    """Any script error, dialogue or request beyond the disk fails a test."""
    tab, faults = browser.new_page(viewport={"width": 1000, "height": 800}, offline=True), []
    tab.set_default_timeout(180_000)
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    local = ("file:", "data:", "blob:")
    tab.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield tab
    tab.close()
    assert faults == []


@pytest.fixture(scope="module")
def tab(browser):
    """A tab as on a machine without WebGL, which spares the cost of drawing in software."""
    with offline_tab(browser) as tab:
        tab.add_init_script("""
            const original = HTMLCanvasElement.prototype.getContext;
            HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
                return kind === "2d" ? original.call(this, kind, ...rest) : null;
            };""")
        yield tab


@pytest.fixture(scope="module")
def webgl_tab(browser):
    with offline_tab(browser) as tab:
        yield tab
