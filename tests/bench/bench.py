"""Runs each job beside its peer, checks that they agree, and prints the ratio of their times."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import inputs

HERE = Path(__file__).parent
ENV = {**os.environ, "LC_ALL": "C"}
TFDS_SAMPLE = 100_000


@dataclass
class Side:
    """A command. One that is `self_timed` reports its own seconds."""

    command: list
    stdin: Path = Path(os.devnull)
    times: int = 1
    self_timed: bool = False
    stdout: Path = Path(os.devnull)

    def run(self, stdout):
        program = shutil.which(self.command[0])
        command = [BUILD / "tests/bench/measure", self.times, program, *self.command[1:]]
        with self.stdin.open() as stdin:
            done = subprocess.run(
                list(map(str, command)),
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.PIPE,
                env=ENV,
                text=True,
            )
        if done.returncode:
            sys.exit(f"{self.command} failed:\n{done.stderr}")
        return done

    def output(self):
        return self.run(subprocess.PIPE).stdout

    def measure(self):
        """Seconds and peak MiB."""
        with self.stdout.open("w") as stdout:
            lines = self.run(stdout).stderr.splitlines()
        seconds, peak = lines[-1].split()
        return float(lines[-2] if self.self_timed else seconds), int(peak) / 1024


@dataclass
class Job:
    ours: Side
    peer: Side | None
    peer_name: str
    target: float  # how many times faster than the peer
    agree: bool


def tool(*arguments, **more):
    return Side([BUILD / "tfdsname", *arguments], **more)


def tfds(*arguments, **more):
    return (
        Side([ARGS.tfds, HERE / "tfds_peer.py", *arguments], self_timed=True, **more)
        if TFDS
        else None
    )


def start(work, scale):
    ours = tool("parse", "--get", "name", "kaggle:ds/cfg:1.2.3", times=300)
    return Job(
        ours, Side(["/bin/true"], times=300), "/bin/true", 1 / 2.5, ours.output() == "ds\n" * 300
    )


def parse(work, scale):
    count = 2_000_000 * scale
    inputs.references(work / "all", count)
    inputs.references(work / "some", TFDS_SAMPLE)
    fields = "parse", "--get", "name,config,version,kwargs.rate"
    ours = tool(*fields, stdin=work / "all")
    # A line is NAME/CONFIG:VERSION/seed=S,rate=R.
    peer = Side(["awk", "-F[:/,=]", "-v", r"OFS=\t", "{ print $1, $2, $3, $7 }"], work / "all")
    oracle = tfds("parse", work / "some")
    # awk leaves a name in camel case as it is.
    agree = ours.output().replace("_", "") == peer.output().replace("_", "").lower()
    if oracle:
        agree &= oracle.output() == tool(*fields, stdin=work / "some").output()
    return Job(ours, peer, "awk", 1, agree)


def match(work, scale):
    inputs.shard_paths(work / "paths", 2_000_000 * scale)
    regex = tool("format", "--as", "regex").output().strip().replace("^", "/", 1)
    ours = tool("match", "--get", "split,index", stdin=work / "paths")
    # With /dev/null for output, grep would stop at its first match.
    peer = Side(["grep", "-cP", regex, work / "paths"], stdout=work / "count")
    return Job(ours, peer, "grep -cP", 1, ours.output().count("\n") == int(peer.output()))


def expand(work, scale):
    count = 4_000_000 * scale
    ours = tool("expand", f"gs://b/c4-train.tfrecord@{count}")
    peer = Side(
        ["seq", "-f", f"gs://b/c4-train.tfrecord-%0{len(str(count))}.0f-of-{count}", 0, count - 1]
    )
    return Job(ours, peer, "seq -f", 50, ours.output() == peer.output())


def collapse(work, scale):
    patterns = inputs.shard_paths(work / "paths", 2_000_000 * scale)
    ours = tool("collapse", "--get", "pattern", stdin=work / "paths")
    peer = Side(["sort", "--parallel=1", work / "paths"])
    found = sorted(ours.output().split())
    agree = found == sorted(patterns) and tool("expand", *found).output() == peer.output()
    return Job(ours, peer, "sort", 4, agree)


def list_(work, scale):
    inputs.data_dir(work, 6000 * scale)
    peer = Side(["find", work, "-maxdepth", 4, "-name", "dataset_info.json"])
    dirs = tool("list", "--data-dir", work, "--get", "dir").output().split()
    agree = sorted(dirs) == sorted(map(os.path.dirname, peer.output().split()))
    return Job(tool("list", "--data-dir", work, "--get", "reference"), peer, "find", 2, agree)


def plan(work, scale):
    inputs.metadata(work / "d", scale)
    ours = tool("plan", work / "d", "--split", "s0", "--worker", "17/256")
    peer = tfds("plan", work / "d", "s0", 17, 256)
    return Job(ours, peer, "TFDS", 25, not peer or ours.output() == peer.output())


def check(work, scale):
    paths, count = inputs.records(work / "d", 10**9 * scale)
    ours = tool("check", "--deep", work / "d")
    return Job(ours, Side(["cat", *paths]), "cat", 1, f"({count:,} sound" in ours.run(None).stderr)


def in_turn(paths, *command):
    """A peer that takes one file, run on each."""
    return Side(["sh", "-ec", f'for file; do {" ".join(command)} "$file"; done', "sh", *paths])


def shards_job(paths, peer, peer_name, target):
    """Both sides must pass the shards, and both must refuse them while the last is cut."""
    ours = tool("check", "--deep", paths[0].parent)
    agree = f"{len(paths)} files by container marks: no findings" in ours.run(None).stderr
    peer.output()
    whole = paths[-1].read_bytes()
    paths[-1].write_bytes(whole[: len(whole) // 2 | 1])
    for side in (ours, peer):
        agree &= subprocess.run(side.command, capture_output=True).returncode != 0
    paths[-1].write_bytes(whole)
    return Job(ours, peer, peer_name, target, agree)


def gzip(work, scale):
    paths = inputs.copies(work / "d", inputs.json_lines("gzip"), "jsonl.gz", 16 * scale)
    return shards_job(paths, Side(["gzip", "-t", *paths]), "gzip -t", 5)


def zstd(work, scale):
    paths = inputs.copies(work / "d", inputs.json_lines("zstd"), "jsonl.zst", 16 * scale)
    return shards_job(paths, Side(["zstd", "-tq", *paths]), "zstd -t", 1)


def tar(work, scale):
    paths = inputs.copies(work / "d", inputs.webdataset(), "tar", 16 * scale)
    return shards_job(paths, in_turn(paths, "tar", "-tf"), "tar -tf", 2)


def python_job(job, *arguments, target):
    script = [HERE / "in_python.py", job, *arguments]
    ours = Side([ARGS.tfds, *script, "tfdsname"], self_timed=True)
    peer = Side([ARGS.tfds, *script, "tensorflow_datasets.core"], self_timed=True) if TFDS else None
    return Job(ours, peer, "TFDS", target, not peer or ours.output() == peer.output())


def python_import(work, scale):
    return python_job("import", target=100)


def python_parse(work, scale):
    inputs.references(work / "some", TFDS_SAMPLE)
    return python_job("parse", work / "some", target=25)


JOBS = [start, parse, match, expand, collapse, list_, plan, check, gzip, zstd, tar]
JOBS += [python_import, python_parse]
FIXED_SIZE = [start, python_import, python_parse]


def run(make, scale):
    """Prints a row, and returns whether the outputs agree."""
    with tempfile.TemporaryDirectory(dir=BUILD) as work:
        job = make(Path(work), scale)
        os.sync()
        sides = [side for side in (job.ours, job.peer) if side]
        rounds = [[side.measure() for side in sides] for _ in range(ARGS.rounds)]
    seconds = [statistics.median(one[i][0] for one in rounds) for i in range(len(sides))]
    row = f"{make.__name__.rstrip('_'):13}{scale:3}x"
    row += f"{seconds[0] * 1000:10.2f} ms{rounds[0][0][1]:7.1f} MiB  "
    if job.peer:
        ratio = seconds[1] / seconds[0]
        verdict = "met" if ratio >= job.target else "MISSED"
        row += f"{job.peer_name:10}{seconds[1] * 1000:11.2f} ms"
        row += f"{ratio:8.2f}{job.target:8.2f}  {verdict}"
    else:
        row += f"{job.peer_name} is not installed"
    print(row + ("" if job.agree else "  THE OUTPUTS DIFFER"), flush=True)
    return job.agree


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("build", type=Path)
parser.add_argument("--only", nargs="+", metavar="JOB")
parser.add_argument("--tfds", default="python3", help="a Python that has TFDS")
parser.add_argument("--scales", type=int, nargs="+", default=[1, 10])
parser.add_argument("--rounds", type=int, default=5)
ARGS = parser.parse_args()
BUILD = ARGS.build.resolve()
ENV["PYTHONPATH"] = str(BUILD / "python")
TFDS = subprocess.run(
    [ARGS.tfds, HERE / "tfds_peer.py", "version"], capture_output=True, text=True
).stdout.strip()
print(f"TFDS {TFDS or 'is not installed: set TFDS_PYTHON'}; {os.cpu_count()} cores")
print(f"{'job':12} size{'time':>13}{'peak':>11}  {'peer':10}{'time':>14}{'faster':>8}{'target':>8}")
chosen = [job for job in JOBS if not ARGS.only or job.__name__.rstrip("_") in ARGS.only]
agreed = [
    run(job, scale)
    for job in chosen
    for scale in ARGS.scales
    if scale == 1 or job not in FIXED_SIZE
]
sys.exit(not all(agreed))
