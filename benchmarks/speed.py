"""CPU time, wall time and peak memory of every stage and of whole jobs, beside DRfold's.

Timings gather in OUT/speed.tsv, so the parts may be run one after another into one folder.
"""

import argparse
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from timing.clock import Clock
from timing.original import Original, time_rebuild
from timing.ours import Ours
from timing.tables import page

_ORIGINAL = ("original", "natives", "restraints_tool")
#: Each part, with the options that it needs.
PARTS = {
    "command": (),
    "library": ("library",),
    "snakemake": (),
    "python": (),
    "stages": (),
    "tools": (),
    "batch": (),
    "cores": (),
    "fold": ("natives", "restraints_tool"),
    "original-networks": _ORIGINAL,
    "original-fold": _ORIGINAL,
    "original-refine": _ORIGINAL,
    "rebuild": _ORIGINAL,
}


def parse_options() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("-o", "--out", type=path, required=True, help="a folder for the table, logs and work")
    add("--parts", nargs="*", choices=PARTS, help="by default, all that the options allow")
    add("--lengths", nargs="+", type=int, default=[30, 70, 200, 700, 2000], help="of single jobs")
    add("--batch", type=int, default=200, help="the number of targets in a batch")
    add("--batch-length", type=int, default=70)
    add("--seed", type=int, default=0, help="of the sequences and restraints")
    add("--library", type=path, help="a template library")
    add("--baseline", type=path, help="another checkout of drfold, to time beside this one")
    add("--natives", nargs="+", type=path, help="one-chain structures of different lengths")
    add("--restraints-tool", type=path, help="make_restraints.py")
    add("--original", type=path, help="a checkout of leeyang/DRfold")
    add("--limit", type=int, help="CPU seconds after which a process of DRfold's is stopped")
    options = parser.parse_args()
    lacking = {
        part: [name for name in needs if not getattr(options, name)]
        for part, needs in PARTS.items()
    }
    if options.parts is None:
        options.parts = [part for part in PARTS if not lacking[part]]
    if "tools" in options.parts and "command" not in options.parts:
        parser.error("the part tools needs the part command")
    for part in options.parts:
        if lacking[part]:
            parser.error(f"the part {part} needs --{lacking[part][0].replace('_', '-')}")
    return options


def time_jobs(options: argparse.Namespace, ours: Ours) -> None:
    """A baseline does each job right after we do, since a shared machine's speed drifts."""
    both = [ours, replace(ours, baseline=options.baseline)] if options.baseline else [ours]
    single = {
        "command": (Ours.command, both),
        "library": (Ours.with_library, both),
        "snakemake": (Ours.snakemake, both),
        "python": (Ours.python, both),
        "stages": (Ours.stages, [ours]),
        "tools": (Ours.tools, [ours]),
    }
    for each in both if {*single, "batch", "cores"}.intersection(options.parts) else ():
        each.warm_up()
    for length in options.lengths:
        for part, (job, checkouts) in single.items():
            for each in checkouts if part in options.parts else ():
                job(each, length)
    for cores, part in enumerate(("batch", "cores"), start=1):
        for each in both if part in options.parts else ():
            each.batch(options.batch_length, options.batch, cores)


def time_folders(options: argparse.Namespace, ours: Ours) -> None:
    """Both programs on work folders that are made from known structures."""
    original, lengths = Original(ours.clock, options.original, options.limit), {}
    for native in options.natives:
        folder = options.out / "work" / native.name
        tool = [sys.executable, options.restraints_tool, native, folder, str(options.seed)]
        subprocess.run(tool, check=True)
        length = len((folder / "seq.fasta").read_text().split()[-1])
        if lengths.setdefault(length, folder) != folder:
            sys.exit(f"two natives have {length} nt, and the table has one row a length")
        if "fold" in options.parts:
            ours.fold(folder, native, length)
        if "original-networks" in options.parts:
            original.networks(folder, length)
        if "original-fold" in options.parts:
            original.fold(folder, native, length)
            original.arena(folder, length)
        if "original-refine" in options.parts:
            original.refine(folder, length)
    for length, folder in lengths.items() if "rebuild" in options.parts else ():
        time_rebuild(ours.clock, folder, length)


def main() -> None:
    options = parse_options()
    ours = Ours(Clock(options.out), options.seed, options.library)
    time_jobs(options, ours)
    if any("natives" in PARTS[part] for part in options.parts):
        time_folders(options, ours)
    timings = ours.clock.timings
    print(f"\n{page(timings)}")
    if any(timing.status == "failed" for timing in timings.values()):
        sys.exit(f"some work failed; see {options.out / 'logs'}")


if __name__ == "__main__":
    main()
