from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from drfold_lib.benchmark.cases import read_cases
from drfold_lib.benchmark.contact_maps import contact_table
from drfold_lib.benchmark.methods import Method, Prediction
from drfold_lib.benchmark.page import _contacts
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.writing import write_structure


def test_a_true_map_is_perfect_and_a_missing_one_counts(predicted, tmp_path):
    path = tmp_path / "native.pdb"
    write_structure(predicted("trna"), path)
    native = read_structure(path)
    atoms = [xyz[present] for xyz, present in zip(native.coordinates, native.present, strict=True)]
    true = np.array([[cdist(a, b).min() <= 8 for b in atoms] for a in atoms], float)
    # The native lacks the first three residues, so what the map says of them does not count.
    np.save(tmp_path / "map.npy", np.pad(true, (3, 0), constant_values=1))
    sheet = Path(tmp_path, "sheet.csv")
    sheet.write_text(
        "id,sequence,native\n" + "".join(f"{name},CAC{native.sequence},{path}\n" for name in "ab")
    )
    run = Method(
        "ours", "", {"a": Prediction(contacts=tmp_path / "map.npy"), "b": Prediction(failure="x")}
    )
    targets = pd.DataFrame({"neff": [1.0, 99.0]}, index=["a", "b"])
    runs = [run, Method("unrefined", "", {})]
    table = contact_table(read_cases(sheet, None, None), runs, targets).set_index("group")
    assert table.index.tolist() == ["all", "Neff to 2", "Neff over 50"]
    assert table.loc["Neff to 2", "precision":].tolist() == pytest.approx([1] * 8)
    assert table.loc["Neff over 50", "precision":].tolist() == [0] * 8
    both = table.loc["all", ["failed", "precision", "sensitivity", "f1", "top_L"]]
    assert both.tolist() == pytest.approx([1, 1, 0.5, 2 / 3, 0.5])
    assert "| ours | all | 2 | 1 | 1.000 | 0.500 | 0.667 |" in _contacts(table.reset_index())
