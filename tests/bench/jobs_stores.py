"""Jobs on the tests' S3 server, on loopback. $RCLONE serves, and the rclone on PATH reads."""

import os
import subprocess
import sys

import inputs
from sides import HERE, Job

sys.path.append(str(HERE.parent))
from remote_rig import SECRET, server

SERVER = os.environ.get("RCLONE", "rclone")


def can_serve():
    try:
        return b"--auth-key" in subprocess.check_output([SERVER, "serve", "s3", "--help"])
    except (OSError, subprocess.CalledProcessError):
        return False


def serve(bench, work):
    """Serves work/store, and gives the start of a command that can read it."""
    clean = {"PATH": os.environ["PATH"], "HOME": str(work), "AWS_EC2_METADATA_DISABLED": "true"}
    endpoint = bench.running.enter_context(server(SERVER, work / "store", clean))
    settings = {
        **clean,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "RCLONE_S3_ENDPOINT": endpoint,
        "RCLONE_S3_ENV_AUTH": "true",
        "RCLONE_S3_PROVIDER": "Other",
        "RCLONE_S3_REGION": "us-east-1",
    }
    return ["env", "-i", *(f"{name}={value}" for name, value in settings.items())]


def count_store(bench, work, scale):
    if not can_serve():
        return Job(None, None, "rclone 1.65 or later", 1 / 2, True)
    shard, rows = inputs.parquet()
    (work / "store/bucket").mkdir(parents=True)
    paths = inputs.copies(work / "store/bucket/d", shard, "parquet", 500 * scale)
    start = serve(bench, work)
    count = [bench.build / "tfdsname", "splits", "--get", "examples", "s3://bucket/d"]
    ours = bench.side([*start, *count])
    peer = bench.side([*start, "rclone", "cat", "--tail", "4096", ":s3:bucket/d"])
    with (work / "tails").open("w") as tails:
        peer.run(tails)
    agree = (work / "tails").read_bytes() == shard[-4096:] * len(paths)
    return Job(ours, peer, "rclone", 1 / 2, agree and ours.output() == f"{rows * len(paths)}\n")


def read_store(bench, work, scale):
    if not can_serve():
        return Job(None, None, "rclone 1.65 or later", 1 / 2, True)
    shard = b'{"text": "some words"}\n' * 1000
    (work / "store/bucket").mkdir(parents=True)
    paths = inputs.copies(work / "store/bucket/d", shard, "jsonl", 200 * scale)
    start = serve(bench, work)
    ours = bench.side([*start, bench.build / "tfdsname", "cat", "s3://bucket/d", "--split", "all"])
    peer = bench.side([*start, "rclone", "copy", "--ignore-times", ":s3:bucket/d", work / "copy"])
    return Job(ours, peer, "rclone", 1 / 2, ours.output() == shard.decode() * len(paths))


def in_far_store(bench, job, scale, peer_name, target):
    ours, peer = (
        bench.side([bench.peers, HERE / "far_store.py", job, str(scale), side], self_timed=True)
        for side in ("ours", "peer")
    )
    if subprocess.run([bench.peers, "-c", "import fsspec"], capture_output=True).returncode:
        return Job(None, None, "fsspec", target, True)
    return Job(ours, peer, peer_name, target, ours.output() == peer.output())


def count_far(bench, work, scale):
    return in_far_store(bench, "count", scale, "16 threads", 1 / 2)


def unpickle_far(bench, work, scale):
    return in_far_store(bench, "unpickle", scale, "one listing", 1 / 5)


JOBS = [count_far, unpickle_far, count_store, read_store]
FIXED_SIZE = JOBS
