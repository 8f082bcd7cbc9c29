"""train.py FOLDER BATCH PROCESSES STOP: a job for torchrun, on each mix in FOLDER.

It resumes from a mix's checkpoint if there is one, and logs each global batch.
"""

import json
import os
import sys
from pathlib import Path

import tfdsname
import torch.distributed as dist
import torch.distributed.checkpoint as checkpoint
from transforms import augmented, rows

STEPS = 24


def train(path, batch_size, processes, stop):
    mix, saved = tfdsname.Mix.load(path), path.with_suffix(".checkpoint")
    loader = tfdsname.torch.Loader(
        mix, batch_size, steps=STEPS, num_workers=processes, transform=augmented
    )
    if saved.exists():
        checkpoint.load({"loader": loader}, checkpoint_id=saved)
    for step, batch in enumerate(
        loader, loader.position // (loader.batch_size * dist.get_world_size()) + 1
    ):
        # Like a training step, this hangs unless all ranks have as many batches.
        gathered = [None] * dist.get_world_size()
        dist.all_gather_object(gathered, (rows(batch), loader.state_dict()))
        batches, states = zip(*gathered)
        assert all(state == states[0] for state in states)
        if dist.get_rank() == 0:
            with path.with_suffix(".log").open("a") as log:
                print(json.dumps([row for turn in zip(*batches) for row in turn]), file=log)
        if step == stop:
            checkpoint.save({"loader": loader}, checkpoint_id=saved)
            break


if __name__ == "__main__":
    rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    dist.init_process_group("gloo", os.environ["INIT_METHOD"], rank=rank, world_size=ranks)
    for path in sorted(Path(sys.argv[1]).glob("*.json")):
        train(path, *map(int, sys.argv[2:]))
    dist.destroy_process_group()
