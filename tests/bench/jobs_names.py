"""Jobs on names and paths."""

import os

import inputs
from sides import Job

TFDS_SAMPLE = 100_000


def start(bench, work, scale):
    ours = bench.tool("parse", "--get", "name", "kaggle:ds/cfg:1.2.3", times=300)
    return Job(
        ours,
        bench.side(["/bin/true"], times=300),
        "/bin/true",
        1 / 1.5,
        ours.output() == "ds\n" * 300,
    )


def parse(bench, work, scale):
    count = 2_000_000 * scale
    inputs.references(work / "all", count)
    inputs.references(work / "some", TFDS_SAMPLE)
    fields = "parse", "--get", "name,config,version,kwargs.rate"
    ours = bench.tool(*fields, stdin=work / "all")
    # A line is NAME/CONFIG:VERSION/seed=S,rate=R.
    peer = bench.side(
        ["awk", "-F[:/,=]", "-v", r"OFS=\t", "{ print $1, $2, $3, $7 }"], work / "all"
    )
    oracle = bench.tfds("parse", work / "some")
    # awk leaves a name in camel case as it is.
    agree = ours.output().replace("_", "") == peer.output().replace("_", "").lower()
    if oracle:
        agree &= oracle.output() == bench.tool(*fields, stdin=work / "some").output()
    return Job(ours, peer, "awk", 1, agree)


def match_job(bench, work, scale, fields, *options):
    inputs.shard_paths(work / "paths", 2_000_000 * scale)
    regex = bench.tool("format", "--as", "regex", *options).output().strip().replace("^", "/", 1)
    ours = bench.tool("match", "--get", fields, *options, stdin=work / "paths")
    # With /dev/null for output, grep would stop at its first match.
    peer = bench.side(["grep", "-cP", regex, work / "paths"], stdout=work / "count")
    return Job(ours, peer, "grep -cP", 1, ours.output().count("\n") == int(peer.output()))


def match(bench, work, scale):
    return match_job(bench, work, scale, "split,index")


def match_variables(bench, work, scale):
    template = "{version}/{name}-{SPLIT}.tfrecord-{SHARD_INDEX:6}-of-{NUM_SHARDS:6}"
    return match_job(bench, work, scale, "version,index", "--template", template)


def expand(bench, work, scale):
    count = 4_000_000 * scale
    ours = bench.tool("expand", f"gs://b/c4-train.tfrecord@{count}")
    peer = bench.side(
        ["seq", "-f", f"gs://b/c4-train.tfrecord-%0{len(str(count))}.0f-of-{count}", 0, count - 1]
    )
    return Job(ours, peer, "seq -f", 50, ours.output() == peer.output())


def collapse(bench, work, scale):
    patterns = inputs.shard_paths(work / "paths", 2_000_000 * scale)
    ours = bench.tool("collapse", "--get", "pattern", stdin=work / "paths")
    peer = bench.side(["sort", "--parallel=1", work / "paths"])
    found = sorted(ours.output().split())
    agree = found == sorted(patterns) and bench.tool("expand", *found).output() == peer.output()
    return Job(ours, peer, "sort", 4, agree)


def list_(bench, work, scale):
    inputs.data_dir(work, 10_000 * scale)
    peer = bench.side(["find", work, "-maxdepth", 4, "-name", "dataset_info.json"])
    dirs = bench.tool("list", "--data-dir", work, "--get", "dir").output().split()
    agree = sorted(dirs) == sorted(map(os.path.dirname, peer.output().split()))
    return Job(bench.tool("list", "--data-dir", work, "--get", "reference"), peer, "find", 2, agree)


def list_any(bench, work, scale):
    inputs.data_dir(work, 10_000 * scale, ["train.parquet", "test.parquet"])
    peer = bench.side(["find", work, "-maxdepth", 4, "-name", "train.parquet"])
    ours = bench.tool("list", "--data-dir", work, "--get", "dir")
    agree = sorted(ours.output().split()) == sorted(map(os.path.dirname, peer.output().split()))
    return Job(ours, peer, "find", 2, agree)


def dir_(bench, work, scale):
    inputs.data_dir(work, 10_000 * scale, ["train.parquet", "test.parquet"])
    ours = bench.tool("dir", "name7/config3", "--data-dir", work, times=300)
    peer = bench.tool("parse", "name7/config3", times=300)
    agree = ours.output() == f"{work}/name7/config3/2.0.0\n" * 300
    return Job(ours, peer, "parse", 1 / 3, agree)


def python_job(bench, *arguments, target):
    script = "in_python.py", *arguments
    ours = bench.script(*script, "tfdsname")
    peer = bench.script(*script, "tensorflow_datasets.core") if bench.tfds_version else None
    return Job(ours, peer, "TFDS", target, not peer or ours.output() == peer.output())


def python_import(bench, work, scale):
    return python_job(bench, "import", target=100)


def python_parse(bench, work, scale):
    inputs.references(work / "some", TFDS_SAMPLE)
    return python_job(bench, "parse", work / "some", target=25)


JOBS = [
    start,
    parse,
    match,
    match_variables,
    expand,
    collapse,
    list_,
    list_any,
    dir_,
    python_import,
    python_parse,
]
FIXED_SIZE = [start, python_import, python_parse]
