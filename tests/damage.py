"""A plain check finds the damage that a sample's files can reveal, and nothing in a sound one.

The victim is the middle file of a sample's largest split, but for "last lost". A damage is caught
if the check exits 1 with an error that the sound sample does not have. Usage: damage.py [-v].
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

from sessions import BUILD, ROOT

# Damage that nothing in the files reveals: the kind, the reason, and the samples.
HIDDEN = [
    ("lost", "nothing lists the files", "parquet-duckdb* parquet-polars parquet-uuid"),
    ("lost", "it was the only file", "torch-legacy wds-b1 wds-b100"),
    ("lost", "an absent chunk means the fill value", "zarr-*"),
    ("lost", "a pipeline may be loaded without a part, so that is a warning", "diffusers"),
    ("last lost", "nothing lists the files", "parquet-duckdb* parquet-polars parquet-uuid"),
    ("last lost", "the names have no total", "hdf5 np[yz] parquet-codecs torch-save wds-*"),
    ("last lost", "an absent chunk means the fill value", "zarr-*"),
    ("last lost", "a pipeline may be loaded without a part, so that is a warning", "diffusers"),
    ("cut", "only padding is gone", "wds-b100"),
    ("zeroed", "zeros are tokens, or an empty tar", "megatron wds-b1 wds-gnu"),
    (
        "flipped",
        "no checksum covers the byte",
        "arrow-* csv delta-* diffusers gguf-split hdf5 hf-* hub-card-* iceberg jsonl-zst lerobot "
        "litdata-* megatron npy parquet-codecs parquet-duckdb* parquet-plain parquet-polars "
        "parquet-summary parquet-uuid safetensors-sharded torch-dcp-zstd torch-legacy "
        "trainer-checkpoint wds-ustar zarr-*",
    ),
    (
        "swapped",
        "nothing ties a file to its name, or the recorded sizes and counts are equal",
        "arrow-* csv diffusers hdf5 hf-* hub-card-* jsonl-* np[yz] parquet-codecs parquet-crc "
        "parquet-duckdb* parquet-plain parquet-polars parquet-uuid parquet-v2 torch-dcp wds-* "
        "zarr-*",
    ),
]
# Damage that only a part of the files shows which a check does not decode.
UNREAD = [
    ("lost", "Avro manifests", "iceberg"),
    ("cut", "LZ4 frames, and pickles", "jsonl-lz4 torch-legacy"),
    ("flipped", "LZ4 frames", "jsonl-lz4"),
    ("zeroed", "Zarr's codecs", "zarr-*"),
    ("swapped", "the names inside PyTorch's archives", "torch-save torch-sharded"),
    ("swapped", "a column's values or statistics", "lerobot parquet-summary"),
]
EXCUSES = {"hidden": HIDDEN, "unread": UNREAD}
# The findings allowed for a sample that is broken as it is, or whose log we cannot follow.
REFUSED = {"lfs-pointers": {"lfs-pointer"}, "iceberg": {"unverified"}}


def damages(files):
    """Each damage, as the new bytes of the files that it changes; None removes one."""
    victim = files[len(files) // 2]
    data = victim.read_bytes()
    half = len(data) // 2
    yield "lost", {victim: None}
    yield "cut", {victim: data[:half]}
    yield "zeroed", {victim: bytes(len(data))}
    yield "flipped", {victim: data[:half] + bytes([data[half] ^ 1]) + data[half + 1 :]}
    if victim != files[0] and data != files[0].read_bytes():
        yield "swapped", {victim: files[0].read_bytes(), files[0]: data}
    if victim != files[-1]:
        yield "last lost", {files[-1]: None}


def check(folder):
    command = [BUILD / "tfdsname", "check", folder, "--get", "severity,kind,path"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, set(done.stdout.splitlines())


def check_with(folder, changes):
    before = {file: file.read_bytes() for file in changes}
    aside = folder.with_name(folder.name + ".aside")
    for file, data in changes.items():
        if data is None:
            file.rename(aside)
        else:
            file.write_bytes(data)
    result = check(folder)
    for file, data in changes.items():
        if data is None:
            aside.rename(file)
        else:
            file.write_bytes(before[file])
    return result


def is_listed(table, name, damage):
    return any(
        kind == damage and any(fnmatch(name, sample) for sample in samples.split())
        for kind, _, samples in table
    )


def try_sample(top, name, truth):
    """Gives (name, damage, outcome) rows. An outcome in capitals is a failure."""
    folder = top / name / truth.get("open", ".")
    status, sound = check(folder)
    kinds = {line.split("\t")[1] for line in sound}
    is_right = kinds <= REFUSED.get(name, set()) and (name in REFUSED or not status)
    rows = [] if is_right else [(name, f"sound: status {status}, {sorted(sound)}", "FALSE ALARM")]
    names = max((split["files"] for split in truth["splits"].values()), key=len, default=[])
    for damage, changes in damages([top / name / file for file in names]) if names else ():
        status, found = check_with(folder, changes)
        is_caught = status == 1 and any(line.startswith("error") for line in found - sound)
        excuses = [word for word, table in EXCUSES.items() if is_listed(table, name, damage)]
        if is_caught:
            rows.append((name, damage, "CAUGHT, BUT LISTED" if excuses else "caught"))
        else:
            rows.append((name, damage, excuses[0] if excuses else "MISSED"))
    return rows


def main():
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(4) as pool:
        top = Path(scratch).resolve()
        subprocess.run(["tar", "-xzf", ROOT / "tests/data/samples.tar.gz", "-C", top], check=True)
        samples = json.loads((top / "truth.json").read_text())["samples"]
        results = pool.map(lambda name: try_sample(top, name, samples[name]), samples)
        rows = [row for result in results for row in result]
    failures = [row for row in rows if row[2].isupper()]
    for name, damage, outcome in rows if "-v" in sys.argv else failures:
        print(f"{outcome}: {name}, {damage}")
    counts = Counter(outcome for _, _, outcome in rows)
    tally = ", ".join(f"{counts[word]} {word}" for word in ("caught", *EXCUSES))
    print(f"damage: {tally}, {len(failures)} failed")
    sys.exit(1 if failures or not rows else 0)


if __name__ == "__main__":
    main()
