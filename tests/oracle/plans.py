"""Compares plans for random split expressions with TFDS's. Run it with a Python that has TFDS."""

import json
import logging
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import tensorflow_datasets as tfds
from tensorflow_datasets.core import naming, splits

BINARY = sys.argv[1]
ROUNDS = int(sys.argv[2]) if len(sys.argv) > 2 else 10_000
rng = random.Random(1)
logging.disable(logging.WARNING)


def make_dataset(folder):
    lengths = {}
    for name in ("train", "test", "a-b"):
        scale = rng.choice([5, 100, 10**10])
        lengths[name] = [
            rng.choice([0, 1, 1, 1]) * rng.randrange(scale) for _ in range(rng.randrange(8))
        ]
        lengths[name].insert(rng.randrange(8), 1 + rng.randrange(scale))
    listed = [{"name": name, "shardLengths": list(map(str, ns))} for name, ns in lengths.items()]
    Path(folder, "dataset_info.json").write_text(json.dumps({"name": "d", "splits": listed}))
    template = naming.ShardedFileTemplate(folder, dataset_name="d", filetype_suffix="tfrecord")
    infos = [
        splits.SplitInfo(name, ns, 0, template.replace(split=name)) for name, ns in lengths.items()
    ]
    return lengths, splits.SplitDict(infos)


def make_term(lengths):
    name = rng.choice(list(lengths))
    unit = rng.choice(["", "%", "%", "shard"])
    most = {"": sum(lengths[name]), "%": 100, "shard": len(lengths[name])}[unit]
    kind = rng.randrange(12)
    if kind < 2:
        return [name, "all"][kind]
    if kind == 2:
        return f"{name}[{rng.randrange(-len(lengths[name]), len(lengths[name]))}shard]"
    ends = [f"{rng.randint(-most - 1, most + 1):{rng.choice(['', '_'])}}{unit}" for _ in "ab"]
    ends[0] = rng.choice(["", ends[0], ends[0].removesuffix(unit)])
    return f"{name}[{ends[0]}:{rng.choice(['', ends[1], ends[1]]) if ends[0] else ends[1]}]"


def is_listed_difference(term, infos):
    """TFDS reads [:0shard] as everything, wraps an end before the first shard round to the last,
    reads a reversed range as a shard's tail or an error, and a negative percent that rounds to 0
    as the split's start."""
    if "%" in term:
        examples = infos[term.partition("[")[0]].num_examples
        if any(round(int(n) * examples / 100) == 0 for n in re.findall(r"[\[:]-([1-9]\d*)", term)):
            return True
    end = re.fullmatch(r"([\w-]+)\[.*:-(\d+)shard\]", term)
    if end and int(end[2]) > infos[end[1]].num_shards:
        return True
    try:
        ranges = splits.AbstractSplit.from_spec(term).to_absolute(infos)
    except ValueError:
        return False
    return ":0shard" in term or any(r.to is not None and r.to < (r.from_ or 0) for r in ranges)


def compare(folder, infos, expression):
    command = [BINARY, "plan", folder, "--split", expression]
    wanted = expression
    drop = rng.random() < 0.3
    for _ in range(rng.randrange(3)):
        count = rng.choice([1, 2, 3, 8, 256])
        index = rng.randrange(count)
        command += ["--worker", f"{index}/{count}"] + ["--drop-remainder"] * drop
        wanted = tfds.even_splits(wanted, count, drop_remainder=drop)[index]
    try:
        rows = splits._make_file_instructions(list(infos.values()), wanted)
        theirs = (0, "".join(f"{row.filename}\t{row.skip}\t{row.take}\n" for row in rows))
    except ValueError:
        theirs = (1, "")
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if (done.returncode, done.stdout) != theirs:
        print("FAIL", command, done.stdout, theirs, sep="\n")
    return (done.returncode, done.stdout) == theirs


results = []
left_out = 0
while len(results) < ROUNDS:
    with tempfile.TemporaryDirectory() as folder:
        lengths, infos = make_dataset(folder)
        for _ in range(50):
            while True:
                terms = [make_term(lengths) for _ in range(rng.randint(1, 3))]
                if not any(is_listed_difference(term, infos) for term in terms):
                    break
                left_out += 1
            results.append(compare(folder, infos, rng.choice(["+", " + "]).join(terms)))
print(f"{sum(results)} passed, {results.count(False)} failed, {left_out} skipped")
sys.exit(not all(results))
