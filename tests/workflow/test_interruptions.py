import os
import random
import resource
import shutil
import signal
import time

import pytest

#: Raise it for a longer trial.
KILLS = int(os.environ.get("DRFOLD_TEST_KILLS", 6))
#: A profile, even the local one, hands a small run to Snakemake.
SCHEDULERS = ((), ("--profile", "local"))


def events(project):
    """How many events the jobs of the only run have recorded; -1 before it has a folder."""
    runs = list(project.folder.glob("out/.drfold/runs/*"))
    journals = (path for run in runs for path in run.glob("journals/*/*"))
    return sum(path.read_bytes().count(b"\n") for path in journals) if runs else -1


def kill_at(project, event, delay, options):
    """Kill a run and all its jobs a little after its `event`th event. False if it ended first."""
    shutil.rmtree(project.folder / "out/.drfold/runs", ignore_errors=True)
    process = project.start(*options)
    while process.poll() is None:
        if events(project) >= event:
            time.sleep(delay)
            os.killpg(process.pid, signal.SIGKILL)
            break
        time.sleep(0.02)
    assert process.wait() in (0, -signal.SIGKILL), (project.folder / "log").read_text()
    return process.returncode != 0


def test_runs_killed_at_random_points_end_as_an_undisturbed_one(project, undisturbed):
    rng, kills = random.Random(0), 0
    for attempt in range(4 * KILLS):
        if kills == KILLS:
            break
        if kill_at(project, rng.randrange(16), rng.random() ** 3 / 2, SCHEDULERS[attempt % 2]):
            kills += 1
        else:
            assert project.published() == undisturbed.published()
            shutil.rmtree(project.folder / "out")
    project.predict()
    assert kills == KILLS and project.published() == undisturbed.published()


@pytest.mark.parametrize("options", SCHEDULERS)
def test_a_run_that_cannot_write_fails_and_the_next_one_finishes(project, undisturbed, options):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    failed = project.predict(*options, expect=1, preexec_fn=limit_files)
    assert "File too large" in failed.stderr
    assert {row["status"] for row in project.table()} == {"failed"}
    project.predict()
    assert project.published() == undisturbed.published()


def test_a_second_run_on_a_folder_in_use_is_refused(project):
    first = project.start()
    try:
        while first.poll() is None and not (project.folder / "out/.drfold/current.json").exists():
            time.sleep(0.02)
        os.killpg(first.pid, signal.SIGSTOP)
        assert "in use by another run" in project.predict(expect=2).stderr
        assert project.run(project.command("status", "out")).stdout.startswith("Running")
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.wait()
