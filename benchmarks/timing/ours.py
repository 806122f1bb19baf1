"""Our own jobs, each as a user starts it, in a new process and an empty result folder."""

import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from drfold_lib.pipeline.stages import REPORT, STAGES
from timing.clock import Clock, Timing

DRFOLD = Path(sys.executable).with_name("drfold")
CHECKOUT = Path(__file__).resolve().parents[2]
BASELINE = "baseline "
_SCORED = 1000
COMMAND, WITH_LIBRARY = "command", "command with a library"
BATCH, BATCH_ON_TWO, FOLD = "batch", "batch on two cores", "drfold fold"
_PYTHON = "import sys, drfold_lib; drfold_lib.predict(sys.argv[1])"


def sequences(length: int, count: int, seed: int) -> list[str]:
    """Uniformly random, so that nothing can have been tuned to them."""
    rng = random.Random(f"{seed} {length}")
    return ["".join(rng.choices("ACGU", k=length)) for _ in range(count)]


@dataclass(frozen=True)
class Ours:
    clock: Clock
    seed: int
    library: Path | None
    #: Another checkout of drfold to time in place of this one.
    baseline: Path | None = None

    def warm_up(self) -> None:
        """Compile, and fill the file cache, before anything is timed."""
        self._predict(Timing("warm-up", 12), *self._library())

    def command(self, length: int) -> None:
        self._predict(Timing(COMMAND, length))

    def with_library(self, length: int) -> None:
        self._predict(Timing(WITH_LIBRARY, length), *self._library())

    def snakemake(self, length: int) -> None:
        label = Timing("snakemake", length)
        targets, out = self._prepare(label)
        snakefile = (self.baseline or CHECKOUT) / "Snakefile"
        command = [sys.executable, "-m", "snakemake", "--snakefile", snakefile, "--cores", 1]
        self._time(label, [*command, "--config", f"targets={targets}", f"output={out}"])

    def python(self, length: int) -> None:
        (sequence,) = sequences(length, 1, self.seed)
        self._time(Timing("python", length), [sys.executable, "-c", _PYTHON, sequence])

    def tools(self, length: int) -> None:
        """The other commands, on the target and the models that `command` has left."""
        folder = self._folder(Timing(COMMAND, length))
        models, copies = sorted(folder.glob("out/predictions/t0/*.pdb")), folder / "copies"
        count = min(_SCORED, _SCORED * 70**2 // length**2 + 1)
        copies.mkdir()
        for number in range(count):
            shutil.copy(models[number % len(models)], copies / f"{number}.pdb")
        for work, number, *arguments in (
            ("contacts", 1, folder / "targets.fasta", "-o", folder / "maps"),
            ("refine", 1, models[0], "-o", folder / "refined.pdb"),
            ("export", 1, folder / "out", "--as", "md", "-o", folder / "md"),
            ("score", count, copies, models[0]),
            ("library build", count, copies, "-o", folder / "library"),
        ):
            self._time(Timing(work, length, number), [DRFOLD, *work.split(), *arguments])

    def stages(self, length: int) -> None:
        """One result folder, taken a stage further by each command. The last finds all done."""
        targets, out = self._prepare(Timing("stages", length))
        command = [DRFOLD, "predict", targets, "-o", out, *self._library()]
        idle = {"homologues", "alignment", "evaluate", *(() if self.library else ("templates",))}
        for stage in (name for name in (*STAGES, REPORT) if name not in idle):
            self.clock.time(Timing(f"stage {stage}", length), [*command, "--until", stage])
        self.clock.time(Timing("nothing to do", length), command)

    def batch(self, length: int, count: int, cores: int) -> None:
        if cores > len(os.sched_getaffinity(0)):
            sys.exit(f"this process may not use {cores} cores; leave out the part `cores`")
        self._predict(Timing(BATCH if cores == 1 else BATCH_ON_TWO, length, count, cores))

    def fold(self, folder: Path, native: Path, length: int) -> None:
        """The second of two runs, since the first may compile."""
        label, model = Timing(FOLD, length), folder / "ours.pdb"
        command = [DRFOLD, "fold", folder, "-o", model]
        self.clock.measure(label, command, folder / "first_run.log")
        keep_with_tm(self.clock, self.clock.time(label, command), model, native)

    def _library(self) -> list[object]:
        return ["--library", self.library] if self.library else []

    def _predict(self, label: Timing, *options: object) -> None:
        targets, out = self._prepare(label)
        self._time(label, [DRFOLD, "predict", targets, "-o", out, "--cores", label.cores, *options])

    def _time(self, label: Timing, command: list[object]) -> None:
        if self.baseline:
            label = replace(label, work=BASELINE + label.work)
        self.clock.time(label, ["env", f"PYTHONPATH={self.baseline or CHECKOUT}", *command])

    def _folder(self, label: Timing) -> Path:
        name = f"{BASELINE * bool(self.baseline)}{label.work}-{label.length}"
        return self.clock.folder / "work" / name.replace(" ", "_")

    def _prepare(self, label: Timing) -> tuple[Path, Path]:
        folder = self._folder(label)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        records = enumerate(sequences(label.length, label.count, self.seed))
        (folder / "targets.fasta").write_text("".join(f">t{i}\n{text}\n" for i, text in records))
        return folder / "targets.fasta", folder / "out"


def keep_with_tm(clock: Clock, timing: Timing, model: Path, native: Path) -> None:
    if timing.status == "ok":
        command = [DRFOLD, "score", model, native, "--json", "--metrics", "tm"]
        scores = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        clock.keep(replace(timing, tm=round(scores["tm"], 4)))
