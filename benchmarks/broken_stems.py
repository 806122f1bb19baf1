"""Does confidence notice a mutant that cannot fold, although its template is in the library?

    python benchmarks/broken_stems.py LIB SHEET

The sheet is that of validation_sheet.py. The 30 best predicted chains of 40 to 200 nt each get two
mutants. In `broken`, the 5' strand of each stem of four or more pairs takes the letters of its
partners. In `mended`, the two strands swap letters, so that the stems can form again.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import drfold_lib
from drfold_lib.folding.similarity import quick_tm
from drfold_lib.structure.model import Structure
from drfold_lib.structure.pairs import canonical_partners, stems
from drfold_lib.structure.reading import read_structure

CHAINS, MIN_STEM, FALL = 30, 4, 0.15


def mutants(native: Structure) -> dict[str, str]:
    letters, partners = np.array(list(native.sequence)), canonical_partners(native)
    i = np.array([k for stem in stems(partners) if len(stem) >= MIN_STEM for k in stem], int)
    broken, mended = letters.copy(), letters.copy()
    broken[i] = mended[i] = letters[partners[i]]
    mended[partners[i]] = letters[i]
    return {"broken": "".join(broken), "mended": "".join(mended)}


def judged(sequence: str, native: Structure) -> dict[str, float]:
    quick = {"models": 1, "minimise_steps": 0, "contacts_weights": []}
    best = drfold_lib.predict(sequence, library=sys.argv[1], weights="2020", **quick).best
    return {"confidence": best.confidence, "tm": quick_tm(best.structure.beads, native.beads)}


if __name__ == "__main__":
    sheet = pd.read_csv(sys.argv[2], sep="\t")
    names = sheet["native"][sheet["sequence"].str.len().between(40, 200)]
    natives = {name: read_structure(Path(sys.argv[2]).parent / name) for name in names}
    wild = pd.DataFrame({name: judged(x.sequence, x) for name, x in natives.items()}).T
    wild = wild.nlargest(CHAINS, "tm")
    print("wild type", wild.mean().round(3).to_dict())
    for kind in ("broken", "mended"):
        rows = {name: judged(mutants(natives[name])[kind], natives[name]) for name in wild.index}
        mutant = pd.DataFrame(rows).T
        fallen = ((wild - mutant)["confidence"] >= FALL).sum()
        print(kind, mutant.mean().round(3).to_dict(), f"confidence falls by {FALL} in {fallen}")
