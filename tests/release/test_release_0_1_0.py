"""What users stored with drfold 0.1.0 opens whole, and the examples of its manual still run.

Version 0.1.0 made everything in `0.1.0.tar.xz`, from three of its own predictions in `structures`:

    drfold library build structures -o lib
    drfold predict targets.csv -o out --library lib --models 2
    drfold train structures -o run --preset tiny --steps 2 --mutants 1 ...
    drfold train structures -o contacts --kind contacts --preset tiny --steps 2 --mutants 1 ...

`answers` holds what it read from those files and predicted with those weights, and `docs` two pages
of its manual. The report's copy of Mol* and the training checkpoints are left out for their size.
"""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from drfold_lib.features.templates.library import Library
from drfold_lib.networks.weights import load_weights
from drfold_lib.training.dataset import Dataset

DRFOLD = Path(sys.executable).with_name("drfold")


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def run(*command, expect=0):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout


def drfold(arguments, expect=0):
    return run(DRFOLD, *shlex.split(arguments), expect=expect)


def table(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


#: Fields of classes that no user's program reads.
RENAMED = {"alignments": "templates"}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", Path("docs", page).read_text(), re.S)


def assert_holds(found, expected):
    """`found` has every field of `expected`, and may have more."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(getattr(found, RENAMED.get(name, name)), value)
    elif isinstance(found, np.ndarray):
        np.testing.assert_allclose(found, np.reshape(expected, found.shape), atol=1e-5)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert (str(found) if isinstance(expected, str) else found) == expected


def answer(name):
    return json.loads(Path("answers", f"{name}.json").read_text())


def test_a_result_folder_shows_its_status_and_looking_changes_nothing():
    before = contents("out")
    status = drfold("status out")
    assert "2 ok, 1 failed" in status and "failed unreadable" in status
    drfold("predict targets.csv -o out --library lib --models 2 --dry-run")
    assert contents("out") == before


def test_a_result_folder_takes_another_run_and_loses_no_file():
    before, rows = contents("out/predictions"), table("out/summary.tsv")
    # The duplex is no longer asked for, so its files must stay as they are.
    lines = Path("targets.csv").read_text().splitlines()
    Path("targets.csv").write_text("\n".join(lines[:2]))
    drfold("predict targets.csv -o out --library lib --models 2")
    after, (row,) = contents("out/predictions"), table("out/summary.tsv")
    assert after.keys() >= before.keys()
    assert all(after[path] == before[path] for path in before if "duplex" in path.parent.name)
    assert row.keys() >= rows[0].keys()
    assert (row["id"], row["status"], row["folder"]) == ("hairpin", "ok", "hairpin")
    assert table("out/predictions/hairpin/templates.tsv")[0]["identity"].startswith("1")


def test_a_library_holds_every_template_and_takes_a_rebuild():
    for _ in range(2):
        library = Library.open(Path("lib"))
        assert_holds([library[index] for index in range(len(library))], answer("lib"))
        drfold("library build structures -o lib")


@pytest.mark.parametrize("name", ["run", "contacts"])
def test_a_packed_data_set_holds_every_unit_and_example(name):
    assert_holds(Dataset.load(Path(name, "train.npz")), answer(name))


@pytest.mark.parametrize("name", ["run", "contacts"])
def test_a_weights_file_gives_every_tensor(name):
    path = Path(name, "weights.safetensors")
    network, provenance = load_weights(path)
    loaded = network.state_dict()
    for key, tensor in load_file(path).items():
        np.testing.assert_array_equal(loaded[key].numpy(), tensor)
    assert provenance["options"]["steps"] == 2


def test_weights_predict_what_they_did():
    # That release ran each contact network twice, as two members are run now.
    settings = Path("own_weights.yaml")
    once = "contacts/weights.safetensors"
    settings.write_text(settings.read_text().replace(once, f"{once}, {once}"))
    drfold("predict hairpin.fasta -o own --config own_weights.yaml")
    for name, tolerance in (("e2e_0.npy", 0.01), ("contacts.npy", 1e-4)):
        found, expected = (np.load(Path(at, name)) for at in ("own/predictions/hairpin", "answers"))
        np.testing.assert_allclose(found, expected, atol=tolerance)


def test_the_python_examples_run():
    blocks = examples("python.md", "python") + examples("templates.md", "python")
    printed = run(sys.executable, "-c", "\n".join(blocks))
    assert "[ True  True]" in printed and "tm 1.00" in printed and "hairpin ok" in printed
    assert re.search(r"^knot_A \S+ 1.0$", printed, re.M)


def test_the_library_commands_run():
    """All but `fetch`, whose tests have a server."""
    shutil.rmtree("lib")
    shutil.rmtree("out")
    Path("structures").rename("my_structures")
    Path("hairpin.fasta").rename("targets.fasta")
    _, *commands = examples("templates.md", "sh")[0].splitlines()
    for command in commands:
        run(DRFOLD, *shlex.split(command, comments=True)[1:])
    names = [next(iter(row.values())) for row in table("out/predictions/hairpin/templates.tsv")]
    assert "stem_A" in names and "duplex_A+B" not in names
