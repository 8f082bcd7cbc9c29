"""Jobs that hold tfdsname.torch.Loader to a plain DataLoader."""

import random

import inputs
from jobs_examples import has
from sides import HERE, Job

SHARDS, EXAMPLES, TOKENS = 64, 2048, 1024


def write_tokens(folder, shards):
    inputs.copies(folder, random.Random(1).randbytes(EXAMPLES * TOKENS * 2), "bin", shards)


def compared(bench, work, how, target):
    if not has(bench, "torch"):
        return Job(None, None, "torch", target, True)
    write_tokens(work / "d", SHARDS)

    def side(how, *more):
        command = [bench.peers, HERE / "batches.py", how, work / "d", TOKENS, *more]
        return bench.side(command, self_timed=True)

    agree = side(how, "digest").output() == side("plain", "digest").output()
    return Job(side(how), side("plain"), "DataLoader", target, agree)


def loader(bench, work, scale):
    return compared(bench, work, "whole", 0.8)


def loader_lanes(bench, work, scale):
    return compared(bench, work, "lanes", 1)


def own_side(bench, work, how):
    return bench.side([bench.peers, HERE / "own_batches.py", how, work / "d"], self_timed=True)


def transformed(bench, work, how, target):
    if not has(bench, "torch"):
        return Job(None, None, "torch", target, True)
    write_tokens(work / "d", 16)
    ours, peer = own_side(bench, work, how), own_side(bench, work, "plain")
    return Job(ours, peer, "DataLoader", target, ours.output() == peer.output())


def loader_seeded(bench, work, scale):
    return transformed(bench, work, "seeded", 0.5)


def loader_unseeded(bench, work, scale):
    return transformed(bench, work, "unseeded", 0.83)


def loader_lists(bench, work, scale):
    if not (has(bench, "torch") and has(bench, "datasets")):
        return Job(None, None, "datasets", 0.67, True)
    own_side(bench, work, "write_lists").output()
    ours, peer = own_side(bench, work, "lists"), own_side(bench, work, "datasets_lists")
    return Job(ours, peer, "datasets", 0.67, ours.output() == peer.output())


JOBS = FIXED_SIZE = [loader, loader_lanes, loader_seeded, loader_unseeded, loader_lists]
