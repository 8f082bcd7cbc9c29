"""Writes small shards of the formats that the tests' Python has no library for."""

import io
import json
import os
import struct
import tarfile
from pathlib import Path

import tfdsname


def lines(examples, folder="lines", **how):
    os.mkdir(folder)
    Path(folder, "train-0.jsonl").write_bytes(b"\n".join(examples) + b"\n")
    assert tfdsname.index(folder, **how)
    return tfdsname.open_dataset(f"./{folder}")


def tar(samples, **how):
    os.mkdir("tars")
    with tarfile.open("tars/train-0.tar", "w") as archive:
        for sample in samples:
            for extension, data in sample.items():
                if extension != "__key__":
                    member = tarfile.TarInfo(f"{sample['__key__']}.{extension}")
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))
    assert tfdsname.index("tars", **how)
    return tfdsname.open_dataset("./tars")


def mds(encodings, samples):
    """Every column's size is stored with each sample."""
    columns = {
        "column_encodings": encodings,
        "column_names": [f"c{i:02}" for i in range(len(encodings))],
        "column_sizes": [None] * len(encodings),
        "compression": None,
        "format": "mds",
        "hashes": [],
        "size_limit": None,
        "version": 2,
    }
    config = json.dumps(columns).encode()
    stored = [struct.pack(f"<{len(one)}I", *map(len, one)) + b"".join(one) for one in samples]
    offsets = [4 * (len(stored) + 2) + len(config)]
    for one in stored:
        offsets.append(offsets[-1] + len(one))
    shard = struct.pack(f"<{len(offsets) + 1}I", len(stored), *offsets) + config + b"".join(stored)
    raw = {"basename": "shard.00000.mds", "bytes": len(shard), "hashes": {}}
    entry = {**columns, "raw_data": raw, "zip_data": None, "samples": len(stored)}
    os.mkdir("mds")
    Path("mds/shard.00000.mds").write_bytes(shard)
    Path("mds/index.json").write_text(json.dumps({"shards": [entry], "version": 2}))
    return tfdsname.open_dataset("./mds")


def npy(dtype, shape, data, **how):
    header = repr({"descr": dtype, "fortran_order": False, "shape": shape}).ljust(117) + "\n"
    os.mkdir("arrays")
    Path("arrays/train-0.npy").write_bytes(b"\x93NUMPY\1\0\x76\0" + header.encode() + data)
    return tfdsname.open_dataset("./arrays", **how)
