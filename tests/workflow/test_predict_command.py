import json
import os
import re
import shutil
import sys

import numpy as np
import pytest

from drfold_lib.metrics.soundness import soundness_faults
from drfold_lib.structure.reading import read_structure


def test_every_model_is_sound_and_has_its_targets_chains(undisturbed):
    hairpin, duplex = undisturbed.table()
    assert list(hairpin)[:6] == ["id", "status", "length", "confidence", "message", "folder"]
    assert re.fullmatch(r"\({5}[.(]..[.)]\){5}", hairpin["pairs"]) and hairpin["template"] == ""
    assert duplex["pairs"].index("&") == 6
    lines = (undisturbed.folder / "out/predictions/hairpin/model_1.pdb").read_text().splitlines()
    b_factors = [float(line[60:66]) for line in lines if line[12:16] == " C1'"]
    assert float(hairpin["plddt"]) == pytest.approx(np.mean(b_factors), abs=0.01)
    assert (hairpin["status"], hairpin["length"], hairpin["folder"]) == ("ok", "14", "hairpin")
    assert 0 < float(hairpin["confidence"]) <= 1
    for row, lengths in ((hairpin, [14]), (duplex, [6, 6])):
        folder = undisturbed.folder / "out" / "predictions" / row["folder"]
        names = [f"model_{rank}.{suffix}" for rank in (1, 2) for suffix in ("cif", "pdb")]
        assert {path.name for path in folder.iterdir()} == {
            *names,
            "models.tsv",
            "contacts.npy",
            "pae.json",
        }
        assert np.load(folder / "contacts.npy").shape == (sum(lengths),) * 2
        for model in (read_structure(folder / name) for name in names):
            assert list(map(len, model.chains)) == lengths
            assert soundness_faults(model) == []


def test_a_finished_run_has_nothing_to_do_and_says_so(undisturbed):
    assert "Nothing to be done" in undisturbed.predict("--dry-run").stdout
    forced = undisturbed.predict("--dry-run", "--forcerun", "minimise").stdout
    assert "minimise" in forced and "rebuild" not in forced


def test_plain_snakemake_on_two_cores_gives_the_same_files(project, undisturbed, checkout):
    command = [sys.executable, "-m", "snakemake", "--snakefile", checkout / "Snakefile"]
    command += ["--cores", "2", "--config", "targets=sheet.csv", "output=out", "models=2"]
    project.run([*command, "split_members=true", "--dry-run"])
    assert not (project.folder / "out").exists()
    project.run([*command, "split_members=true", "--until", "fold"])
    assert not any(project.folder.glob("out/predictions/*/model*"))
    stages = project.folder / "out/predictions/hairpin/stages"
    assert (stages / "secondary.dbn").read_text().split()[2] == "(((((....)))))"
    assert read_structure(stages / "fold_2.pdb").chains == ("GGCACUUCGGUGCC",)
    assert (stages / "e2e_1.pdb").exists() and not (stages / "rebuilt_1.pdb").exists()
    project.run(command)
    assert project.published() == undisturbed.published()
    assert any(project.folder.glob("out/.drfold/runs/*/benchmarks/e2e/*-0.tsv"))
    with (project.folder / "sheet.csv").open("a") as sheet:
        sheet.write("empty,,\n")
    assert "1 of 3 targets failed" in project.run(command, expect=1).stderr


@pytest.mark.parametrize("gpus", ["gpus", ""])
def test_networks_alone_go_to_the_gpu_partition_if_there_is_one(project, checkout, gpus):
    command = [sys.executable, "-m", "snakemake", "--snakefile", checkout / "Snakefile", "-n"]
    command += ["--default-resources", "slurm_partition=mine", "--config", "targets=sheet.csv"]
    done = project.run([*command, *[f"gpu_partition={gpus}"] * bool(gpus)])
    jobs = dict(re.findall(r"rule (\w+):.*?resources: ([^\n]*)", done.stdout + done.stderr, re.S))
    assert "slurm_partition=mine" in jobs["fold"] and "gpu=" not in jobs["fold"]
    for stage in ("e2e", "geometry"):
        assert f"slurm_partition={gpus or 'mine'}" in jobs[stage]
        assert ("gpu=1" in jobs[stage]) == bool(gpus)


def test_a_bad_target_fails_alone_and_a_native_is_scored(project, undisturbed):
    shutil.copytree(undisturbed.folder / "out", project.folder / "out")
    shutil.copy(project.folder / "out/predictions/hairpin/model_2.cif", project.folder / "n.cif")
    (project.folder / "sheet.csv").write_text(
        "id,sequence,structure,native\nprotein,MKTAYIAKQRQISFVK\n"
        "hairpin,GGCACUUCGGUGCC,(((((....))))),n.cif\n"
    )
    done = project.predict(expect=1)
    assert "failed protein: sheet.csv, line 2: this looks like a protein" in done.stderr
    protein, hairpin = project.table()
    assert (protein["status"], hairpin["status"]) == ("failed", "ok")
    scoring = project.command("score", "out/predictions/hairpin/model_1.pdb", "n.cif", "--json")
    expected = json.loads(project.run(scoring).stdout)["tm"]
    assert float(hairpin["tm"]) == pytest.approx(expected, abs=1e-4)
    status = project.run(project.command("status", "out")).stdout
    assert "failed protein" in status and "1 ok, 1 failed, 0 pending" in status


def test_templates_come_from_the_library(project, undisturbed):
    (project.folder / "known").mkdir()
    model = undisturbed.folder / "out/predictions/hairpin/model_1.cif"
    shutil.copy(model, project.folder / "known" / "mine.cif")
    project.run(project.command("library", "build", "known", "-o", "library"))
    project.predict("--library", "library")
    assert "mine" in project.table("predictions/hairpin/templates.tsv")[0]["name"]
    shaping = [row["templates"] for row in project.table("predictions/hairpin/models.tsv")]
    assert (
        any("mine" in names for names in shaping) and project.table()[0]["template"] == shaping[0]
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--until", "folding"], "unknown stage 'folding'"),
        (["--config", "absent.yaml"], "absent.yaml: No such file"),
        (["--config", "sheet.csv"], "no settings here"),
        (["--models", "0"], "models is 0"),
        (["--library", "absent"], "absent"),
        (["--database", "sheet.csv"], "sheet.csv: does not start with '>'"),
        (["--profile", "absent"], "no profile 'absent'"),
    ],
)
def test_bad_input_is_one_line_before_any_work(project, options, cause):
    (line,) = project.predict(*options, expect=2).stderr.splitlines()
    assert cause in line
    assert not (project.folder / "out").exists()


def test_help_imports_no_heavy_library(project):
    command = [sys.executable, "-X", "importtime", *project.command("--help")]
    imported = {line.split("|")[-1].strip() for line in project.run(command).stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "torch", "numba", "openmm", "snakemake", "pandas", "pydantic"}


def test_the_run_names_its_memory_and_its_device(project, undisturbed):
    assert re.search(r"needs up to \d\.\d GB", project.predict("--dry-run").stdout)
    status = undisturbed.run(undisturbed.command("status", "out")).stdout
    assert re.search(r"^e2e .* on (cpu|cuda)", status, re.M)
    (manifest,) = undisturbed.folder.glob("out/.drfold/runs/*/manifests/minimise/0.json")
    assert json.loads(manifest.read_text())["content"]["devices"] in (["cpu"], ["cuda"])


def test_local_network_jobs_take_turns_on_a_gpu_that_must_be_there(project, checkout):
    command = [sys.executable, "-m", "snakemake", "--snakefile", checkout / "Snakefile", "-c2"]
    command += ["--config", "targets=sheet.csv", "output=out", "device=cuda"]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    said = project.run([*command, "--until", "e2e", "contacts"], expect=1, env=hidden).stderr
    assert "Provided resources: gpu_jobs=" in said and "Execute 2 jobs" not in said
    assert "the setting device is cuda, but" in said
