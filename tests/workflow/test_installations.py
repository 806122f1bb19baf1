import os
import re
import shutil
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distributions, requires
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def pins(lines):
    pairs = (line.split(";")[0].split("==") for line in lines if not line.startswith("#"))
    return {canonicalize_name(name): version for name, version in pairs}


def needs(name):
    wanted = map(Requirement, requires(name) or ())
    return {
        canonicalize_name(need.name)
        for need in wanted
        if not need.marker or need.marker.evaluate({"extra": ""})
    }


@pytest.fixture
def no_other_copy_of_the_library(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture
def locked(checkout):
    return pins((checkout / "requirements.txt").read_text().splitlines())


def test_the_lock_file_meets_every_requirement(checkout, locked):
    project = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]
    for need in map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]):
        assert locked[canonicalize_name(need.name)] in need.specifier


def test_the_lock_file_leaves_nothing_unpinned(locked):
    # PyTorch's CUDA build has needs of its own.
    installed = {canonicalize_name(each.name) for each in distributions()} - {"torch"}
    assert set().union(*map(needs, installed & set(locked))) <= set(locked)


def test_the_cuda_platform_is_that_of_the_locked_openmm(checkout, locked):
    project = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]
    cuda = pins(project["optional-dependencies"]["cuda"])
    assert cuda["openmm"] == cuda["openmm-cuda-12"] == locked["openmm"]


def test_the_container_recipe_copies_what_the_wheel_is_built_from(checkout):
    build = tomllib.loads((checkout / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    wheel = build["targets"]["wheel"]
    recipe = (checkout / "envs" / "apptainer.def").read_text()
    copied = set(re.findall(r"^ +(\S+) /opt/drfold/\1$", recipe, re.MULTILINE))
    assert {*wheel["packages"], *wheel["force-include"]} <= copied
    assert all((checkout / name).exists() for name in copied)


def test_environments_pin_what_the_lock_file_pins(checkout, locked):
    paths = list((checkout / "envs").glob("*.yaml"))
    assert paths
    for path in paths:
        pinned = pins(yaml.safe_load(path.read_text())["dependencies"][-1]["pip"])
        assert pinned.items() <= locked.items(), path
        assert set().union(*map(needs, pinned)) & set(locked) <= set(pinned), path


def install(project, source, checkout):
    """A new environment that has `source` and borrows its dependencies, but not our checkout."""
    home = project.folder.parent / "environment"
    venv.create(home)
    packages = sysconfig.get_path("purelib", vars={"base": home})
    Path(packages, "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    pip = [home / "bin" / "python", "-m", "pip", "install", "--ignore-installed", "--no-index"]
    project.run([*pip, "--no-deps", "--no-build-isolation", source])
    where = project.run([home / "bin" / "python", "-c", "import drfold_lib; print(drfold_lib)"])
    assert str(home) in where.stdout
    # Numba knows its compiled code by the source's content, so this spares a minute of compiling.
    for compiled in checkout.glob("drfold_lib/**/__pycache__/*.nb[ic]"):
        copy = Path(packages, compiled.relative_to(checkout))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(compiled, copy)
    return home / "bin" / "drfold"


@pytest.mark.usefixtures("no_other_copy_of_the_library")
def test_the_wheel_predicts_outside_the_checkout(project, undisturbed, checkout):
    project.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", checkout])
    (wheel,) = project.folder.glob("dist/*.whl")
    project.run(project.predicting("--profile", "local", program=install(project, wheel, checkout)))
    assert project.published() == undisturbed.published()


@pytest.mark.usefixtures("no_other_copy_of_the_library")
def test_an_install_from_git_predicts_outside_the_checkout(project, undisturbed, checkout):
    if not (checkout / ".git").exists():
        pytest.skip("not a git checkout")
    program = install(project, f"git+{checkout.as_uri()}", checkout)
    project.run(project.predicting(program=program))
    assert project.published().keys() == undisturbed.published().keys()


@pytest.mark.conda
@pytest.mark.skipif(
    not (os.environ.get("CI") or os.environ.get("DRFOLD_TEST_CONDA")),
    reason="builds gigabytes of environments; set DRFOLD_TEST_CONDA=1",
)
def test_conda_environments_give_the_same_files(project, undisturbed, tmp_path):
    prefix = tmp_path / "environments"
    # Byte-compiling every module of the environments would take longer than all the rest.
    variables = {"SNAKEMAKE_CONDA_PREFIX": str(prefix), "PIP_COMPILE": "0"}
    project.predict("--sdm", "conda", env=os.environ | variables)
    assert len(list(prefix.glob("*/bin/python"))) == 3
    assert project.published() == undisturbed.published()


def test_the_run_that_compiles_gives_the_same_files_as_later_ones(new_project, tmp_path):
    first, second = new_project(), new_project()
    for project in (first, second):
        project.predict(env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert any(tmp_path.rglob("*.nbc"))
    assert first.published() == second.published()
