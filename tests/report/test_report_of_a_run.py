"""Plain Snakemake writes the HTML report, and then its own."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

SNAKEMAKE = [Path(sys.executable).with_name("snakemake"), "--snakefile"]
SNAKEMAKE += [Path(__file__).parents[2] / "Snakefile"]


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_both_reports_of_a_run_with_a_failure(tmp_path, tab):
    (tmp_path / "in.fa").write_text(">{hair}pin\nGGCACUUCGGUGCC\n>typo\nGGC!\n")
    out = tmp_path / "my results"
    settings = {"targets": "in.fa", "output": out.name, "models": 1}
    (tmp_path / "settings.json").write_text(json.dumps(settings))

    def snakemake(*flags):
        command = [*SNAKEMAKE, "--configfile", "settings.json", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert "1 of 2 targets failed" in snakemake("--cores", "1").stderr
    tab.goto((out / "report" / "index.html").as_uri())
    assert "'!' at position 4" in tab.text_content("#causes")
    tab.get_by_role("link", name="{hair}pin").click()
    tab.get_by_text("✓ yes").wait_for()
    assert "GGCACUUCGGUGCC" in tab.text_content("#brackets")

    done = snakemake("--report", "report.zip")
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        held = {Path(name).name: archive.read(name) for name in archive.namelist()}
    assert held["summary.tsv"] == (out / "summary.tsv").read_bytes()
    assert held["model_1.pdb"] == next(out.glob("predictions/*/model_1.pdb")).read_bytes()
    assert b"minimise" in held["report.html"]
