"""Jobs on a mix: its arithmetic, and reading it with lanes."""

import json
import os

import inputs
from jobs_examples import has
from sides import HERE, Job

LANES, WORKERS = 64, 8


def side(bench, how, *more):
    return bench.side([bench.peers, HERE / "mixes.py", how, *more], self_timed=True)


def described(work, sources, shards, examples, **settings):
    """A mix of datasets that have only their metadata."""
    for i in range(sources):
        inputs.one_split(work / f"d{i}", shards, examples + i)
    listed = [{"dataset": f"./d{i}", "weight": 1 + i % 7} for i in range(sources)]
    (work / "mix.json").write_text(json.dumps({"seed": 7, "sources": listed, **settings}))
    return work / "mix.json"


def mix_order(bench, work, scale):
    count = 2 * 10**6 * scale
    mix = described(work, 8, 1000, count)
    drawn = bench.tool("mix", mix, "--to", count, "--get", "source,path,example")
    agree = len(set(drawn.output().splitlines())) == count
    return Job(drawn, side(bench, "shuffle", count), "shuffle", 1, agree)


def mix_far(bench, work, scale):
    """A step of 4,096, by a mix that was just opened."""
    mix = described(work, 100, 1000, 10**8, lanes=256)
    return Job(side(bench, "step", mix, 10**12), side(bench, "step", mix, 0), "at 0", 1 / 2, True)


def mix_memory(bench, work, scale):
    mix = described(work, 1, 100_000, 10**12, lanes=4096)
    ours = bench.tool("mix", mix, "--from", 10**12 - 10**5, "--to", 10**12 + 10**5)
    return Job(ours, None, "", None, ours.output().count("\n") == 2 * 10**5, most_mib=128)


def mix_lanes(bench, work, scale):
    """The bytes that are read stand for those that are decompressed."""
    (first,) = inputs.copies(work / "d", inputs.json_lines("zstd", 2000), "jsonl.zst", 1)
    for i in range(1, LANES):
        os.link(first, first.with_name(f"train-{i:06}.jsonl.zst"))
    bench.tool("index", work / "d").output()
    ours, peer = (side(bench, how, work / "d", WORKERS) for how in ("lanes", "hugging_face"))
    *digest, bytes_read = ours.output().split()
    times = int(bytes_read) / (LANES * first.stat().st_size)
    note = f"reads the data {times:.2f} times, {'met' if times <= 2 else 'MISSED'}"
    if not has(bench, "datasets"):
        return Job(ours, None, "datasets", 3, True, note=note)
    return Job(ours, peer, "datasets", 3, digest == peer.output().split()[:-1], note=note)


JOBS = [mix_order, mix_far, mix_memory, mix_lanes]
FIXED_SIZE = JOBS[1:]
