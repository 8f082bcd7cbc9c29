"""Jobs on the caches of other tools."""

import os
from unittest import mock

from sides import Job

CALLS = 100


def beside_parse(bench, variable, root, reference, answer):
    bench.running.enter_context(mock.patch.dict(os.environ, {variable: str(root)}))
    ours = bench.tool("dir", reference, times=CALLS)
    peer = bench.tool("parse", reference, times=CALLS)
    return Job(ours, peer, "parse", 1 / 3, ours.output() == f"{answer}\n" * CALLS)


def hub_cache(bench, work, scale):
    """One look-up among 10,000 repositories."""
    for i in range(10_000):
        (work / f"datasets--owner-{i}--set-{i}").mkdir()
    repository = work / "datasets--owner-77--set-77"
    snapshot = repository / "snapshots" / ("a" * 40)
    snapshot.mkdir(parents=True)
    (snapshot / "train.jsonl").write_text("{}\n")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(snapshot.name)
    return beside_parse(bench, "HF_HUB_CACHE", work, "huggingface:owner_77__set_77", snapshot)


def kaggle_cache(bench, work, scale):
    """One look-up among 10,000 datasets of 1,000 owners."""
    for i in range(10_000):
        (work / f"datasets/owner-{i % 1000}/set-{i}").mkdir(parents=True)
    version = work / "datasets/owner-77/set-77/versions/1"
    version.mkdir(parents=True)
    (version / "train.jsonl").write_text("{}\n")
    (version.parent.parent / "1.complete").touch()
    return beside_parse(bench, "KAGGLEHUB_CACHE", work, "kaggle:owner_77__set_77", version)


JOBS = [hub_cache, kaggle_cache]
