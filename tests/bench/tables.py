"""tables.py ours|peer JOB FORMAT DIR [digest]: one side of a job that reads rows in Python.

It prints its seconds to standard error, or with `digest` the rows' checksum. With `write` for the
side, it makes the data.
"""

import json
import os
import random
import sys
import time
import zlib
from pathlib import Path

import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tfdsname
from fsspec.implementations.local import LocalFileSystem

FILES, ROWS, GROUP, BATCH, TOKENS = 8, 5000, 1000, 64, 512
LATENCY = 0.02


class Far(fsspec.AbstractFileSystem):
    """The local disk, as a store whose every request takes a while."""

    protocol = "far"

    def ls(self, path, detail=True, **_):
        time.sleep(LATENCY)
        return LocalFileSystem().ls(self._strip_protocol(path), detail)

    def info(self, path, **_):
        time.sleep(LATENCY)
        return LocalFileSystem().info(self._strip_protocol(path))

    def cat_file(self, path, start=None, end=None, **_):
        time.sleep(LATENCY)
        return LocalFileSystem().cat_file(self._strip_protocol(path), start, end)


def table_for(job):
    rng = np.random.default_rng(1)
    if job == "wide":
        return pa.table({f"c{i}": rng.random(ROWS) for i in range(50)})
    if job == "tokens":
        return pa.table({"input_ids": list(rng.integers(0, 50_000, (GROUP, TOKENS), "int32"))})
    return pa.table({"id": range(ROWS), "text": [rng.bytes(500).hex() for _ in range(ROWS)]})


def write(job, kind, folder):
    """The peer's rows are in Arrow files, as `datasets` converts every format to them."""
    table = table_for(job)
    for name in ("ours", "peer"):
        (folder / name).mkdir()
    for i in range(1 if job == "wide" else FILES):
        ours, peer = folder / f"ours/train-{i}.{kind}", folder / f"peer/train-{i}.arrow"
        with pa.ipc.new_stream(peer, table.schema) as writer:
            writer.write_table(table, GROUP)
        if kind == "arrow":
            os.link(peer, ours)
        elif kind == "parquet":
            pq.write_table(table, ours, row_group_size=GROUP)
        else:
            ours.write_text("".join(json.dumps(row) + "\n" for row in table.to_pylist()))
    tfdsname.index(folder / "ours", offsets=job != "wide")


def wide(side, folder):
    fsspec.register_implementation("far", Far)
    if side == "ours":
        return tfdsname.open_dataset(f"far://{folder}/ours").plan("train").records

    def read():
        with Far().open(f"{folder}/ours/train-0.parquet", cache_type="none") as file:
            opened = pq.ParquetFile(file, pre_buffer=True)
            for group in range(opened.num_row_groups):
                yield from opened.read_row_group(group).to_pylist()

    return read


def sequence(side, folder):
    if side == "ours":
        return tfdsname.open_dataset(folder / "ours").records("train")
    import datasets

    paths = sorted(map(str, (folder / "peer").iterdir()))
    return datasets.concatenate_datasets(list(map(datasets.Dataset.from_file, paths)))


def tokens(side, folder):
    rows = sequence(side, folder)
    return lambda: rows


def singles(side, folder):
    rows = sequence(side, folder)
    order = random.Random(1).choices(range(len(rows)), k=10_000)
    return lambda: map(rows.__getitem__, order)


def batches(side, folder):
    rows, rng = sequence(side, folder), random.Random(1)
    order = [rng.choices(range(len(rows)), k=BATCH) for _ in range(600)]
    return lambda: (row for batch in order for row in rows.__getitems__(batch))


def slices(side, folder):
    """A slice of `datasets` is a dict of columns, from which the peer makes rows."""
    rows = sequence(side, folder)
    parts = [slice(at, at + 4 * BATCH) for at in range(0, len(rows), 4 * BATCH)]
    if side == "ours":
        return lambda: (row for part in parts for row in rows[part])
    return lambda: (row for part in parts for row in rows.__getitems__(part))


side, job, kind, folder, *wants_digest = sys.argv[1:]
if side == "write":
    write(job, kind, Path(folder))
    sys.exit()
read = globals()[job](side, Path(folder))
if wants_digest:
    lines = (row if isinstance(row, bytes) else json.dumps(row).encode() for row in read())
    print(zlib.crc32(b"".join(lines)))
else:
    clock = time.perf_counter if job == "wide" else time.process_time
    start = clock()
    for _ in read():
        pass
    print(clock() - start, file=sys.stderr)
