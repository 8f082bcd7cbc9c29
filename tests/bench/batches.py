"""batches.py HOW DIR TOKENS [digest]: one shuffled epoch of token tensors, from four processes.

It prints its seconds to standard error, or with `digest` a checksum that ignores the order.
"""

import resource
import sys
import time
import warnings
import zlib

import tfdsname
import tfdsname.torch
import torch
from token_tensors import Transformed, to_tensor
from torch.utils.data import DataLoader

OPTIONS = {"batch_size": 512, "num_workers": 4, "multiprocessing_context": "fork"}


def plain(folder, tokens):
    records = tfdsname.open_dataset(folder, tokens=tokens, dtype="uint16").records()
    return DataLoader(Transformed(records), shuffle=True, **OPTIONS)


def whole(folder, tokens, lanes=None):
    source = {"dataset": folder, "tokens": tokens, "dtype": "uint16"}
    mix = tfdsname.Mix([source], seed=7, lanes=lanes)
    return tfdsname.torch.Loader(mix, epochs=1, transform=to_tensor, **OPTIONS)


def lanes(folder, tokens):
    return whole(folder, tokens, 64)


how, folder, tokens, *wants_digest = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
warnings.filterwarnings("ignore", "This DataLoader will create")
# As under torchrun.
torch.set_num_threads(1)
start = time.perf_counter()
batches = globals()[how](folder, int(tokens))
if wants_digest:
    sums = [zlib.crc32(row) for batch in batches for row in batch.numpy()]
    print(len(sums), sum(sums))
else:
    for batch in batches:
        # Like a training step, this reads all of the batch.
        batch.sum()
    print(time.perf_counter() - start, file=sys.stderr)
