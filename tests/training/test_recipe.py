import os
import subprocess
import sys
from pathlib import Path

import yaml

from drfold_lib.networks.weights import load_weights

WORKFLOW = Path(__file__).parents[2] / "workflow" / "training"


def test_the_recipe_trains_both_sets_and_keeps_recent_entries_out_of_one(dated, tmp_path):
    recipe = yaml.safe_load((WORKFLOW / "recipe.yaml").read_text())
    small = {"preset": "tiny", "batch_pairs": 1, "compile": False, "workers": 0, "crop": 40}
    settings = {
        "structures": str(dated),
        "options": small,
        "phases": {name: {"options": {"steps": 2}} for name in recipe["phases"]},
    }
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(settings))
    goals = ["retrained/phases/first_latest/weights.safetensors"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["snakemake", *goals, "-s", WORKFLOW / "Snakefile", "-c1", "--configfile", "mine.yaml"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        check=True,
    )
    old, new = (tmp_path / "retrained/phases" / name for name in ("first", "first_latest"))
    assert (old / "entries.txt").read_text().split() == ["hairpin", "trna"]
    assert (new / "entries.txt").read_text().split() == ["hairpin", "knot", "trna"]
    earlier, later = (load_weights(each / "weights.safetensors")[1] for each in (old, new))
    assert later["started_from"] == earlier
