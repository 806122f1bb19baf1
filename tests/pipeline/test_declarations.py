"""A stage's declaration is all that it gets, and its rule tells the same story."""

import re
import shutil
import subprocess
import sys

import pytest

from drfold_lib.pipeline import PACKAGE, WORKFLOW
from drfold_lib.pipeline.planning import Request
from drfold_lib.pipeline.planning.keys import source_files
from drfold_lib.pipeline.settings import Settings
from drfold_lib.pipeline.stages import STAGES


def test_the_stages_are_in_the_documented_order():
    listed = re.search(r"The stages are (.*?)\.", (WORKFLOW / "docs/results.md").read_text(), re.S)
    assert re.findall(r"`(\w+)`", listed[1]) == Request().stages


@pytest.mark.parametrize("stage", STAGES.values(), ids=STAGES)
def test_a_rule_names_what_its_stage_declares(stage):
    rules = "".join(path.read_text() for path in (WORKFLOW / "rules").glob("*.smk"))
    rule = re.search(rf"^rule {stage.name}:.*?\.py\"$", rules, re.S | re.M)[0]
    assert re.findall(r'(\w+)=made_by\("\1"\)', rule) == list(stage.waits_for)
    settings = {*stage.settings, stage.members} - {""}
    assert set(re.findall(r'(\w+)=setting\("\1"\)', rule)) == settings <= set(Settings.model_fields)
    assert f"envs/{stage.environment}.yaml" in rule and f'resources_of("{stage.name}")' in rule
    assert f'run_stage("{stage.name}"' in (WORKFLOW / f"scripts/{stage.name}.py").read_text()


@pytest.mark.parametrize(
    "reading",
    [
        lambda task: task.setting("minimise_steps"),
        lambda task: task.given("reactivities"),
        lambda task: task.arrays("homologues"),
    ],
)
def test_reading_what_is_not_declared_is_an_error(bench, reading):
    bench.sabotage = lambda task: task.stage.name == "fold" and reading(task)
    bench.run()
    assert re.match(r"fold: UndeclaredError: add '\w+' to", bench.summary()["a"]["message"])


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("pipeline/stages/minimise.py", {"minimise"}),
        ("atoms/amber.py", {"minimise"}),
        ("atoms/shapes.npz", {"rebuild", "minimise"}),
        ("folding/ranking.json", {"fold"}),
        ("networks/network.py", {"e2e", "geometry", "contacts"}),
        ("pipeline/planning/planner.py", set()),
    ],
)
def test_a_file_is_in_the_keys_of_the_stages_that_use_it(file, stages):
    assert {name for name in STAGES if PACKAGE / file in source_files(name)} == stages


def test_a_new_stage_takes_a_file_a_rule_and_a_script(tmp_path):
    for name in ("drfold_lib", "rules", "scripts", "envs", "config", "workflow"):
        shutil.copytree(WORKFLOW / name, tmp_path / name, ignore=lambda *_: ["__pycache__"])
    page = (WORKFLOW / "docs/architecture.md").read_text()
    trial = re.search(r"```python\n(.*?)```", page, re.S)[1]
    (tmp_path / "drfold_lib/pipeline/stages/trial.py").write_text(trial)
    for kind in ("rules/{}.smk", "scripts/{}.py"):
        text = (tmp_path / kind.format("rebuild")).read_text().replace("rebuild", "trial")
        (tmp_path / kind.format("trial")).write_text(re.sub(" +fold=.*\n", "", text))
    snakefile = (WORKFLOW / "Snakefile").read_text() + 'include: "rules/trial.smk"\n'
    (tmp_path / "Snakefile").write_text(snakefile)
    goal = "results/predictions/uucg_hairpin/pairs.txt"
    done = subprocess.run([sys.executable, "-m", "snakemake", "-c1", goal], cwd=tmp_path)
    assert done.returncode == 0 and (tmp_path / goal).read_text() == "5"
