import os
import re
import subprocess
import sys

import numpy as np
import pytest

import drfold_lib


def test_the_manuals_examples_run(project, checkout):
    blocks = re.findall(r"```python\n(.*?)```", (checkout / "docs/python.md").read_text(), re.S)
    printed = project.run([sys.executable, "-c", "\n".join(blocks)]).stdout
    assert "[ True  True]" in printed and "tm 1.00" in printed and "hairpin ok" in printed


def test_python_gives_the_commands_models(undisturbed, tmp_path):
    # A new process, since this one loaded NumPy before its threads could be set.
    code = """
import numpy, drfold_lib
prediction = drfold_lib.predict("GGCACUUCGGUGCC", structure="(((((....)))))", models=2)
numpy.save("contacts.npy", prediction.contacts)
for rank, model in enumerate(prediction.models, start=1):
    model.save(f"model_{rank}.pdb")
"""
    variables = {name: value for name, value in os.environ.items() if "_THREADS" not in name}
    variables["OMP_NUM_THREADS"] = "1"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=variables, check=True)
    folder = undisturbed.folder / "out" / "predictions" / "hairpin"
    for name in ("model_1.pdb", "model_2.pdb", "contacts.npy"):
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()


@pytest.mark.parametrize("sequence", [None, ["GGGAAACCC"]])
def test_a_sequence_that_is_no_text_is_refused(sequence):
    with pytest.raises(drfold_lib.InputError):
        drfold_lib.predict(sequence)


def test_a_path_that_names_no_users_home_is_just_a_missing_file():
    with pytest.raises(drfold_lib.InputError, match="~nobody_here"):
        drfold_lib.predict("GGGAAACCC", library="~nobody_here/lib")


def test_spare_cores_change_no_file(project):
    code = """
from drfold_lib.pipeline.launching import predict
from drfold_lib.pipeline.planning import Request, shards
from drfold_lib.pipeline.planning.plan import Plan
from drfold_lib.pipeline.settings import Settings

shards._WORTH_A_FORK = 0
for cores in (1, 2):
    run = predict(Settings(targets="sheet.csv", output=f"on{cores}"), Request(cores)).run
    assert Plan.read(run).jobs["minimise"]["0"].processes == cores
"""
    project.run([sys.executable, "-c", code])
    one, two = (sorted(project.folder.glob(f"on{cores}/predictions/*/*")) for cores in (1, 2))
    assert len(one) == 26 and [each.read_bytes() for each in one] == [e.read_bytes() for e in two]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"modles": 2}, "did you mean 'models'"),
        ({"structure": "(..)"}, "4 characters"),
        ({"shape": np.ones(3)}, "3 reactivities and 9 nucleotides"),
        ({"restraints": [{"residue1": 1, "residue2": 10}]}, "no nucleotide '10'"),
        ({"restraints": [{"residue1": 1, "residue2": 9, "maxx": 3}]}, "unknown column 'maxx'"),
        ({"outside_models": "absent.pdb"}, "absent.pdb"),
        ({"models": ["a.pdb"]}, "outside_models"),
        ({"restraints": [(1, 9)]}, "a dictionary"),
        ({"max_length": 8}, "longer than the limit"),
    ],
)
def test_bad_input_raises_before_any_work(arguments, cause):
    with pytest.raises(drfold_lib.InputError, match=cause):
        drfold_lib.predict("GGGAAACCC", **arguments)
