"""Jobs that read shards."""

import json
import re
import subprocess

import inputs
import paged_parquet
from sides import Job

CHECK_MIB = 64


def check(bench, work, scale):
    paths, count = inputs.records(work / "d", 10**9 * scale)
    ours = bench.tool("check", work / "d")
    return Job(
        ours,
        bench.side(["cat", *paths]),
        "cat",
        1,
        f"({count:,} sound" in ours.run(None).stderr,
        CHECK_MIB,
    )


def in_turn(bench, paths, *command):
    """A peer that takes one file, run on each."""
    return bench.side(
        ["sh", "-ec", f'for file; do {" ".join(command)} "$file"; done', "sh", *paths]
    )


def shards_job(bench, paths, peer, peer_name, target):
    """Both sides must pass the shards, and both must refuse them while the last is cut."""
    ours = bench.tool("check", paths[0].parent)
    summary = f"{len(paths)} files by (structure|checksum): no findings"
    agree = bool(re.search(summary, ours.run(None).stderr))
    peer.output()
    whole = paths[-1].read_bytes()
    paths[-1].write_bytes(whole[: len(whole) // 2 | 1])
    for side in (ours, peer):
        agree &= subprocess.run(side.command, capture_output=True).returncode != 0
    paths[-1].write_bytes(whole)
    return Job(ours, peer, peer_name, target, agree, CHECK_MIB)


def gzip(bench, work, scale):
    paths = inputs.copies(work / "d", inputs.json_lines("gzip"), "jsonl.gz", 16 * scale)
    return shards_job(bench, paths, bench.side(["gzip", "-t", *paths]), "gzip -t", 5)


def zstd(bench, work, scale):
    paths = inputs.copies(work / "d", inputs.json_lines("zstd"), "jsonl.zst", 16 * scale)
    return shards_job(bench, paths, bench.side(["zstd", "-tq", *paths]), "zstd -t", 1)


def tar(bench, work, scale):
    paths = inputs.copies(work / "d", inputs.webdataset(), "tar", 16 * scale)
    return shards_job(bench, paths, in_turn(bench, paths, "tar", "-tf"), "tar -tf", 2)


def cat_job(bench, paths, target):
    ours = bench.tool("check", paths[0].parent)
    agree = "no findings" in ours.run(None).stderr
    return Job(ours, bench.side(["cat", *paths]), "cat", target, agree, CHECK_MIB)


def tiny_records(bench, work, scale):
    payloads = (b"%016d" % i for i in range(1000))
    some = b"".join(inputs.header(16) + data + inputs.checksum(data) for data in payloads)
    return cat_job(bench, inputs.copies(work / "d", some * 1000, "tfrecord", 8 * scale), 1 / 4)


def wide_parquet(bench, work, scale):
    paths = inputs.copies(work / "d", paged_parquet.wide_shard(), "parquet", 16 * scale)
    return cat_job(bench, paths, 1 / 6)


def tiny_zstd(bench, work, scale):
    paths = inputs.copies(work / "d", inputs.json_lines("zstd", 1), "jsonl.zst", 20_000 * scale)
    ours = bench.tool("check", work / "d")
    peer = bench.side(["find", work / "d", "-type", "f", "-exec", "zstdcat", "{}", "+"])
    agree = f"{len(paths):,} files by checksum: no findings" in ours.run(None).stderr
    return Job(ours, peer, "zstdcat", 1, agree and peer.output().count("\n") == len(paths))


def large_job(bench, work, name, parts):
    """One indexed file of 2 GB."""
    (work / "d").mkdir()
    with (work / "d" / name).open("wb") as out:
        out.writelines(parts)
    bench.tool("index", work / "d").output()
    ours = bench.tool("check", work / "d")
    summary = ours.run(None).stderr
    agree = "2 files by checksum" in summary and "no findings" in summary
    return Job(ours, bench.side(["cat", work / "d" / name]), "cat", 1, agree, CHECK_MIB)


def repeated(part):
    return [part] * (2 * 10**9 // len(part))


def large_tfrecord(bench, work, scale):
    (path,), _ = inputs.records(work / "part", 64_000_000)
    return large_job(bench, work, "train.tfrecord", repeated(path.read_bytes()))


def large_jsonl(bench, work, scale):
    return large_job(bench, work, "train.jsonl", repeated(inputs.json_lines("cat")))


def large_tar(bench, work, scale):
    return large_job(bench, work, "train.tar", [inputs.webdataset(64_000)])


def large_npy(bench, work, scale):
    parts = repeated(bytes(range(256)) * 4096)
    header = str({"descr": "<u2", "fortran_order": False, "shape": (sum(map(len, parts)) // 2,)})
    head = b"\x93NUMPY\1\0\x76\0" + header.ljust(0x75).encode() + b"\n"
    return large_job(bench, work, "train.npy", [head, *parts])


def parquet(bench, work, scale):
    shard, rows = inputs.parquet()
    paths = inputs.copies(work / "d", shard, "parquet", 2000 * scale)
    ours = bench.tool("splits", work / "d", "--get", "shards,examples", times=9)
    peer = bench.side(["tail", "-qc", "4096", *paths], times=9)
    tails = subprocess.run(peer.command, capture_output=True, check=True).stdout
    agree = tails == shard[-4096:] * len(paths)
    agree &= ours.output() == f"{len(paths)}\t{rows * len(paths)}\n" * ours.times
    return Job(ours, peer, "tail -qc", 1 / 1.5, agree)


def index_job(bench, folder, examples):
    """The index is written elsewhere, or the check would have its checksums to verify too."""
    manifest = folder.with_name("elsewhere.json")
    ours = bench.tool("index", folder, "--manifest", manifest, "--force")
    peer = bench.tool("check", folder)
    ours.output()
    counted = bench.tool("splits", folder, "--manifest", manifest, "--json").output()
    agree = json.loads(counted)["examples"] == examples
    agree &= "no findings" in peer.run(None).stderr
    return Job(ours, peer, "check", 1 / 1.3, agree)


def index_tfrecord(bench, work, scale):
    _, count = inputs.records(work / "d", 10**9 * scale)
    return index_job(bench, work / "d", count)


def index_jsonl(bench, work, scale):
    paths = inputs.copies(work / "d", inputs.json_lines("cat"), "jsonl", 16 * scale)
    return index_job(bench, work / "d", inputs.DOCUMENTS * len(paths))


def index_tar(bench, work, scale):
    paths = inputs.copies(work / "d", inputs.webdataset(), "tar", 16 * scale)
    return index_job(bench, work / "d", 2000 * len(paths))


def index_gzip(bench, work, scale):
    paths = inputs.copies(work / "d", inputs.json_lines("gzip"), "jsonl.gz", 16 * scale)
    return index_job(bench, work / "d", inputs.DOCUMENTS * len(paths))


def records(bench, work, scale):
    _, count = inputs.records(work / "d", 10**9 * scale)
    bench.tool("index", work / "d").output()
    ours, peer = (bench.script("read_records.py", how, work / "d") for how in ("records", "loop"))
    digests = {bench.side([*side.command, "digest"]).output() for side in (ours, peer)}
    agree = len(digests) == 1 and int(digests.pop().split()[0]) == count
    return Job(ours, peer, "a loop", 2, agree)


def where(bench, work, scale):
    """One of 100,000 partitions, against a search that prunes the others."""
    for day in range(1000 * scale):
        for hour in range(100):
            folder = work / "d" / f"day={day}" / f"hour={hour}"
            folder.mkdir(parents=True)
            (folder / "part-0.jsonl").write_text("{}\n")
    ours = bench.tool("paths", work / "d", "--where", "day=7", "--where", "hour=7")
    others = ["-name", "*=*", "!", "-name", "*=7", "-prune"]
    peer = bench.side(["find", work / "d", *others, "-o", "-type", "f", "-print"])
    return Job(ours, peer, "find -prune", 1, ours.output() == peer.output())


FIXED_SIZE = [where, large_tfrecord, large_jsonl, large_tar, large_npy]
JOBS = [
    check,
    gzip,
    zstd,
    tar,
    tiny_records,
    wide_parquet,
    tiny_zstd,
    parquet,
    index_tfrecord,
    index_jsonl,
    index_tar,
    index_gzip,
    records,
    *FIXED_SIZE,
]
