"""Throughput of a batch of short targets, and the files and bytes that each leaves.

Usage: python benchmarks/throughput.py 1000 [options of drfold predict]
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from planning import write_targets


def measure(count: int, options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        targets, out = Path(folder, "targets.fasta"), Path(folder, "out")
        write_targets(targets, count, longest=40)
        drfold = Path(sys.executable).with_name("drfold")
        subprocess.run([drfold, "predict", targets, "-o", out, *options], check=False)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{(usage.ru_utime + usage.ru_stime) / count:.3f} CPU seconds a target")
        for part in ("predictions", ".drfold"):
            sizes = [path.stat().st_size for path in (out / part).rglob("*") if path.is_file()]
            print(f"{part}: {len(sizes) / count:.1f} files, {sum(sizes) / count / 1e3:.0f} kB")


if __name__ == "__main__":
    measure(int(sys.argv[1]), sys.argv[2:])
