"""Throughput of a batch of random sequences, and the files and bytes that each leaves.

Usage: python benchmarks/throughput.py COUNT SHORTEST LONGEST [options of drfold predict]
"""

import csv
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from planning import write_targets


def measure(count: int, shortest: int, longest: int, options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        targets, out = Path(folder, "targets.fasta"), Path(folder, "out")
        write_targets(targets, count, shortest, longest)
        start = time.monotonic()
        drfold = Path(sys.executable).with_name("drfold")
        subprocess.run([drfold, "predict", targets, "-o", out, *options], check=False)
        wall, usage = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = usage.ru_utime + usage.ru_stime
        print(f"{wall:.0f} s of wall time; {cpu / count:.3f} CPU seconds a target")
        (run,) = out.glob(".drfold/runs/*")
        print(f"{job_seconds(run) / wall:.2f} jobs were running, on average")
        for stage in sorted(filter(Path.is_dir, run.glob("logs/*"))):
            text = "".join(log.read_text() for log in stage.iterdir())
            seconds = sum(map(float, re.findall(r"([\d.]+) CPU s", text)))
            print(f"{stage.name}: {seconds / count:.3f} CPU seconds a target")
        for part in ("predictions", "report/targets", ".drfold"):
            sizes = [path.stat().st_size for path in (out / part).rglob("*") if path.is_file()]
            print(f"{part}: {len(sizes) / count:.1f} files, {sum(sizes) / count / 1e3:.0f} kB")


def job_seconds(run: Path) -> float:
    """The wall time of all jobs together, from Snakemake's benchmark files."""
    tables = (path.read_text().splitlines() for path in run.glob("benchmarks/**/*.tsv"))
    return sum(float(row["s"]) for lines in tables for row in csv.DictReader(lines, delimiter="\t"))


if __name__ == "__main__":
    count, shortest, longest = map(int, sys.argv[1:4])
    measure(count, shortest, longest, sys.argv[4:])
