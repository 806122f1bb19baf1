import os
import re
import subprocess
import time

import pytest
import yaml

pytestmark = [
    pytest.mark.slurm,
    pytest.mark.skipif(not os.environ.get("DRFOLD_TEST_SLURM"), reason="needs .ci/with-slurm"),
]


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_cancelled_job_returns_with_more_and_the_models_are_the_same(
    project, undisturbed, checkout, tmp_path
):
    profile = yaml.safe_load((checkout / "workflow/profiles/slurm/config.yaml").read_text())
    profile["slurm-init-seconds-before-status-checks"] = 2
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(profile))
    process = project.start("--profile", tmp_path)
    try:
        while process.poll() is None and not (queued := slurm("squeue", "--me", "-ho", "%i")):
            time.sleep(0.1)
        cancelled = int(queued.split()[0])
        slurm("scancel", str(cancelled))
        assert process.wait(timeout=900) == 0, (project.folder / "log").read_text()
    finally:
        process.kill()
    assert project.published() == undisturbed.published()

    def megabytes(job):
        return int(re.search(r"mem=(\d+)M", slurm("scontrol", "show", "job", str(job))).group(1))

    assert megabytes(cancelled + 1) == pytest.approx(2 * megabytes(cancelled), abs=1)
