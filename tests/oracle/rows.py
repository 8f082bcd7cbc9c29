"""Reads the rows of plans with pyarrow and tarfile, and requires every example exactly once.

Run it with a Python that has pyarrow, and give it the path of the tfdsname program.
"""

import io
import json
import random
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

BINARY = sys.argv[1]
rng = random.Random(1)


def table_of(ids):
    return pa.table({"id": pa.array(ids, pa.int64())})


def write_parquet(path, ids):
    pq.write_table(table_of(ids), path, row_group_size=7)


def read_parquet(path):
    return pq.ParquetFile(path).read()["id"].to_pylist()


def write_arrow(path, ids):
    table = table_of(ids)
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=7)


def read_arrow(path):
    return pa.ipc.open_stream(path).read_all()["id"].to_pylist()


def write_tar(path, ids):
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
        for number in ids:
            for extension in ("cls", "txt", "seg.png")[: rng.randint(1, 3)]:
                member = tarfile.TarInfo(f"a.b/{number}.{extension}")
                member.size = rng.randrange(700)
                archive.addfile(member, io.BytesIO(bytes(member.size)))


def read_tar(path):
    with tarfile.open(path) as archive:
        keys = (Path(member.name).name.split(".")[0] for member in archive)
        return [int(key) for key, _ in groupby(keys)]


FORMATS = {
    "parquet": (write_parquet, read_parquet),
    "arrow": (write_arrow, read_arrow),
    "tar": (write_tar, read_tar),
    "tar.gz": (write_tar, read_tar),
}


def run(*arguments):
    return subprocess.run([BINARY, *arguments], check=True, capture_output=True, text=True).stdout


def write_dataset(folder, extension, write):
    """Twelve shards a split, so that index order differs from the order of their names."""
    ids, count = {}, 0
    for split in ("test", "train"):
        first = count
        for index in range(12):
            length = 0 if index == 4 else rng.choice([1, 2, 19, 50])
            write(Path(folder, f"{split}-{index}.{extension}"), range(count, count + length))
            count += length
        ids[split] = list(range(first, count))
    return ids


def compare(folder, read, ids):
    train, test = ids["train"], ids["test"]
    selections = {
        "all": test + train,
        "train": train,
        "train[3:-5]": train[3:-5],
        "train[-20:]+test[:31]": train[-20:] + test[:31],
        "test[:37%]+test[37%:]": test,
    }
    plans = 0
    for expression, wanted in selections.items():
        for workers in (1, 2, 3, 7):
            shares = []
            for worker in range(workers):
                share = []
                options = ("--split", expression, "--worker", f"{worker}/{workers}", "--json")
                for row in map(json.loads, run("plan", folder, *options).splitlines()):
                    taken = read(row["path"])[row["skip"] : row["skip"] + row["take"]]
                    assert len(taken) == row["take"], row
                    share += taken
                shares.append(share)
            context = (folder, expression, workers)
            assert sorted(number for share in shares for number in share) == sorted(wanted), context
            terms = len(ids) if expression == "all" else len(expression.split("+"))
            assert max(map(len, shares)) - min(map(len, shares)) <= terms, context
            assert workers > 1 or shares == [wanted], context
            plans += workers
    return plans


def main():
    for extension, (write, read) in FORMATS.items():
        with tempfile.TemporaryDirectory() as folder:
            ids = write_dataset(folder, extension, write)
            has_footers = not extension.startswith("tar")
            plans = compare(folder, cache(read), ids) if has_footers else 0
            run("index", folder)
            plans += compare(folder, cache(read), ids)
            print(f"{extension}: {plans} plans read every example once")


main()
