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


@pytest.fixture
def profile(checkout, tmp_path):
    def write(**resources):
        values = yaml.safe_load((checkout / "workflow/profiles/slurm/config.yaml").read_text())
        values["slurm-init-seconds-before-status-checks"] = 1
        values |= {"default-resources": resources} if resources else {}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(values))
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("partition", "words"),
    [("absent", "invalid partition specified: absent"), ("brief", "PartitionTimeLimit")],
)
def test_what_slurm_refuses_reaches_the_user_in_its_words(project, profile, partition, words):
    options = ("--profile", profile(slurm_partition=partition))
    assert project.predict(*options, expect=1, timeout=600).stderr.count(words) == 1
    assert not slurm("squeue", "--me", "-ht", "pending,running")


def test_a_preempted_job_is_submitted_again(project, profile):
    process = project.start("--profile", profile(), "--until", "secondary")
    try:
        while process.poll() is None and not slurm("squeue", "--me", "-ht", "running"):
            time.sleep(0.1)
        slurm("sbatch", "-p", "urgent", "-c", "2", "-o", "/dev/null", "--wrap", "true")
        assert process.wait(timeout=600) == 0, (project.folder / "log").read_text()
    finally:
        process.kill()
    assert slurm("squeue", "--me", "-ht", "preempted")
    assert (project.folder / "out/predictions/hairpin/stages/secondary.dbn").exists()


def test_a_cancelled_job_returns_with_more_and_the_models_are_the_same(
    project, undisturbed, profile
):
    process = project.start("--profile", profile())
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
