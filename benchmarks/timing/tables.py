"""The timings as Markdown, with the ratios that they allow."""

from collections.abc import Iterator

from timing import original, ours
from timing.clock import Timing

Timings = dict[tuple[str, int], Timing]
#: DRfold's native may be this much shorter than our sequence, and never longer.
_NEARLY = 0.95


def page(timings: Timings) -> str:
    lines = ["| Work | nt | Count | Cores | CPU s | Wall s | Peak MB | TM | Status |"]
    lines.append("|---" * 9 + "|")
    for each in sorted(timings.values(), key=lambda each: each.length):
        peak = "" if each.peak_mb is None else f"{each.peak_mb:.0f}"
        cells = (each.work, each.length, each.count, each.cores, each.cpu, each.wall, peak)
        lines.append(f"| {' | '.join(map(str, (*cells, each.tm or '', each.status)))} |")
    usable = {key: each for key, each in timings.items() if each.status != "failed"}
    return "\n".join([*lines, "", *(f"- {line}" for line in _ratios(usable))])


def _ratios(timings: Timings) -> Iterator[str]:
    for (work, length), own in timings.items():
        if work != "warm-up" and (before := timings.get((ours.BASELINE + work, length))):
            gain = (before.cpu / before.count) / (own.cpu / own.count)
            yield f"{work}, {length} nt, against the baseline, CPU time: {gain:.2f}x"
        if work in (ours.COMMAND, ours.WITH_LIBRARY, ours.BATCH):
            yield from _whole_job(own, timings)
        if work == ours.BATCH_ON_TWO and (one := timings.get((ours.BATCH, length))):
            gain = (one.wall / one.count) / (own.wall / own.count)
            yield f"Two cores against one, {length} nt, wall time: {gain:.2f}x"
        if work == ours.FOLD and (theirs := timings.get((original.FOLD, length))):
            wall, cpu = (
                _times(x, [theirs]) for x in (theirs.wall / own.wall, theirs.cpu / own.cpu)
            )
            yield f"{work} against Fold.py, {length} nt: {wall} in wall time, {cpu} in CPU time"
        if work == original.REBUILD and (theirs := timings.get((original.ARENA, length))):
            gain = _times((theirs.cpu / theirs.count) / (own.cpu / own.count), [theirs])
            yield f"Rebuild against Arena, {length} nt, CPU time a model: {gain}"


def _whole_job(own: Timing, timings: Timings) -> Iterator[str]:
    for length in range(own.length, int(_NEARLY * own.length), -1):
        stages = [timings.get((stage, length)) for stage in original.STAGES]
        if total := sum(stage.cpu for stage in stages if stage):
            yield (
                f"{own.work}, {own.length} nt, against DRfold's {total:.0f} CPU s at {length} nt: "
                + _times(total / (own.cpu / own.count), stages)
            )
            return


def _times(gain: float, theirs: list[Timing | None]) -> str:
    """A stage of theirs that was stopped or not timed makes the gain a lower bound."""
    whole = all(each and each.status == "ok" for each in theirs)
    return f"{'' if whole else 'over '}{gain:.1f}x"
