"""The stages of a checkout of leeyang/DRfold, called as its own shell script calls them."""

import os
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from timing.clock import Clock, Timing
from timing.ours import keep_with_tm

E2E, GEOMETRY = "DRfold e2e networks", "DRfold geometry networks"
FOLD, ARENA, REFINE = "DRfold Fold.py", "DRfold Arena", "DRfold refinement"
STAGES = (E2E, GEOMETRY, FOLD, ARENA, REFINE)
REBUILD = "rebuild of DRfold's models"
_MEMBERS, _GEOMETRY_MEMBERS, _PAIR_CHANNELS = 6, 3, 4
_WITHOUT_WEIGHTS = Path(__file__).with_name("without_weights.py")


@dataclass(frozen=True)
class Original:
    clock: Clock
    checkout: Path
    #: CPU seconds after which a process is stopped.
    limit: int | None

    def networks(self, folder: Path, length: int) -> None:
        """Their time depends on the length alone, so the pair channels are left empty."""
        pairs = folder / "pairs.npy"
        np.save(pairs, np.zeros((length, length, _PAIR_CHANNELS)))

        def network(place: str) -> list[object]:
            script = self.checkout / place / "predict.py"
            arguments = (folder / "seq.fasta", pairs, folder / "unused")
            return [sys.executable, "-B", _WITHOUT_WEIGHTS, _MEMBERS, script, *arguments]

        self._time(Timing(E2E, length), network("DeepE2EPotential"))
        members = (f"DeepGeoPotential/config{index + 1}" for index in range(_GEOMETRY_MEMBERS))
        self._time(Timing(GEOMETRY, length), *map(network, members))

    def fold(self, folder: Path, native: Path, length: int) -> None:
        """On restraints from the native: those of random networks would not converge as usual."""
        for earlier in folder.glob("coarse*.pdb"):
            earlier.unlink()
        command = [sys.executable, "-B", self.checkout / "PotentialFold" / "Fold.py"]
        command += [folder / "seq.fasta", folder / "geo.npy", folder / "coarse"]
        timing = self._time(Timing(FOLD, length), command + sorted(folder.glob("e2e_*.npy")))
        keep_with_tm(self.clock, timing, folder / "coarse.pdb", native)

    def arena(self, folder: Path, length: int) -> None:
        """Each start and the folded model, as DRfold does."""
        program = Path(shutil.copy(self.checkout / "bin" / "Arena", folder))
        program.chmod(0o755)
        models = _coarse_models(folder)
        commands = ([program, path, folder / f"filled_{path.name}", 6] for path in models)
        self._time(Timing(ARENA, length, len(models)), *commands)

    def refine(self, folder: Path, length: int) -> None:
        script = self.checkout / "scripts" / "refine.py"
        arguments = (folder / "filled_coarse.pdb", folder / "refined.pdb", 0.6)
        self._time(Timing(REFINE, length), [sys.executable, "-B", script, *arguments])

    def _time(self, label: Timing, *commands: list[object]) -> Timing:
        return self.clock.time(label, *commands, limit=self.limit)


def time_rebuild(clock: Clock, folder: Path, length: int) -> None:
    """Our rebuild of the files that Arena gets, as in a batch: loaded, and file to file.

    It runs in this process, whose size a later child would report as its own peak. Call it last.
    """
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from drfold_lib.atoms.rebuild import rebuild
    from drfold_lib.structure.reading import read_structure
    from drfold_lib.structure.writing import write_structure

    models = _coarse_models(folder)
    rebuild(read_structure(models[0]))
    cpu, wall = time.process_time(), time.monotonic()
    for path in models:
        write_structure(rebuild(read_structure(path)), folder / f"rebuilt_{path.name}")
    cpu, wall = time.process_time() - cpu, time.monotonic() - wall
    clock.keep(Timing(REBUILD, length, len(models), 1, round(cpu, 2), round(wall, 2)))


def _coarse_models(folder: Path) -> list[Path]:
    models = sorted(folder.glob("coarse*.pdb"))
    return models or sys.exit(f"{folder}: Fold.py has left no model; run the part original-fold")
