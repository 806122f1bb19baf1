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
    (tmp_path / "in.csv").write_text(
        "id,sequence,shape,reference\nwild,GGCACUUCGGUGCC,,\ntypo,GGC!,,\n"
        f"{{hair}}pin,GGCACGAAAGUGCC,{'0.1 ' * 5}1.5 NA{' 0.1' * 7},wild\n"
    )
    out = tmp_path / "my results"
    settings = {"targets": "in.csv", "output": out.name, "models": 1}
    (tmp_path / "settings.json").write_text(json.dumps(settings))

    def snakemake(*flags):
        command = [*SNAKEMAKE, "--configfile", "settings.json", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert "1 of 3 targets failed" in snakemake("--cores", "1").stderr
    tab.goto((out / "report" / "index.html").as_uri())
    assert "'!' at position 4" in tab.text_content("#causes")
    assert "Pairs kept" in tab.text_content("thead") and "(((((....)))))" in tab.text_content(
        "tbody"
    )
    tab.get_by_role("link", name="{hair}pin").click()
    tab.get_by_text("✓ yes").wait_for()
    assert "GGCACGAAAGUGCC" in tab.text_content("#brackets")
    assert tab.get_by_label("reference wild").is_checked()
    for colouring, red in {"reactivity": [5], "mutations": [5, 6, 7, 8]}.items():
        tab.select_option("#colour", colouring)
        dots = tab.locator('#secondary circle[fill="#d7191c"]').all()
        assert [int(dot.get_attribute("data-residue")) for dot in dots] == red

    done = snakemake("--report", "report.zip")
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        held = {Path(name).name: archive.read(name) for name in archive.namelist()}
    assert held["summary.tsv"] == (out / "summary.tsv").read_bytes()
    assert held["model_1.pdb"] in map(Path.read_bytes, out.glob("predictions/*/model_1.pdb"))
    assert b"minimise" in held["report.html"]
