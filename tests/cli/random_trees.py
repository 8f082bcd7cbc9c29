"""Holds loose files to their rules on seeded random trees. Prints what breaks one."""

import itertools
import random
import re
import subprocess
import tempfile
from pathlib import Path

DIRS = ["", "", "", "train/", "val/", "test_sft/", "en/", "data/", "0/", "k=1/", "k=2/", "split=a/"]
STEMS = ["train", "test", "dev", "part", "shard", "data", "web", "web_val", "web-train", "x_2024"]
NUMBERS = ["", "-0", "-1", "_0", "_0_1", "-000000", "-000001", "-00000-of-00001", "0", "1"]
ENDINGS = [".jsonl"] * 6 + [".jsonl.gz", ".jsonl.xz", ".ndjson", ".tar"]
HELD_OUT = re.compile(r"(?<![a-z])(test|val|dev)(?![a-z])")


def run(*args):
    return subprocess.run(["tfdsname", *args], capture_output=True, text=True, check=False)


def splits_of(root, files):
    """Maps each file to its split, or gives None after a refusal that names a file."""
    done = run("splits", root, "--get", "split")
    if done.returncode:
        stems = [re.split(r"[\d.]", Path(file).name)[0].rstrip("-_") for file in files]
        assert done.returncode == 1 and any(stem in done.stderr for stem in stems), done.stderr
        return None
    pairs = [
        (path, split)
        for split in done.stdout.split()
        for path in run("paths", root, "--split", split, "--relative").stdout.split()
    ]
    assert sorted(path for path, _ in pairs) == sorted(files), (files, pairs)
    for (a, first), (b, second) in itertools.combinations(pairs, 2):
        assert first != second or bool(HELD_OUT.search(a)) == bool(HELD_OUT.search(b)), (a, b)
    return dict(pairs)


def main():
    pick = random.Random(28).choice
    known, opened, refused = {}, 0, 0
    for _ in range(60):
        with tempfile.TemporaryDirectory() as root:
            files = set()
            for _ in range(5):
                file = pick(DIRS) + pick(DIRS) + pick(STEMS) + pick(NUMBERS) + pick(ENDINGS)
                Path(root, file).parent.mkdir(parents=True, exist_ok=True)
                Path(root, file).write_text("{}\n")
                files.add(file)
                splits = splits_of(root, files)
                opened += splits is not None
                refused += splits is None
                for path, split in (splits or {}).items():
                    assert known.setdefault(path, split) == split, (path, files)
    assert opened > 50 and refused > 50, (opened, refused)


main()
