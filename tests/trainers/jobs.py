"""Runs a function on gloo ranks on loopback. They are forked, as importing the trainers is slow."""

import multiprocessing
import os
import re
import signal
import socket
from pathlib import Path

import torch
import torch.distributed as dist
from tfdsname import Mix
from tfdsname.torch import Loader

MANUAL = Path(__file__).parents[2] / "man/tfdsname-loader.7"
EXAMPLES, EPOCHS = 41, 3


def run_manual(title, **names):
    """Runs the example under that title, and gives its variables."""
    code = re.search(rf"\.Ss {title}\n.*?\.Bd [^\n]*\n(.*?)\.Ed", MANUAL.read_text(), re.DOTALL)
    exec(code[1], names)
    return names


def as_inputs(line):
    return {"labels": int(line)}


def loader(folder, **how):
    return Loader(Mix(str(folder / "data"), seed=1), 4, transform=as_inputs, **how)


def counts(numbers):
    """How often all ranks together have each example."""
    found = torch.bincount(numbers, minlength=EXAMPLES)
    if dist.is_initialized():
        dist.all_reduce(found)
    return found


class Counter(torch.nn.Module):
    """Its checkpoints hold how often it was trained on each example."""

    def __init__(self, kill_at):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))
        self.register_buffer("seen", torch.zeros(EXAMPLES, dtype=torch.int64))
        self.steps, self.kill_at = 0, kill_at

    def forward(self, labels):
        if self.training:
            self.seen += counts(labels)
            if self.steps == self.kill_at:
                os.kill(os.getpid(), signal.SIGKILL)
            self.steps += 1
        return {"loss": self.weight.sum() * labels.float().mean(), "logits": labels.float()}


def as_rank(rank, ranks, port, function, arguments):
    if ranks > 1:
        os.environ.update(
            dict.fromkeys(["RANK", "LOCAL_RANK"], str(rank)),
            **dict.fromkeys(["WORLD_SIZE", "LOCAL_WORLD_SIZE"], str(ranks)),
            MASTER_ADDR="127.0.0.1",
            MASTER_PORT=str(port),
            GLOO_SOCKET_IFNAME="lo",
            # Otherwise it is cpu:0, to which transformers fails to load an optimizer.
            ACCELERATE_TORCH_DEVICE="cpu",
        )
    torch.set_num_threads(1)
    function(*arguments)


def launch(ranks, function, *arguments):
    """Gives the ranks' distinct exit statuses."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    new = multiprocessing.get_context("fork").Process
    job = [new(target=as_rank, args=(i, ranks, port, function, arguments)) for i in range(ranks)]
    for process in job:
        process.start()
    for process in job:
        process.join(60)
        process.kill()
    return {process.exitcode for process in job}
