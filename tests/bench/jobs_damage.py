"""Checks that must notice one wrong byte, or a cut."""

import hashlib
import random
import subprocess

import inputs
import paged_parquet
from jobs_files import CHECK_MIB
from sides import Job


def changed_byte_job(bench, paths, peer, peer_name, target):
    """We must pass the files, and refuse them while one byte is wrong."""
    ours = bench.tool("check", paths[0].parent)
    agree = "no findings" in ours.run(None).stderr
    whole = paths[-1].read_bytes()
    at = whole.index(b":", len(whole) // 3)
    paths[-1].write_bytes(whole[:at] + b";" + whole[at + 1 :])
    agree &= subprocess.run(ours.command, capture_output=True).returncode == 1
    paths[-1].write_bytes(whole)
    return Job(ours, peer, peer_name, target, agree, CHECK_MIB)


def beside_cat(bench, paths):
    peer = bench.side(["cat", *paths])
    return changed_byte_job(bench, paths, peer, "cat", 1)


def check_sha256(bench, work, scale):
    shard = random.Random(9).randbytes(2**24) * 8 * scale
    paths = inputs.copies(work / "d", shard, "bin", 8)
    digest = hashlib.sha256(shard).hexdigest()
    (work / "d/SHA256SUMS").write_text("".join(f"{digest}  {path.name}\n" for path in paths))
    peer = bench.side(["openssl", "dgst", "-sha256", *paths])
    return changed_byte_job(bench, paths, peer, "openssl", 1 / 0.65)


def check_zip(bench, work, scale):
    return beside_cat(bench, inputs.copies(work / "d", inputs.checkpoint(), "pt", 16 * scale))


def check_parquet(bench, work, scale):
    shard = paged_parquet.shard()
    return beside_cat(bench, inputs.copies(work / "d", shard, "parquet", 16 * scale))


def check_jsonl(bench, work, scale):
    paths = inputs.copies(work / "d", inputs.json_lines("cat"), "jsonl", 16 * scale)
    return changed_byte_job(bench, paths, bench.side(["jq", "empty", *paths]), "jq empty", 5)


def csv_files(work, scale):
    rows = "".join(f"{i},{i * 7919 % 1000}.5,{'some words ' * (i % 9)},x\n" for i in range(250_000))
    return inputs.copies(work / "d", f"id,price,text,tag\n{rows}".encode(), "csv", 8 * scale)


def count_csv(bench, work, scale):
    paths = csv_files(work, scale)
    ours = bench.tool("splits", work / "d", "--get", "examples")
    agree = int(subprocess.check_output(ours.command)) == 250_000 * len(paths)
    return Job(ours, bench.side(["wc", "-l", *paths]), "wc -l", 1 / 2, agree)


def check_csv(bench, work, scale):
    paths = csv_files(work, scale)
    program = "import csv, sys\nfor p in sys.argv[1:]: set(map(len, csv.reader(open(p))))"
    ours = bench.tool("check", work / "d")
    agree = "no findings" in ours.run(None).stderr
    peer = bench.side([bench.python, "-c", program, *paths])
    return Job(ours, peer, "Python's csv", 5, agree, CHECK_MIB)


def quick_job(bench, work, extension, shard, is_sparse=False):
    """2,000 files, of which large ones have a hole between their ends. We must notice a cut."""
    paths = inputs.copies(work / "d", shard[: 2**14] if is_sparse else shard, extension, 2000)
    for path in paths if is_sparse else []:
        with path.open("r+b") as out:
            out.seek(len(shard) - 2**14)
            out.write(shard[-(2**14) :])
    ours = bench.tool("check", "--quick", work / "d", times=9)
    agree = "no findings" in ours.run(None).stderr
    whole = paths[-1].rename(work / "whole")
    paths[-1].write_bytes(shard[:-1001])
    agree &= subprocess.run(ours.command, capture_output=True).returncode == 1
    whole.replace(paths[-1])
    return Job(
        ours, bench.side(["tail", "-qc", "4096", *paths], times=9), "tail -qc", 1 / 1.5, agree
    )


def quick_parquet(bench, work, scale):
    return quick_job(bench, work, "parquet", inputs.parquet()[0])


def quick_jsonl(bench, work, scale):
    return quick_job(bench, work, "jsonl", inputs.json_lines("cat", 30))


def quick_gzip(bench, work, scale):
    return quick_job(bench, work, "jsonl.gz", inputs.json_lines("gzip", 60))


def quick_large_jsonl(bench, work, scale):
    return quick_job(bench, work, "jsonl", inputs.json_lines("cat"), is_sparse=True)


def quick_large_tfrecord(bench, work, scale):
    (path,), _ = inputs.records(work / "part", 64_000_000)
    return quick_job(bench, work, "tfrecord", path.read_bytes(), is_sparse=True)


def quick_large_tar(bench, work, scale):
    shard = inputs.webdataset().rstrip(b"\0")
    return quick_job(bench, work, "tar", shard + bytes(-len(shard) % 512 + 1024), is_sparse=True)


FIXED_SIZE = [
    quick_parquet,
    quick_jsonl,
    quick_gzip,
    quick_large_jsonl,
    quick_large_tfrecord,
    quick_large_tar,
]
JOBS = [check_sha256, check_zip, check_parquet, check_jsonl, count_csv, check_csv, *FIXED_SIZE]
