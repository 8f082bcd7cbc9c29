"""Jobs that read examples in Python, by number and in order."""

import marshal
import os
import subprocess
import zlib

import inputs
from sides import HERE, Job


def side(bench, how, folder, *more):
    command = [bench.peers, HERE / "examples.py", how, folder, *more]
    return bench.side(command, self_timed=True)


def has(bench, module):
    code = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    return not subprocess.run([bench.peers, "-c", code]).returncode


def compared(bench, folder, ours, peer, module, target):
    if not has(bench, module):
        return Job(side(bench, ours, folder), None, module, target, True)
    digests = {side(bench, how, folder, "digest").output() for how in (ours, peer)}
    name = peer if module == "os" else module
    return Job(
        side(bench, ours, folder), side(bench, peer, folder), name, target, len(digests) == 1
    )


def indexed_records(bench, work):
    inputs.records(work / "d", 256 * 10**6)
    bench.tool("index", work / "d").output()
    return work / "d"


def random_pread(bench, work, scale):
    return compared(bench, indexed_records(bench, work), "by_number", "pread", "os", 1 / 1.5)


def random_hf(bench, work, scale):
    return compared(bench, indexed_records(bench, work), "by_number", "hugging_face", "datasets", 5)


def tar_samples(bench, work, scale):
    inputs.copies(work / "d", inputs.webdataset(), "tar", 4)
    bench.tool("index", work / "d").output()
    return compared(bench, work / "d", "in_order", "web_dataset", "webdataset", 10)


def parquet_rows(bench, work, scale):
    if not has(bench, "pyarrow"):
        return Job(None, None, "pyarrow", 1 / 1.2, True)
    side(bench, "write_parquet", work).output()
    for i in range(1, 5):
        os.link(work / "train-0.parquet", work / f"train-{i}.parquet")
    return compared(bench, work, "rows", "to_pylist", "pyarrow", 1 / 1.2)


def first_example(bench, work, scale):
    """Of 10^7 lines in 1,000 files. It may take 32 MiB more than opening does."""
    inputs.copies(work / "d", b"".join(b"%d\n" % i for i in range(10_000)), "jsonl", 1000)
    bench.tool("index", work / "d").output()
    ours, peer = side(bench, "first", work / "d"), side(bench, "only_open", work / "d")
    line = zlib.crc32(marshal.dumps(b"1", 2))
    agree = side(bench, "first", work / "d", "digest").output() == f"1 {line}\n"
    return Job(ours, peer, "opening", 1 / 1.5, agree, most_mib=int(peer.measure()[1]) + 32)


JOBS = FIXED_SIZE = [random_pread, random_hf, tar_samples, parquet_rows, first_example]
