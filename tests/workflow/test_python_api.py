import re
import sys

import numpy as np
import pytest

import drfold_lib
from drfold_lib.structure.reading import read_structure


def test_the_manuals_examples_run(project, checkout):
    blocks = re.findall(r"```python\n(.*?)```", (checkout / "docs/python.md").read_text(), re.S)
    printed = project.run([sys.executable, "-c", "\n".join(blocks)]).stdout
    assert "[ True  True]" in printed and "tm 1.00" in printed and "hairpin ok" in printed


def test_python_gives_the_commands_models(undisturbed):
    prediction = drfold_lib.predict("GGCACUUCGGUGCC", structure="(((((....)))))", models=2)
    folder = undisturbed.folder / "out" / "predictions" / "hairpin"
    for rank, model in enumerate(prediction.models, start=1):
        published = read_structure(folder / f"model_{rank}.pdb")
        np.testing.assert_allclose(model.structure.coordinates, published.coordinates, atol=1e-3)
    np.testing.assert_array_equal(prediction.contacts, np.load(folder / "contacts.npy"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"modles": 2}, "did you mean 'models'"),
        ({"structure": "(..)"}, "4 characters"),
        ({"shape": np.ones(3)}, "3 reactivities and 9 nucleotides"),
        ({"restraints": [{"residue1": 1, "residue2": 10}]}, "no nucleotide '10'"),
        ({"restraints": [{"residue1": 1, "residue2": 9, "maxx": 3}]}, "unknown column 'maxx'"),
        ({"outside_models": "absent.pdb"}, "absent.pdb"),
        ({"max_length": 8}, "longer than the limit"),
    ],
)
def test_bad_input_raises_before_any_work(arguments, cause):
    with pytest.raises(drfold_lib.InputError, match=cause):
        drfold_lib.predict("GGGAAACCC", **arguments)
