"""Holds our files of a Delta table to deltalake's, after each step of seeded random histories.

Usage: delta.py TFDSNAME [HISTORIES]
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake

STEPS = 8
# Directories escape some of these, and the log escapes those names again.
KEYS = ["a", "b c", "50%", "x:y", "é", "p+q", "u/v", None]
SCHEMA = pa.schema([("id", pa.int64()), ("key", pa.string())])


def rows(rng, step):
    ids = range(100 * step, 100 * step + rng.randint(1, 20))
    return pa.table([list(ids), [rng.choice(KEYS) for _ in ids]], schema=SCHEMA)


def change(rng, table, step):
    """Takes one random step, and gives its name."""
    others = ["overwrite", "delete", "compact", "checkpoint", "restore", "clean", "clean"]
    kind = rng.choice(3 * ["append"] + others)
    delta = DeltaTable(table)
    if kind in ("append", "overwrite"):
        write_deltalake(table, rows(rng, step), mode=kind)
    elif kind == "delete":
        delta.delete(rng.choice(["id % 3 = 0", "key = 'a'", f"id < {50 * step}", None]))
    elif kind == "compact":
        delta.optimize.compact()
    elif kind == "checkpoint":
        delta.create_checkpoint()
    elif kind == "clean":
        delta.create_checkpoint()
        for file in (table / "_delta_log").glob("0*"):
            if int(file.name[:20]) < delta.version():
                file.unlink()
    elif (oldest := int(min((table / "_delta_log").glob("0*")).name[:20])) < delta.version():
        delta.restore(rng.randrange(oldest, delta.version()))
    return kind


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, (command, done.stdout, done.stderr)
    return done.stdout.splitlines()


def compare(tfdsname, table):
    delta = DeltaTable(table)
    ours = run(tfdsname, "paths", table)
    theirs = delta.to_pyarrow_dataset()
    files = sorted((str(table / name) for name in theirs.files), key=str.encode)
    assert ours == files, (ours, files)
    ids = [number for path in ours for number in pq.ParquetFile(path).read()["id"].to_pylist()]
    assert sorted(ids) == sorted(theirs.to_table()["id"].to_pylist())
    assert run(tfdsname, "splits", table, "--get", "examples") == [str(len(ids))]
    strict = ["--strict"] if ids else []  # a table without rows draws a warning
    assert run(tfdsname, "check", *strict, table) == []


def main(tfdsname, histories="20"):
    kinds = Counter()
    for seed in range(int(histories)):
        rng = random.Random(seed)
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, f"seed{seed}")
            write_deltalake(
                table,
                rows(rng, 0),
                partition_by=rng.choice([None, ["key"]]),
                configuration={"delta.enableChangeDataFeed": rng.choice(["true", "false"])},
            )
            for step in range(1, STEPS + 1):
                kinds[change(rng, table, step)] += 1
                compare(tfdsname, table)
    print(f"delta: {histories} histories agree with deltalake: {dict(kinds)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
