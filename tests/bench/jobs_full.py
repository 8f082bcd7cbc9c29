"""Jobs that read every byte, with `check --full`."""

import hashlib
import random
import subprocess

import inputs
import paged_parquet
from jobs_files import DEEP_MIB
from sides import Job


def full_job(bench, paths, peer, peer_name, target):
    """We must pass the files, and refuse them while a byte that --deep passes is wrong."""
    ours = bench.tool("check", "--full", paths[0].parent)
    deep = bench.tool("check", "--deep", paths[0].parent)
    agree = "no findings" in ours.run(None).stderr
    whole = paths[-1].read_bytes()
    at = whole.index(b":", len(whole) // 3)
    paths[-1].write_bytes(whole[:at] + b";" + whole[at + 1 :])
    statuses = [subprocess.run(one.command, capture_output=True).returncode for one in (ours, deep)]
    paths[-1].write_bytes(whole)
    return Job(ours, peer, peer_name, target, agree and statuses == [1, 0], DEEP_MIB)


def beside_cat(bench, paths):
    peer = bench.side(["cat", *paths])
    return full_job(bench, paths, peer, "cat", 1 / 1.2)


def full_sha256(bench, work, scale):
    shard = random.Random(9).randbytes(2**24) * 8 * scale
    paths = inputs.copies(work / "d", shard, "bin", 8)
    digest = hashlib.sha256(shard).hexdigest()
    (work / "d/SHA256SUMS").write_text("".join(f"{digest}  {path.name}\n" for path in paths))
    peer = bench.side(["openssl", "dgst", "-sha256", *paths])
    return full_job(bench, paths, peer, "openssl", 1 / 0.65)


def full_zip(bench, work, scale):
    return beside_cat(bench, inputs.copies(work / "d", inputs.checkpoint(), "pt", 16 * scale))


def full_parquet(bench, work, scale):
    shard = paged_parquet.shard()
    return beside_cat(bench, inputs.copies(work / "d", shard, "parquet", 16 * scale))


def full_jsonl(bench, work, scale):
    paths = inputs.copies(work / "d", inputs.json_lines("cat"), "jsonl", 16 * scale)
    return full_job(bench, paths, bench.side(["jq", "empty", *paths]), "jq empty", 5)


JOBS = [full_sha256, full_zip, full_parquet, full_jsonl]
