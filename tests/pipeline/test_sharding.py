import random

import pytest

from drfold_lib.pipeline import session
from drfold_lib.pipeline.plan import read_shard
from drfold_lib.pipeline.planning import Request


def random_rows(count, shortest, longest):
    rng = random.Random(0)
    lengths = (rng.randint(shortest, longest) for _ in range(count))
    return {f"t{i}": "".join(rng.choices("ACGU", k=length)) for i, length in enumerate(lengths)}


def test_ten_thousand_targets_make_hundreds_of_jobs(bench):
    bench.rows = random_rows(10_000, 20, 200)
    _, plan = bench.plan(dry_run=True)
    assert 100 < sum(map(len, plan.jobs.values())) < 1000
    assert sum(job.tasks for job in plan.jobs["fold"].values()) == 10_000


def test_shards_hold_like_lengths_at_equal_cost_for_every_core(bench):
    bench.rows = random_rows(200, 12, 300)
    run, plan = bench.plan(Request(cores=3), dry_run=True)
    shards = range(len(plan.jobs["fold"]))
    assert len(shards) % 3 == 0
    lengths = [molecule.length for shard in shards for molecule in read_shard(run, shard)]
    assert lengths == sorted(lengths, reverse=True)
    costs = [sum(jobs[str(shard)].seconds for jobs in plan.jobs.values()) for shard in shards]
    assert max(costs) < 1.5 * min(costs)


def test_members_get_their_own_jobs_and_folding_waits_for_all(bench):
    run, plan = bench.plan(split_members=True)
    assert list(plan.jobs["e2e"]) == ["0-0", "0-1"]
    assert len(session.job_inputs(str(run), "fold", "0")) == 3
    assert bench.run(split_members=True).count(("e2e", 9)) == 2


@pytest.mark.parametrize("resource", [session.job_megabytes, session.job_minutes])
def test_resources_grow_with_length_and_attempt(bench, resource):
    bench.rows = {"long": "ACGU" * 500, "short": "ACGU" * 5}
    run = str(bench.plan(shard_seconds=100)[0])
    long, short, again = (resource(run, "fold", *job) for job in (("0", 1), ("1", 1), ("0", 2)))
    assert short < long and again == pytest.approx(2 * long, abs=1)
