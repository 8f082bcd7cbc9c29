"""One job on a store in this process whose requests take 20 ms. It prints its seconds to standard
error."""

import pickle
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import fsspec
import tfdsname

job, scale, side = sys.argv[1:]
HEADER = b"{'descr': '|u1', 'fortran_order': False, 'shape': (1, 8)}".ljust(117) + b"\n"
SHARD = b"\x93NUMPY\1\0\x76\0" + HEADER + bytes(8)
NAMES = [f"b/d/train-{i:05}.npy" for i in range(200 * int(scale))]


class Far(fsspec.AbstractFileSystem):
    protocol = "far"

    def ls(self, path, detail=True):
        time.sleep(0.02)
        return [
            {"name": name, "type": "file", "size": len(SHARD)} for name in NAMES if path == "b/d"
        ]

    def cat_file(self, path, start, end):
        time.sleep(0.02)
        return SHARD[start:end]


def plan():
    return tfdsname.open_dataset("far://b/d").plan("train")


fsspec.register_implementation("far", Far)
pickled = pickle.dumps(plan())
start = time.perf_counter()
if side == "ours":
    shards = plan() if job == "count" else pickle.loads(pickled)
else:
    shards = Far().ls("b/d")
    if job == "count":
        with ThreadPoolExecutor(16) as pool:
            shards = list(pool.map(lambda one: Far().cat_file(one["name"], 0, 128), shards))
print(time.perf_counter() - start, file=sys.stderr)
print(len(shards))
