"""A PyTorch loader for TFRecord or JSON lines data that shuffles and resumes.

torchrun --nproc-per-node 2 torch_loader.py DATASET CHECKPOINT [STEPS]

It stops after STEPS batches. Started again, on any number of ranks, it finishes the epoch.
"""

import itertools
import json
import os
import sys
from pathlib import Path

import tfdsname
import torch.distributed as dist
from torch.utils.data import DataLoader, IterableDataset, get_worker_info


class Examples(IterableDataset):
    def __init__(self, dataset, split, **epoch):
        self.dataset, self.split, self.epoch = tfdsname.open_dataset(dataset), split, epoch

    def __iter__(self):
        info = get_worker_info()
        worker = ["torch", (info.id, info.num_workers) if info else (0, 1)]
        return self.dataset.plan(self.split, worker=worker, **self.epoch).records()


def interruption(loader, steps):
    """What to add to `resume` after so many batches. A loader's processes take turns."""
    processes = max(loader.num_workers, 1)
    done = [len(range(i, steps, processes)) * loader.batch_size for i in range(processes)]
    return dist.get_world_size() * processes, done


def main(dataset, checkpoint, most_steps=None):
    rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    dist.init_process_group("gloo", os.getenv("INIT_METHOD"), rank=rank, world_size=ranks)
    checkpoint = Path(checkpoint)
    resume = json.loads(checkpoint.read_text()) if checkpoint.exists() else []
    examples = Examples(dataset, "train", shuffle=7, epoch=0, batch=4, resume=resume)
    loader = DataLoader(examples, batch_size=4, num_workers=2)
    steps = 0
    for batch in itertools.islice(loader, most_steps and int(most_steps)):
        # In place of a training step. Like one, it hangs unless all ranks have as many batches.
        batches = [None] * ranks
        dist.all_gather_object(batches, batch)
        steps += 1
        if rank == 0:
            print(*itertools.chain(*batches), sep="\n")
    if rank == 0:
        checkpoint.write_text(json.dumps([*resume, interruption(loader, steps)]))
    dist.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
