"""Whatever is an error without an index is an error with one that was written without --split.

Usage: hiding.py [SEED [ROUNDS]]. A round damages each sample in each way once, at a random place.
"""

import random
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from sessions import BUILD, ROOT, SAMPLES, finish

DEPTHS = ([], ["--deep"], ["--full"])
INDEXES = ("tfdsname.json", "tfdsname.files.json")


def flip(rng, data):
    at = rng.randrange(len(data))
    return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]


def cut(rng, data):
    return data[: rng.randrange(len(data))]


def zero(rng, data):
    at = rng.choice([0, rng.randrange(len(data))])
    return data[:at] + bytes(len(data[at : at + 4096])) + data[at + 4096 :]


def damages(rng, files):
    """Yields a name for a damage, a file, and its new bytes, or None to delete it."""
    for harm in (flip, cut, zero):
        file = rng.choice(files)
        yield harm.__name__, file, harm(rng, file.read_bytes())
    yield "delete", rng.choice(files), None
    file = rng.choice(files)
    next_number = file.name.replace("0.", "7.").replace("1.", "7.").replace("2.", "7.")
    added = file.with_name(rng.choice([next_number, "new-" + file.name]))
    yield "add", added, cut(rng, file.read_bytes())
    if manifests := [file for file in files if file.suffix == ".json" or "SUMS" in file.name]:
        file, harm = rng.choice(manifests), rng.choice([flip, cut, zero])
        yield harm.__name__, file, harm(rng, file.read_bytes())


def put(file, data):
    if data is None:
        file.unlink()
    else:
        file.write_bytes(data)


def tfdsname(*arguments):
    done = subprocess.run([BUILD / "tfdsname", *arguments], capture_output=True, check=False)
    assert done.returncode in (0, 1, 3), (arguments, done)
    return done


def has_error(folder, depth):
    return tfdsname("check", folder, *depth).returncode != 0


def indexes_of(folder):
    """Yields each index that the folder can be given, and leaves it without."""
    for options in ([], ["--all"]):
        if tfdsname("index", folder, *options).returncode == 0:
            (index,) = (folder / name for name in INDEXES if (folder / name).exists())
            text = index.read_bytes()
            index.unlink()
            yield options, index, text


def hidden_errors(folder, indexes, depths):
    for depth in depths:
        if not has_error(folder, depth):
            continue
        for options, index, text in indexes:
            index.write_bytes(text)
            if not has_error(folder, depth):
                yield f"index {options} hides an error from check {depth}"
            index.unlink()


def try_sample(folder, seed, rounds):
    rng = random.Random(f"{seed} {folder.name}")
    indexes = list(indexes_of(folder))
    # It may be a sample of damage, or hold nothing that a check knows without reading.
    depths = [depth for depth in DEPTHS if not has_error(folder, depth)]
    if ["--full"] not in depths:
        return None
    if not indexes:
        return "a sound sample can't be indexed"
    files = sorted(file for file in folder.rglob("*") if file.is_file() and file.stat().st_size)
    faults = []
    for _ in range(rounds):
        for name, file, data in damages(rng, files):
            if file.is_symlink() and data is None:
                file = file.resolve()
            before = file.read_bytes() if file.exists() else None
            put(file, data)
            where = f"{name} {file.relative_to(folder.parent)}"
            faults += [f"{where}: {fault}" for fault in hidden_errors(folder, indexes, depths)]
            put(file, before)
    return "\n".join(faults)


def main():
    seed, rounds = [*map(int, sys.argv[1:]), 1, 1][:2]
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        (top / "samples").mkdir()
        archive = ROOT / "tests/data/samples.tar.gz"
        subprocess.run(["tar", "-xzf", archive, "-C", top / "samples"], check=True)
        for name in SAMPLES:
            shutil.copytree(ROOT / "tests/data" / name, top / name)
        shutil.copytree(top / "written/digits/1.0.0", top / "written/one-version")
        folders = sorted(folder for folder in top.glob("*/*") if folder.is_dir())
        finish(
            "hiding",
            [(folder.name, partial(try_sample, folder, seed, rounds)) for folder in folders],
        )


if __name__ == "__main__":
    main()
