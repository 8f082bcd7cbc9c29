"""Holds the counts and verdicts of .npy files to NumPy's. Usage: arrays.py PATH_OF_TFDSNAME"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TYPES = ["?", "u1", "<u2", ">i4", "f2", "g", "c16", "S5", "U3", "V7", "M8[ns]", "m8", "O"]
TYPES += [
    [("a", "u1"), ("b'\"\\", "f8", (2, 3)), ("c", [("d", "U2"), ("e", "i2", 4)])],
    np.dtype([("a", "u1"), ("b", "f8")], align=True),
    [(("title", "é"), "i4")],
    [("a", "i4"), ("b", "O")],
]
SHAPES = [(), (0,), (5,), (3, 4), (2, 0, 3)]


def ask(*words):
    done = subprocess.run([sys.argv[1], *words], capture_output=True, text=True, check=False)
    return done.returncode, done.stdout.strip()


def compare(path, array):
    is_plain = not array.dtype.hasobject
    assert ask("check", "--require", "structure", path)[0] == (not is_plain)
    assert ask("check", "--deep", path)[0] == 0
    examples = str(len(array)) if array.ndim and is_plain else ""
    assert ask("splits", path, "--get", "examples") == (0, examples)
    is_numeric = array.dtype.kind in "iuf" and array.dtype.itemsize <= 8
    expected = (0, str(array.size // 2)) if is_numeric and array.flags.c_contiguous else (1, "")
    assert ask("splits", path, "--tokens", "2", "--get", "examples") == expected
    path.write_bytes(path.read_bytes()[:-1])
    assert ask("check", "--deep", path, "--get", "kind") == (1, "truncated")


with tempfile.TemporaryDirectory() as folder:
    cases = list(itertools.product(TYPES, SHAPES, "CF"))
    for i, (dtype, shape, order) in enumerate(cases):
        array = np.zeros(shape, dtype, order)
        path = Path(folder, "x.npy")
        with path.open("wb") as file:
            np.lib.format.write_array(file, array, (1 + i % 3, 0))
        try:
            compare(path, array)
        except AssertionError:
            print("differs for", dtype, shape, order)
            raise
    print(len(cases), "arrays agree")
