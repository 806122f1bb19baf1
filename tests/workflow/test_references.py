"""Variants beside their reference row."""

import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest

from drfold_lib.pipeline.results.references import compare
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_structure

#: The page's scan has 100, which take a minute.
MUTANTS = int(os.environ.get("DRFOLD_TEST_MUTANTS", 4))


def test_the_page_on_a_scan_of_mutants_runs(project, checkout):
    page = (checkout / "docs/mutant-scan.md").read_text()
    writing, command, ranking = re.findall(r"```\w+\n(.*?)```", page, re.S)
    project.run([sys.executable, "-c", writing])
    sheet = project.folder / "mutants.csv"
    lines = sheet.read_text().splitlines()
    assert len(lines) == 102
    sheet.write_text("\n".join(lines[: 2 + MUTANTS]))
    project.run(project.command(*shlex.split(command)[1:]))
    printed = project.run([sys.executable, "-c", ranking]).stdout
    wild_type, *mutants = project.table(project.folder / "scan/summary.tsv")
    assert wild_type["reference_tm"] == "" and len(mutants) == MUTANTS

    def pairs(row):
        opened, found = [], set()
        for place, mark in enumerate(row["pairs"]):
            opened += [place] * (mark == "(")
            found |= {(opened.pop(), place)} if mark == ")" else set()
        return found

    for row in mutants:
        kept = len(pairs(row) & pairs(wild_type)) / len(pairs(wild_type))
        assert float(row["reference_pairs"]) == pytest.approx(kept, abs=1e-4)
    worst = min(mutants, key=lambda row: (row["reference_pairs"], row["reference_tm"]))
    assert printed.splitlines()[2].split()[0] == worst["id"]
    models = (f"scan/predictions/{name}/model_1.pdb" for name in (worst["id"], "wild_type"))
    scored = project.run(project.command("score", *models, "--metrics", "tm", "--json"))
    assert float(worst["reference_tm"]) == pytest.approx(json.loads(scored.stdout)["tm"], abs=1e-4)


def test_a_new_reference_computes_no_model_and_a_bad_one_fails_nothing(project, undisturbed):
    shutil.copytree(undisturbed.folder / "out", project.folder / "out")
    hairpin = "GGCACUUCGGUGCC,(((((....)))))"
    (project.folder / "sheet.csv").write_text(
        f"id,sequence,structure,reference\nhairpin,{hairpin},Smith 2019\n"
        f"twin,{hairpin},hairpin\nempty,,,\norphan,{hairpin},empty\n"
    )
    assert "fold" not in project.predict(expect=1).stderr
    first, twin, _, orphan = project.table()
    assert (twin["reference_tm"], twin["reference_pairs"]) == ("1.0000", "1.0000")
    assert first["status"] == "ok" and "'Smith 2019' is the id of no row" in first["message"]
    assert orphan["reference_tm"] == "" and "'empty' has no model" in orphan["message"]
    assert "Nothing to be done" in project.predict("--dry-run").stdout


def test_a_deletion_loses_only_its_own_pairs(undisturbed):
    whole = read_structure(undisturbed.folder / "out/predictions/hairpin/model_1.pdb")
    shorter = replace(whole.select(np.arange(1, 13)), numbers=np.arange(1, 13))
    count = (canonical_partners(whole) >= 0).sum() // 2
    assert compare(shorter, whole) == pytest.approx((12 / 14, 1 - 1 / count))
    assert compare(whole, shorter) == pytest.approx((1, 1))
