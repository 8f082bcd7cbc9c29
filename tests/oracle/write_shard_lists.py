"""Writes tests/data/containers/{tfrecord,mds,litdata}/expected.txt.

They name sample files that the real libraries wrote, with the counts from their metadata.
"""

import json
import struct
from pathlib import Path

DATA = Path(__file__).resolve().parent.parent / "data"


def boundaries(content):
    at = 16 + struct.unpack_from("<Q", content)[0]
    while at < len(content):
        yield at
        at += 16 + struct.unpack_from("<Q", content, at)[0]


def tfrecord():
    folder = "written/digits/1.0.0"
    for split in json.loads((DATA / folder / "dataset_info.json").read_text())["splits"]:
        paths = sorted((DATA / folder).glob(f"*-{split['name']}.tfrecord-*"))
        for path, count in zip(paths, split["shardLengths"], strict=True):
            yield f"{folder}/{path.name}", count, *boundaries(path.read_bytes())


def mds():
    for folder in ("layouts/mds/train", "layouts/mds-zstd/validation"):
        for shard in json.loads((DATA / folder / "index.json").read_text())["shards"]:
            name = (shard["zip_data"] or shard["raw_data"])["basename"]
            yield f"{folder}/{name}", shard["samples"]


def litdata():
    for chunk in json.loads((DATA / "layouts/litdata/index.json").read_text())["chunks"]:
        yield f"layouts/litdata/{chunk['filename']}", chunk["chunk_size"]


for rows in (tfrecord, mds, litdata):
    out = DATA / "containers" / rows.__name__
    out.mkdir(parents=True, exist_ok=True)
    (out / "expected.txt").write_text("".join(f"../../{' '.join(map(str, r))}\n" for r in rows()))
