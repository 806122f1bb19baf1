import errno
import faulthandler
import multiprocessing
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from drfold_lib.folding.potential import _place
from drfold_lib.pipeline.running.compiling import first_in_line
from drfold_lib.pipeline.running.job import JobError
from drfold_lib.pipeline.running.worker import DiskFullError


def crash():
    faulthandler.disable()
    signal.raise_signal(signal.SIGSEGV)


def at_b(stage, action):
    return lambda task: task.stage.name == stage and task.length == 12 and action()


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (crash, "fold: the process crashed with signal 11"),
        (lambda: signal.raise_signal(signal.SIGKILL), "lack of memory"),
        (lambda: bytearray(1 << 60), "fold: out of memory"),
        (lambda: os._exit(3), "exited with status 3"),
        (lambda: time.sleep(600), "timed out after 3 s"),
        (lambda: 1 / 0, "fold: ZeroDivisionError: division by zero"),
    ],
)
def test_a_target_fails_alone_and_the_next_run_tries_it_again(bench, action, cause):
    bench.sabotage = at_b("fold", action)
    bench.run(target_timeout=3)
    summary = bench.summary()
    assert [row["status"] for row in summary.values()] == ["ok", "failed", "ok"]
    assert cause in summary["b"]["message"]
    assert not (bench.results.predictions / "b").exists()
    bench.sabotage = lambda task: None
    assert bench.run() == [(stage, 12) for stage in ("fold", "rebuild", "minimise", "rank")]
    assert bench.summary()["b"]["status"] == "ok"


def test_on_a_cluster_a_killed_target_gets_one_more_attempt(bench):
    bench.sabotage = at_b("secondary", lambda: signal.raise_signal(signal.SIGKILL))
    run, _ = bench.plan()
    manifest = run / "manifests/secondary/0.json"
    with pytest.raises(JobError, match="another attempt"):
        bench.job(run, "secondary", will_retry=True)
    assert not manifest.exists()
    bench.job(run, "secondary", will_retry=True)
    assert '"done": 2, "failed": 1' in manifest.read_text()
    assert len((bench.folder / "calls").read_text().splitlines()) == 2


def test_a_full_disk_stops_the_job_and_blames_no_target(bench):
    def fill():
        raise OSError(errno.ENOSPC, "No space left on device")

    bench.sabotage = at_b("fold", fill)
    with pytest.raises(DiskFullError):
        bench.run()
    bench.sabotage = lambda task: None
    assert ("fold", 9) not in bench.run()
    assert {row["status"] for row in bench.summary().values()} == {"ok"}


def test_weights_that_change_during_a_run_are_not_used(bench):
    bench.sabotage = at_b("secondary", lambda: (bench.folder / "two").write_text("retrained"))
    bench.run()
    assert all("changed during the run" in row["message"] for row in bench.summary().values())


def test_of_many_jobs_that_start_at_once_one_compiles(tmp_path):
    def job():
        with first_in_line(tmp_path, "fold", "1"):
            if not (tmp_path / "compiled").exists():
                time.sleep(0.2)
                with (tmp_path / "compiled").open("a") as file:
                    file.write("x")

    jobs = [multiprocessing.get_context("fork").Process(target=job) for _ in range(4)]
    for process in jobs:
        process.start()
    for process in jobs:
        process.join()
    assert (tmp_path / "compiled").read_text() == "x"


_READ_ONLY = """
import sys
from pathlib import Path
import numpy as np
from drfold_lib.pipeline.running import compiling
fallback = Path(sys.argv[1]) if sys.argv[1] else None
compiling.writable = lambda folder: folder == fallback
cache = compiling.numba_cache(fallback)
from drfold_lib.folding.potential import _place
_place(np.ones((2, 7)))
print(Path(_place.stats.cache_path).parent == cache, len(_place.stats.cache_misses), cache)
"""


@pytest.mark.parametrize("lasting", [True, False])
def test_a_read_only_installation_and_home_compile_nothing_again(tmp_path, lasting):
    _place(np.ones((2, 7)))
    command = [sys.executable, "-c", _READ_ONLY, str(tmp_path) * lasting]
    used, compiled, cache = subprocess.check_output(command, text=True).split(maxsplit=2)
    assert (used, compiled) == ("True", "0")
    assert os.path.exists(cache.strip()) == lasting  # noqa: PTH110
