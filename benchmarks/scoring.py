"""How well the scores agree with other programs, and how fast the TM-score is beside US-align.

python benchmarks/scoring.py DATA [--usalign PROGRAM]
"""

import argparse
import csv
import re
import resource
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from drfold_lib.metrics.scores import score
from drfold_lib.structure.reading import read_structure

#: For each score, its reference column and the difference that makes a pair an outlier.
REFERENCES = {
    "tm": ("tm_matched", 0.01),
    "tm_aligned": ("tm_aligned", 0.01),
    "rmsd": ("rmsd", 0.05),
    "inf_all": ("inf_all", 0.03),
    "inf_wc": ("inf_wc", 0.03),
    "inf_nwc": ("inf_nwc", 0.1),
    "inf_stack": ("inf_stack", 0.03),
    "mcq": ("mcq", 1.0),
}
#: US-align's options for each TM-score.
MODES = {"tm": ["-TMscore", "1"], "tm_aligned": []}

Pair = tuple[Path, Path]


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def report_agreement(rows: list[dict[str, str]], pairs: list[Pair]) -> None:
    scores = [score(read_structure(model), read_structure(native)) for model, native in pairs]
    for metric, (column, limit) in REFERENCES.items():
        errors, outliers = [], []
        for row, found in zip(rows, scores, strict=True):
            ours, theirs = found[metric], float(row[column]) if row[column] else None
            if ours is not None and theirs is not None:
                errors.append(abs(ours - theirs))
                if errors[-1] > limit:
                    outliers.append(f"{row['model']}: {ours:.3f} against {theirs}")
            elif ours != theirs:
                outliers.append(f"{row['model']}: {ours} against {theirs}")
        within = sum(error <= limit for error in errors)
        print(f"{metric}: {within} of {len(errors)} within {limit};", end=" ")
        print(f"mean error {np.mean(errors):.4f}, greatest {max(errors):.4f}")
        print("".join(f"    {outlier}\n" for outlier in outliers), end="")


def report_peers(dev72: Path, models: Path, usalign: Path | None) -> None:
    rows = read_table(dev72 / "peer_scores.tsv")
    pairs = [
        (
            models / row["target"] / f"{row['method']}.pdb",
            dev72 / "natives" / f"{row['target']}.pdb.gz",
        )
        for row in rows
    ]
    rows = [row for row, pair in zip(rows, pairs, strict=True) if pair[0].exists()]
    pairs = [pair for pair in pairs if pair[0].exists()]
    columns = {"tm": "tm", "lddt": "published_lddt", "clashscore": "published_clashscore"}
    scores = [score(read_structure(a), read_structure(b), columns) for a, b in pairs]
    methods = np.array([row["method"] for row in rows])
    for metric, column in columns.items():
        both = np.array(
            [[s[metric], r[column] or None] for s, r in zip(scores, rows, strict=True)], float
        )
        known = np.isfinite(both).all(-1)
        errors = np.abs(np.diff(both[known]))
        print(
            f"{metric} of {known.sum()} peer models: Spearman {spearmanr(both[known])[0]:.3f};",
            end=" ",
        )
        print(f"mean error {errors.mean():.4f}, greatest {errors.max():.4f}")
        for method in sorted(set(methods)):
            ours, theirs = both[known & (methods == method)].mean(0)
            print(f"    {method}: mean {ours:.3f} against {theirs:.3f} ({ours / theirs - 1:+.0%})")
    if usalign:
        # Peers and natives number their residues differently, so US-align matches by sequence.
        theirs = [run_usalign(usalign, pair, ["-TMscore", "5"]) for pair in pairs]
        errors = np.abs(np.array([found["tm"] for found in scores], float) - theirs)
        print(
            f"tm against US-align: {(errors <= 0.001).sum()} of {len(pairs)} within 0.001;", end=" "
        )
        print(f"greatest error {errors.max():.4f}")


def run_usalign(program: Path, pair: Pair, options: list[str]) -> float:
    command = [str(part) for part in (program.resolve(), *pair, *options)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return float(re.findall(r"^TM-score= ([\d.]+)", output, re.MULTILINE)[1])


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def report_speed(pairs: list[Pair], usalign: Path) -> None:
    """CPU time, the least of five runs. As in a folder run, each native is read once."""
    for metric, options in MODES.items():
        runs = []
        for _ in range(5):
            marks = [cpu_seconds()]
            structures = {path: read_structure(path) for path in set().union(*pairs)}
            marks.append(cpu_seconds())
            for model, native in pairs:
                score(structures[model], structures[native], [metric])
            marks.append(cpu_seconds())
            for pair in pairs:
                run_usalign(usalign, pair, options)
            runs.append(np.diff([*marks, cpu_seconds()]))
        reading, scoring, theirs = 1000 * np.min(runs, axis=0) / len(pairs)
        print(
            f"{metric}, ms a pair: reading {reading:.2f}, scoring {scoring:.2f}, US-align"
            f" {theirs:.2f}; {theirs / (reading + scoring):.1f} times as fast,"
            f" {theirs / scoring:.1f} without reading"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds metrics/ and dev72/")
    parser.add_argument("--usalign", type=Path, help="a US-align program to run beside ours")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for archive in ("metrics/pairs.tar.xz", "dev72/peer_models.tar.xz"):
            with tarfile.open(options.data / archive) as members:
                members.extractall(scratch, filter="data")
        rows = read_table(options.data / "metrics" / "reference.tsv")
        pairs = [(scratch / row["model"], scratch / row["native"]) for row in rows]
        report_agreement(rows, pairs)
        report_peers(options.data / "dev72", scratch / "peer_models", options.usalign)
        if options.usalign:
            report_speed(pairs, options.usalign)


if __name__ == "__main__":
    main()
