"""The benchmark's inputs. They are seeded, so every run gets the same."""

import io
import itertools
import json
import random
import struct
import subprocess
import tarfile
import zipfile
from pathlib import Path

DATA = Path(__file__).parent.parent / "data"
DOCUMENTS = 8000  # in a file of JSON lines
NAMES = [
    "mnist",
    "imagenet2012",
    "c4",
    "wikipedia",
    "Cifar10Corrupted",
    "glue",
    "squad",
    "laion400m",
]


def references(path, count):
    rng = random.Random(1)
    with path.open("w") as out:
        for i in range(count):
            version = f"{rng.randrange(5)}.{rng.randrange(12)}.0"
            kwargs = f"seed={rng.randrange(1000)},rate={rng.randrange(1000) / 100}"
            out.write(f"{rng.choice(NAMES)}/cfg{i % 97}:{version}/{kwargs}\n")


def shard_paths(path, count):
    """Eight whole sets, shuffled together. Returns their patterns."""
    total = count // len(NAMES)
    width = max(5, len(str(total)))
    stems = [
        f"/data/{name}/1.0.0/{name}-{split}.tfrecord"
        for name, split in zip(NAMES, ["train", "validation"] * 4)
    ]
    order = list(range(total * len(stems)))
    random.Random(2).shuffle(order)
    with path.open("w") as out:
        out.writelines(f"{stems[i % 8]}-{i // 8:0{width}}-of-{total:0{width}}\n" for i in order)
    return [f"{stem}@{total}" for stem in stems]


def data_dir(folder, count, files=None):
    """Ten datasets a name, as in TFDS's catalog, each with TFDS's usual files by default."""
    shards = [f"d-{split}.tfrecord-00000-of-00001" for split in ("train", "test")]
    files = files or ["dataset_info.json", "features.json", *shards]
    for i in range(count):
        dataset = folder / f"name{i // 10}" / f"config{i % 10 // 2}" / f"{1 + i % 2}.0.0"
        dataset.mkdir(parents=True)
        for name in files:
            (dataset / name).touch()


def write_info(folder, splits):
    folder.mkdir()
    info = {"name": "c4", "version": "1.0.0", "fileFormat": "tfrecord"}
    info["splits"] = [
        {
            "filepathTemplate": "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}",
            "name": name,
            "numBytes": str(2000 * sum(lengths)),
            "shardLengths": list(map(str, lengths)),
        }
        for name, lengths in splits.items()
    ]
    (folder / "dataset_info.json").write_text(json.dumps(info, indent=2))


def metadata(folder, scale):
    """Shaped like c4/multilingual's: 216 splits, 71,500 shards, 1.3 MB."""
    rng = random.Random(3)
    counts = [14336] + [6144] * 2 + [2048] * 4 + [1024] * 26 + [256] * 36 + [6] * 147
    rng.shuffle(counts)
    sizes = [rng.randrange(10**4, 2 * 10**5) for _ in counts]
    splits = {
        f"s{i}": [size + rng.randrange(2) for _ in range(count * scale)]
        for i, (count, size) in enumerate(zip(counts, sizes))
    }
    write_info(folder, splits)


def one_split(folder, shards, examples):
    """Metadata of shards of uneven lengths."""
    ends = [0, *sorted(random.Random(7).sample(range(1, examples), shards - 1)), examples]
    write_info(folder, {"train": [end - start for start, end in itertools.pairwise(ends)]})


def mds_index(folder, shards):
    """An index whose entries are as MosaicML Streaming wrote one. Returns the shards' lengths."""
    rng = random.Random(8)
    index = json.loads((DATA / "layouts/mds/validation/index.json").read_bytes())
    entry = index["shards"][0]
    counts = [rng.randrange(10_000, 30_000) for _ in range(shards)]
    index["shards"] = [
        {
            **entry,
            "samples": count,
            "raw_data": {
                **entry["raw_data"],
                "basename": f"shard.{i:05}.mds",
                "bytes": 2000 * count,
            },
        }
        for i, count in enumerate(counts)
    ]
    folder.mkdir()
    (folder / "index.json").write_text(json.dumps(index))
    return counts


def parquet():
    """A real file and its number of rows. A gap before the footer makes it longer than one read."""
    data = next((DATA / "layouts/parquet-parts").glob("part-0-*")).read_bytes()
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    return data[:footer] + bytes(100_000) + data[footer:], 34


def checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def header(length):
    return struct.pack("<Q", length) + checksum(struct.pack("<Q", length))


def records(folder, size):
    """Shards of 64 MB of 2 KB records. Returns their paths, and the number of records."""
    rng = random.Random(4)
    payloads = [rng.randbytes(2000) for _ in range(32)]
    shard = b"".join(header(len(data)) + data + checksum(data) for data in payloads) * 1000
    count = round(size / len(shard))
    folder.mkdir()
    paths = [folder / f"d-train.tfrecord-{i:05}-of-{count:05}" for i in range(count)]
    for path in paths:
        path.write_bytes(shard)
    return paths, count * 32 * 1000


def json_lines(compressor, documents=DOCUMENTS):
    """Documents of 2 KB whose words follow Zipf's law, through that program."""
    rng = random.Random(5)
    letters = "etaoinshrdlcumwfgypb"
    words = ["".join(rng.choices(letters, k=rng.randrange(2, 10))) for _ in range(20_000)]
    text = rng.choices(words, [1 / (rank + 1) for rank in range(len(words))], k=300 * documents)
    rows = ({"id": i, "text": " ".join(text[i : i + 300])} for i in range(0, len(text), 300))
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    return subprocess.run([compressor], input=lines, capture_output=True, check=True).stdout


def webdataset(samples=2000):
    """Samples of 30 KB: each an image of 5 to 50 KB and a label, as WebDataset writes."""
    rng = random.Random(6)
    shard = io.BytesIO()
    with tarfile.open(fileobj=shard, mode="w") as archive:
        for i in range(samples):
            image = rng.randbytes(rng.randrange(5000, 50_000))
            for extension, data in (("cls", b"%d" % (i % 1000)), ("jpg", image)):
                member = tarfile.TarInfo(f"{i:08}.{extension}")
                member.size, member.mtime = len(data), 1.5  # the fraction takes a PAX header
                archive.addfile(member, io.BytesIO(data))
    return shard.getvalue()


def checkpoint():
    """64 MiB of tensors in a zip archive without compression, as torch.save writes."""
    rng = random.Random(10)
    shard = io.BytesIO()
    with zipfile.ZipFile(shard, "w") as archive:
        for i in range(32):
            archive.writestr(zipfile.ZipInfo(f"archive/data/{i}"), rng.randbytes(2**21))
    return shard.getvalue()


def copies(folder, shard, extension, count):
    folder.mkdir()
    paths = [folder / f"train-{i:06}.{extension}" for i in range(count)]
    for path in paths:
        path.write_bytes(shard)
    return paths
