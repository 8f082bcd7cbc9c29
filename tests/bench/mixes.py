"""mixes.py HOW ARGUMENT...: one side of a job on a mix. It prints its seconds to standard error."""

import json
import multiprocessing
import os
import random
import sys
import time
from pathlib import Path

import tfdsname


def shuffle(count):
    numbers = list(range(int(count)))
    return lambda: random.Random(1).shuffle(numbers)


def step(path, start):
    mix = tfdsname.Mix.load(path)
    return lambda: mix[int(start) : int(start) + 4096]


def in_processes(examples_of, workers):
    """Prints the examples, the sum of their ids and of their texts' lengths, and the bytes read."""

    def work(index):
        sums = [0, 0, 0]
        for example in examples_of(index, int(workers)):
            sums = [sums[0] + 1, sums[1] + example["id"], sums[2] + len(example["text"])]
        results.put([*sums, int(Path("/proc/self/io").read_text().split()[1])])

    def run():
        for index in range(int(workers)):
            context.Process(target=work, args=[index]).start()
        print(*map(sum, zip(*(results.get(timeout=600) for _ in range(int(workers))))))

    context = multiprocessing.get_context("fork")
    results = context.Queue()
    return run


def lanes(folder, workers):
    mix = tfdsname.Mix(folder, seed=7, lanes=64)
    return in_processes(lambda *worker: map(json.loads, mix.records(worker=worker)), workers)


def hugging_face(folder, workers):
    os.environ.update(HF_HOME=f"{folder}-cache", HF_HUB_OFFLINE="1")
    import datasets

    files = sorted(map(str, Path(folder).glob("*.zst")))
    stream = datasets.load_dataset("json", data_files=files, split="train", streaming=True)
    # With a shuffle, shard() is several times faster than split_dataset_by_node().
    return in_processes(lambda index, count: stream.shard(count, index).shuffle(7), workers)


how, *arguments = sys.argv[1:]
job = globals()[how](*arguments)
start = time.perf_counter()
job()
print(time.perf_counter() - start, file=sys.stderr)
