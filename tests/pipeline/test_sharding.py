import random
from types import SimpleNamespace

import pytest

from drfold_lib.pipeline.planning import Request
from drfold_lib.pipeline.planning.plan import read_shard
from drfold_lib.pipeline.running.snakemake_session import Session


def random_rows(count, shortest, longest):
    rng = random.Random(0)
    lengths = (rng.randint(shortest, longest) for _ in range(count))
    return {f"t{i}": "".join(rng.choices("ACGU", k=length)) for i, length in enumerate(lengths)}


def session_of(run, monkeypatch):
    """As in the Snakemake that `drfold predict` starts."""
    monkeypatch.chdir(run.parents[1])
    paths = SimpleNamespace(replace_prefix=str)
    modifier = SimpleNamespace(modify_rulename=str, path_modifier=paths, is_main_snakefile=bool)
    return Session(
        SimpleNamespace(modifier=modifier, is_main_process=False), {"planned_run": run.name}
    )


def test_ten_thousand_targets_make_hundreds_of_jobs(bench):
    bench.rows = random_rows(10_000, 20, 200)
    plan = bench.preview().plan
    assert 100 < sum(map(len, plan.jobs.values())) < 1000
    assert sum(job.tasks for job in plan.jobs["fold"].values()) == 10_000


def test_shards_hold_like_lengths_at_equal_cost_for_every_core(bench):
    bench.rows = random_rows(200, 12, 300)
    run, plan = bench.plan(Request(cores=3))
    shards = range(len(plan.jobs["fold"]))
    assert len(shards) % 3 == 0
    lengths = [molecule.length for shard in shards for molecule in read_shard(run, shard)]
    assert lengths == sorted(lengths, reverse=True)
    costs = [sum(jobs[str(shard)].seconds for jobs in plan.jobs.values()) for shard in shards]
    assert max(costs) < 1.5 * min(costs)


def test_one_long_target_takes_the_spare_cores_and_a_batch_does_not(bench):
    bench.rows = {"long": "ACGU" * 200}
    jobs = bench.preview(Request(cores=4), models=3).plan.jobs
    assert list(jobs["e2e"]) == ["0-0", "0-1"]
    assert [jobs[stage]["0"].processes for stage in ("fold", "minimise", "rank")] == [3, 3, 1]
    assert bench.preview(Request(cores=4), megabytes=3000).plan.jobs["fold"]["0"].processes == 1
    bench.rows = random_rows(4, 700, 800)
    jobs = bench.preview(Request(cores=2)).plan.jobs
    assert {(job.member, job.processes) for s in jobs for job in jobs[s].values()} == {(None, 1)}


def test_members_get_their_own_jobs_and_folding_waits_for_all(bench, monkeypatch):
    run, plan = bench.plan(split_members=True)
    assert list(plan.jobs["e2e"]) == ["0-0", "0-1"]
    assert len(session_of(run, monkeypatch).job_inputs(run.name, "0", "e2e")) == 2
    assert bench.run(split_members=True).count(("e2e", 9)) == 2


@pytest.mark.parametrize("resource", [Session.megabytes, Session.minutes])
def test_resources_grow_with_length_and_attempt(bench, resource, monkeypatch):
    bench.rows = {"long": "ACGU" * 500, "short": "ACGU" * 5}
    run, _ = bench.plan(shard_seconds=100, models=5)
    session, attempts = session_of(run, monkeypatch), (("0", 1), ("1", 1), ("0", 2))
    long, short, again = (resource(session, run.name, "fold", *each) for each in attempts)
    assert short < long and again == pytest.approx(2 * long, abs=1)


def test_a_file_that_serves_both_heads_is_asked_for_both_at_once(bench):
    run, plan = bench.plan()
    for molecule in read_shard(run, 0):
        first, second = (task for task in molecule.tasks if task.stage == "e2e")
        assert (first.also_makes, second.also_makes) == (molecule.keys["geometry"][0], "")
    assert plan.jobs["geometry"]["0"].seconds == 0


def test_single_goals_share_shards_and_compute_nothing_else(bench):
    bench.rows = random_rows(300, 20, 60)
    planner, run = bench.planner(Request(cores=2)), bench.results.new_run()
    for name in list(bench.rows)[:200]:
        planner.add_goal(bench.targets[name], "models")
    jobs = planner.plan.jobs["fold"].values()
    assert sum(job.tasks for job in jobs) == 200 and 2 <= len(jobs) <= 20
    planner.commit(run)
    assert sum(len(read_shard(run, job.shard)) for job in jobs) == 200


def test_a_later_goal_waits_for_an_earlier_one_and_repeats_none_of_it(bench):
    (bench.folder / "native.pdb").touch()
    bench.rows["a"] += "\t\tnative.pdb"
    planner, run = bench.planner(), bench.results.new_run()
    planner.add_goal(bench.targets["a"], "e2e")
    planner.add_goal(bench.targets["a"], "models")
    planner.add_all()
    assert planner.plan.jobs["fold"]["1"].after == [0]
    assert planner.plan.jobs["evaluate"]["2"].after == [0, 1]
    planner.commit(run)
    calls = bench.work(run, planner.plan)
    assert calls.count(("e2e", 9)) == 2 and calls.count(("rank", 9)) == 1
    assert [row["status"] for row in bench.summary().values()] == ["ok"] * 3


def test_a_target_that_the_machine_cannot_hold_fails_alone_and_at_once(bench):
    bench.rows |= dict.fromkeys(["long", "twin"], "ACGU" * 400)
    assert {length for _, length in bench.run(megabytes=3000)} == {9, 12, 15}
    for name in ("long", "twin"):
        assert "GB of memory, and this machine has 3.0 GB" in bench.summary()[name]["message"]
