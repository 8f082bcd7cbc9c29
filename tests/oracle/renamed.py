"""Renames each sample dataset, and has TFDS read every example. It needs a Python that has TFDS."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tensorflow_datasets as tfds

tfds.core.utils.gcs_utils._is_gcs_disabled = True
CASES = [
    ("digits", "numerals/big:3.0.0", {"train": "test", "test": "train"}, []),
    ("web_corpus", "web", {"train": "fit"}, ["--template", "{SPLIT}/{DATASET}-{SHARD_X_OF_Y}"]),
    ("episodes", "runs:1.0.0", {}, ["--template", ""]),
    ("clicks", "taps", {"test": "held-out"}, []),
]


def examples(name, data_dir):
    splits = tfds.load(name, data_dir=data_dir, download=False)
    return {split: sorted(map(str, tfds.as_numpy(rows))) for split, rows in splits.items()}


with tempfile.TemporaryDirectory() as folder:
    shutil.copytree(Path(__file__).parent.parent / "data/written", folder, dirs_exist_ok=True)
    for old, new, splits, more in CASES:
        wanted = {splits.get(split, split): rows for split, rows in examples(old, folder).items()}
        pairs = [f"--split={before}={after}" for before, after in splits.items()]
        command = [sys.argv[1], "rename", old, "--data-dir", folder, "--to", new, *pairs, *more]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        assert examples(new, folder) == wanted, new
        print(f"{new}: {sum(map(len, wanted.values()))} examples are the same")
