"""examples.py HOW DIR [digest]: one side of a job that reads examples in Python.

It prints its seconds to standard error, or with `digest` the examples' number and checksum.
"""

import itertools
import marshal
import os
import random
import sys
import time
import zlib
from pathlib import Path

import tfdsname

DRAWS, PAYLOAD, FRAMING = 100_000, 2000, 16


def draws(count):
    return random.Random(1).choices(range(count), k=DRAWS)


def by_number(folder):
    records = tfdsname.open_dataset(folder).records()
    order = draws(len(records))
    return lambda: (records[i] for i in order)


def pread(folder):
    """Checks nothing."""
    places = []
    for row in tfdsname.open_dataset(folder).plan():
        file = os.open(row.path, os.O_RDONLY)
        places += [(file, PAYLOAD, 12 + i * (PAYLOAD + FRAMING)) for i in range(row.take)]
    order = draws(len(places))
    return lambda: (os.pread(*places[i]) for i in order)


def hugging_face(folder):
    import datasets

    saved = folder.with_name("saved")
    if not saved.exists():
        examples = list(tfdsname.open_dataset(folder).records())
        datasets.Dataset.from_dict({"data": examples}).save_to_disk(saved)
    dataset = datasets.load_from_disk(saved)
    order = draws(len(dataset))
    return lambda: (dataset[i]["data"] for i in order)


def in_order(folder):
    return tfdsname.open_dataset(folder).plan().records


def rows(folder):
    import pyarrow.parquet  # noqa: F401, as neither side is to time the import

    return in_order(folder)


def web_dataset(folder):
    import webdataset

    paths = list(tfdsname.open_dataset(folder).paths())
    return lambda: webdataset.WebDataset(paths, shardshuffle=False)


def to_pylist(folder):
    from pyarrow.parquet import ParquetFile

    paths = list(tfdsname.open_dataset(folder).paths())
    return lambda: itertools.chain.from_iterable(
        batch.to_pylist() for path in paths for batch in ParquetFile(path).iter_batches(4096)
    )


def first(folder):
    return lambda: [tfdsname.open_dataset(folder).records("train")[5_000_001]]


def only_open(folder):
    return lambda: [tfdsname.open_dataset(folder).layout]


def write_parquet(folder):
    import pyarrow.parquet

    rng, count = random.Random(3), 100_000
    texts = [rng.randbytes(rng.randrange(50, 250)).hex() for _ in range(count)]
    table = pyarrow.table({"id": range(count), "text": texts, "score": [0.5] * count})
    pyarrow.parquet.write_table(table, folder / "train-0.parquet", row_group_size=10_000)
    return list


def digest(examples):
    count = crc = 0
    for example in examples:
        if isinstance(example, dict):
            added = ("__url__", "__local_path__")
            example = [item for item in sorted(example.items()) if item[0] not in added]
        count, crc = count + 1, zlib.crc32(marshal.dumps(example, 2), crc)
    return count, crc


how, folder, *wants_digest = sys.argv[1:]
read = globals()[how](Path(folder))
if wants_digest:
    print(*digest(read()))
else:
    start = time.perf_counter()
    for _ in read():
        pass
    print(time.perf_counter() - start, file=sys.stderr)
