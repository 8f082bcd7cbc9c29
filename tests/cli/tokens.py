"""Writes files of tokens: npy PATH ROWS, megatron STEM LENGTH..., or litdata DIR DIM..."""

import itertools
import json
import os
import struct
import sys
from pathlib import Path


def npy(path, rows, descr="'<u2'", order="False", size=2):
    header = f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': ({rows}, 8), }}\n".encode()
    data = b"\1" * (int(rows) * 8 * int(size))
    Path(path).write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)


def megatron(stem, *lengths):
    lengths = list(map(int, lengths))
    count = len(lengths)
    offsets = [2 * at for at in itertools.accumulate([0, *lengths])][:count]
    tables = struct.pack(f"<{count}i{2 * count + 1}q", *lengths, *offsets, *range(count + 1))
    head = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 8, count, count + 1)
    Path(stem + ".idx").write_bytes(head + tables)
    Path(stem + ".bin").write_bytes(bytes(2 * sum(lengths)))


def litdata(folder, *dims):
    os.mkdir(folder)
    chunks = []
    for i, dim in enumerate(map(int, dims)):
        name, size = f"chunk-0-{i}.bin", 12 + 4 * dim
        Path(folder, name).write_bytes(struct.pack("<3I", 1, 12, size) + bytes(4 * dim))
        chunks.append({"filename": name, "chunk_size": 1, "chunk_bytes": size, "dim": dim})
    config = {"data_format": ["no_header_tensor:16"], "item_loader": "TokensLoader"}
    Path(folder, "index.json").write_text(json.dumps({"chunks": chunks, "config": config}))


if __name__ == "__main__":
    {"npy": npy, "megatron": megatron, "litdata": litdata}[sys.argv[1]](*sys.argv[2:])
