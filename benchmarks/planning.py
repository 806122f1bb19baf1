"""Time and memory of planning a batch, and the number of jobs that Snakemake gets.

Usage: python benchmarks/planning.py 10000 100000
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"


def write_targets(path: Path, count: int, shortest: int = 20, longest: int = 200) -> None:
    """Random sequences."""
    rng = random.Random(0)
    with path.open("w") as file:
        for index in range(count):
            sequence = "".join(rng.choices("ACGU", k=rng.randint(shortest, longest)))
            file.write(f">t{index}\n{sequence}\n")


def measure(count: int) -> tuple[float, float, int]:
    """CPU seconds, peak MB and jobs of a dry run, which plans and builds the whole graph."""
    with tempfile.TemporaryDirectory() as folder:
        write_targets(Path(folder, "targets.fasta"), count)
        command = [sys.executable, "-m", "snakemake", "--snakefile", str(SNAKEFILE), "--dry-run"]
        command += ["--quiet", "rules", "--config", "targets=targets.fasta"]
        with Path(folder, "log").open("w+") as log:
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            log.seek(0)
            lines = log.readlines()
    if status:
        sys.exit("".join(lines))
    jobs = next(int(line.split()[1]) for line in lines if line.startswith("total"))
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, jobs


if __name__ == "__main__":
    print("targets\tcpu_seconds\tpeak_mb\tjobs")
    for count in map(int, sys.argv[1:]):
        print("{}\t{:.1f}\t{:.0f}\t{}".format(count, *measure(count)))
