"""Jobs that hold tfdsname.torch.Loader to a plain DataLoader."""

import random

import inputs
from jobs_examples import has
from sides import HERE, Job

SHARDS, EXAMPLES, TOKENS = 64, 2048, 1024


def compared(bench, work, how):
    if not has(bench, "torch"):
        return Job(None, None, "torch", 0.8, True)
    shard = random.Random(1).randbytes(EXAMPLES * TOKENS * 2)
    inputs.copies(work / "d", shard, "bin", SHARDS)

    def side(how, *more):
        command = [bench.peers, HERE / "batches.py", how, work / "d", TOKENS, *more]
        return bench.side(command, self_timed=True)

    agree = side(how, "digest").output() == side("plain", "digest").output()
    return Job(side(how), side("plain"), "DataLoader", 0.8, agree)


def loader(bench, work, scale):
    return compared(bench, work, "whole")


def loader_lanes(bench, work, scale):
    return compared(bench, work, "lanes")


JOBS = FIXED_SIZE = [loader, loader_lanes]
