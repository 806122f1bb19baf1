import datetime
from pathlib import Path

import numpy as np
import pytest

from drfold_lib.benchmark.cases import read_cases
from drfold_lib.benchmark.options import Options
from drfold_lib.benchmark.overlap import KnownChains, target_table
from drfold_lib.features.templates.library import LIBRARY_FILE, Library, Template
from drfold_lib.pipeline.settings import Settings
from drfold_lib.structure.reading import read_structure
from drfold_lib.structure.units import trace


@pytest.mark.parametrize("seed", range(5))
def test_identity_is_to_the_planted_relative_and_not_to_a_long_chain(seed):
    rng = np.random.default_rng(seed)
    chains = {"".join(rng.choice(list("ACGU"), size)): "other" for size in (50, 79, 80, 90, 3000)}
    target = rng.choice(list("ACGU"), 80)
    relative = target.copy()
    relative[5 : 5 + 10 * seed : 10] = "N"
    known = KnownChains(frozenset(), chains | {"".join(relative[:76]): "relative"})
    assert known.closest("".join(target)) == (pytest.approx((76 - seed) / 80), "relative")


def test_targets_in_the_training_set_or_the_library_are_named(lab):
    Path("entries.txt").write_text("PDB_00001HPN\n3knt\n")
    Path("labels.csv").write_text("target,pdb_id\n1HPN_A,\n2STR_A,\n2STS_A,\nknot,3KNT")
    templates = [
        Template(name, datetime.date(year, 1, 1), *trace(read_structure(Path("natives", file))))
        for name, year, file in (
            ("1abc_A", 2001, "2STR_A.pdb"),
            ("1hpn_A", 2022, "1HPN_A.pdb"),
        )
    ]
    Library.from_templates(templates).save(Path("lib", LIBRARY_FILE))
    cases = read_cases(Path("targets.fa"), Path("natives"), Path("labels.csv"))

    def named(**settings):
        weights = {"e2e_weights": "w.safetensors", "geometry_weights": "w.safetensors"}
        settings = Settings(targets="targets.fa", output="o", library="lib", **weights, **settings)
        table = target_table(Options(settings=settings, runs=["ours_templates"]), cases, None)
        return {name: list(table.index[table[name]]) for name in table.filter(like="_in_")}

    assert named() == {
        "entry_in_training": ["1HPN_A", "knot"],
        "entry_in_library": ["1HPN_A"],
        "sequence_in_library": ["1HPN_A", "2STR_A"],
    }
    dated = named(max_template_date="2021-01-01")
    assert (dated["entry_in_library"], dated["sequence_in_library"]) == ([], ["2STR_A"])
