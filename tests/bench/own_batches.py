"""own_batches.py HOW DIR: the CPU time of one shuffled epoch, from no loader process.

It prints a checksum that ignores the order, and the seconds to standard error.
"""

import sys
import time

import numpy
import tfdsname
import tfdsname.torch
import torch
from token_tensors import Transformed, to_tensor
from torch.utils.data import DataLoader

BATCH, TOKENS = 32, 1024


def plain(folder):
    records = tfdsname.open_dataset(folder, tokens=TOKENS, dtype="uint16").records()
    return DataLoader(Transformed(records), BATCH, shuffle=True)


def seeded(folder, **how):
    mix = tfdsname.Mix([{"dataset": folder, "tokens": TOKENS, "dtype": "uint16"}], seed=7)
    return tfdsname.torch.Loader(mix, BATCH, epochs=1, transform=to_tensor, **how)


def unseeded(folder):
    return seeded(folder, seed_transforms=False)


def write_lists(folder):
    import datasets

    ids = numpy.random.default_rng(1).integers(50_000, size=(16_384, TOKENS), dtype="int32")
    datasets.Dataset.from_dict({"ids": ids}).save_to_disk(folder, num_shards=4)
    return []


def lists(folder):
    return tfdsname.torch.Loader(tfdsname.Mix(folder, seed=7), BATCH, epochs=1)


def datasets_lists(folder):
    import datasets

    rows = datasets.load_from_disk(folder).with_format("torch")
    return DataLoader(rows, BATCH, shuffle=True)


torch.set_num_threads(1)
batches = globals()[sys.argv[1]](sys.argv[2])
start = time.process_time()
print(sum(int((one["ids"] if type(one) is dict else one)[:, -1].sum()) for one in batches))
print(time.process_time() - start, file=sys.stderr)
