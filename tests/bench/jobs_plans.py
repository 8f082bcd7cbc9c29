"""Jobs that plan from metadata alone."""

import json

import inputs
from sides import Job

SHARDS = 100_000
WORKER, WORKERS = 17, 4096


def taken(side):
    """The examples in a side's plan."""
    return sum(int(row.split("\t")[2]) for row in side.output().splitlines()) // side.times


def plan(bench, work, scale):
    """One worker's share of the split that has the most shards."""
    folder = bench.plan_dataset if scale == 1 else None
    if not folder:
        folder = work / "d"
        inputs.metadata(folder, scale)
    splits = json.loads((folder / "dataset_info.json").read_bytes())["splits"]
    split = max(splits, key=lambda split: len(split["shardLengths"]))["name"]
    ours = bench.tool("plan", folder, "--split", split, "--worker", "17/256")
    peer = bench.tfds("plan", folder, split, 17, 256)
    return Job(ours, peer, "TFDS", 25, not peer or ours.output() == peer.output())


def plan_resumed(bench, work, scale):
    examples, done = 10**12, 10**8
    inputs.one_split(work / "d", SHARDS, examples)
    share = "plan", work / "d", "--split", "train", "--worker", f"{WORKER}/{WORKERS}"
    peer = bench.tool(*share, times=9)
    ours = bench.tool(
        *share, "--shuffle", 7, "--epoch", 2, "--resume", f"{WORKERS}:{done}", times=9
    )
    agree = taken(peer) == examples // WORKERS == taken(ours) + done
    return Job(ours, peer, "plain", 1 / 2, agree)


def plan_mds(bench, work, scale):
    counts = inputs.mds_index(work / "d", SHARDS)
    ours = bench.tool("plan", work / "d")
    rows = [f"{work}/d/shard.{i:05}.mds\t0\t{count}" for i, count in enumerate(counts)]
    return Job(ours, None, "", None, ours.output().splitlines() == rows, most_mib=256)


def count_parquet(bench, work, scale):
    """Counting from footers, against reading as many bytes of each file."""
    shard, rows = inputs.parquet()
    paths = inputs.copies(work / "d", shard, "parquet", 2000)
    ours = bench.tool("splits", work / "d", "--get", "examples", times=9)
    peer = bench.side(["tail", "-qc", 4096, *paths], times=9)
    return Job(ours, peer, "tail", 1 / 1.2, set(ours.output().split()) == {str(rows * len(paths))})


JOBS = [plan, plan_resumed, plan_mds, count_parquet]
FIXED_SIZE = [plan_resumed, plan_mds, count_parquet]
