"""Runs each job beside its peer, checks that they agree, and prints the ratio of their times."""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

import jobs_caches
import jobs_damage
import jobs_delta
import jobs_examples
import jobs_files
import jobs_hub
import jobs_loader
import jobs_mix
import jobs_names
import jobs_plans
import jobs_stores
import jobs_tables
from sides import Bench

GROUPS = (
    jobs_examples,
    jobs_tables,
    jobs_loader,
    jobs_mix,
    jobs_names,
    jobs_plans,
    jobs_files,
    jobs_damage,
    jobs_hub,
    jobs_delta,
    jobs_caches,
    jobs_stores,
)
JOBS = {job.__name__.rstrip("_"): job for group in GROUPS for job in group.JOBS}
FIXED_SIZE = [job for group in GROUPS for job in getattr(group, "FIXED_SIZE", [])]


def verdict(is_met):
    return "met" if is_met else "MISSED"


def run(bench, name, scale, round_count):
    """Prints a row, and returns whether the outputs agree."""
    with tempfile.TemporaryDirectory(dir=bench.build) as work, bench.running:
        job = JOBS[name](bench, Path(work), scale)
        if not job.ours:
            print(f"{name:20}{scale:3}x  {job.peer_name} is not installed", flush=True)
            return True
        os.sync()
        sides = [side for side in (job.ours, job.peer) if side]
        rounds = [[side.measure() for side in sides] for _ in range(round_count)]
    seconds = [statistics.median(one[i][0] for one in rounds) for i in range(len(sides))]
    peak = max(one[0][1] for one in rounds)
    row = f"{name:20}{scale:3}x{seconds[0] * 1000:10.2f} ms{peak:7.1f} MiB"
    if job.peer:
        ratio = seconds[1] / seconds[0]
        row += f"  {job.peer_name:10}{seconds[1] * 1000:11.2f} ms"
        row += f"{ratio:8.2f}{job.target:8.2f}  {verdict(ratio >= job.target)}"
    elif job.target:
        row += f"  {job.peer_name} is not installed"
    if job.most_mib:
        row += f"  {job.most_mib} MiB {verdict(peak <= job.most_mib)}"
    row += job.note and f"  {job.note}"
    print(row + ("" if job.agree else "  THE OUTPUTS DIFFER"), flush=True)
    return job.agree


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("build", type=Path)
parser.add_argument("--only", nargs="+", metavar="JOB", choices=JOBS, default=JOBS)
parser.add_argument("--tfds", default="python3", help="a Python that has TFDS")
parser.add_argument(
    "--peers",
    default="python3",
    help="a Python that has pyarrow, datasets, deltalake, webdataset, PyYAML and PyTorch",
)
parser.add_argument("--scales", type=int, nargs="+", default=[1, 10])
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument(
    "--plan-dataset",
    type=lambda path: Path(path).resolve(),
    metavar="DIR",
    help="a directory with a dataset_info.json, for the job plan at scale 1",
)
args = parser.parse_args()
bench = Bench(args.build.resolve(), args.tfds, args.peers, args.plan_dataset)
print(f"TFDS {bench.tfds_version or 'is not installed: set TFDS_PYTHON'}; {os.cpu_count()} cores")
print(f"{'job':19} size{'time':>13}{'peak':>11}  {'peer':10}{'time':>14}{'faster':>8}{'target':>8}")
agreed = [
    run(bench, name, scale, args.rounds)
    for name in args.only
    for scale in args.scales
    if scale == 1 or JOBS[name] not in FIXED_SIZE
]
sys.exit(not all(agreed))
