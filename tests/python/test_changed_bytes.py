"""No changed byte is delivered from an indexed dataset, in any format and any way of reading."""

import gzip
import json
import os
import random
import shutil
import struct
from pathlib import Path

import fsspec
import pytest
import samples
import tfdsname
from fsspec.implementations.local import LocalFileSystem
from tfdsname import _core

LAYOUTS = Path(__file__).parent.parent / "data/layouts"
TEXTS = [random.Random(i).randbytes(150).hex() for i in range(100)]
LINES = "".join(f'"{text}"\n' for text in TEXTS).encode()
TOKENS = random.Random(0).randbytes(30_000)
MEGATRON_INDEX = b"MMIDIDX\0\0" + struct.pack(
    "<QBQQ100i100q2q", 1, 8, 100, 2, *[150] * 100, *range(0, 30_000, 300), 0, 100
)
FILES = {
    "jsonl": {"train-0.jsonl": LINES},
    "gzip": {"train-0.jsonl.gz": gzip.compress(LINES, 0)},
    "json": {"train-0.json": json.dumps([{"a": text} for text in TEXTS]).encode()},
    "csv": {"train-0.csv": ("id,text\n" + "".join(f"1,{text}\n" for text in TEXTS)).encode()},
    "megatron": {"train.bin": TOKENS, "train.idx": MEGATRON_INDEX},
    "tokens": {"train-0.bin": TOKENS},
}
COPIED = ["litdata", "litdata-zstd", "mds", "mds-zstd", "tfrecord-gz", "webdataset-gz"]
WAYS = {
    "in order": lambda dataset, how: dataset.records("train"),
    "a slice": lambda dataset, how: dataset.records("train[1:]"),
    "backwards": lambda dataset, how: backwards(dataset.records("train")),
    "mixed": lambda dataset, how: mixed(dataset, how, seed=1),
    "in lanes": lambda dataset, how: mixed(dataset, how, seed=1, lanes=2, window=4),
    "from a store": lambda dataset, how: tfdsname.open_dataset(url(), **how).records("train"),
    "mixed from a store": lambda dataset, how: mixed(dataset, {**how, "dataset": url()}, seed=1),
}


class Disk(LocalFileSystem):
    protocol = "disk"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.replace("disk://", "/"))


fsspec.register_implementation("disk", Disk)


def url():
    """The dataset's directory, through fsspec."""
    return f"disk://{os.getcwd()[1:]}/d"


def backwards(records):
    return (records[i] for i in reversed(range(len(records))))


def mixed(dataset, how, **order):
    mix = tfdsname.Mix([{"dataset": "./d", "split": "train", **how}], **order)
    return mix.records(stop=len(dataset.records("train")))


def write(kind):
    """Gives the options to open it with."""
    if kind in FILES:
        os.mkdir("d")
        for name, data in FILES[kind].items():
            Path("d", name).write_bytes(data)
    elif kind in COPIED:
        shutil.copytree(LAYOUTS / kind, "d")
    elif kind == "npy":
        samples.npy("<u2", (100, 150), TOKENS)
        os.rename("arrays", "d")
    else:
        samples.tar({"__key__": i, "txt": text.encode()} for i, text in enumerate(TEXTS))
        os.rename("tars", "d")
    assert tfdsname.index("d", force=True)
    return {"tokens": 150, "dtype": "uint16"} if kind == "tokens" else {}


def plain(example):
    return example if isinstance(example, bytes | dict | list | str) else bytes(example)


def flip(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)


@pytest.mark.filterwarnings("ignore:.*without lanes is slow")
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", [*FILES, *COPIED, "npy", "tar"])
def test_a_flipped_bit_is_never_delivered(kind, way):
    how = write(kind)
    dataset = tfdsname.open_dataset("./d", **how)
    sound = [plain(one) for one in WAYS[way](dataset, how)]
    refused = 0
    for path in Path("d").rglob("*"):
        if not path.is_file() or path.name in ("index.json", "tfdsname.json"):
            continue
        size = path.stat().st_size
        for place in 0, 3, size // 3, size // 2, size - 1:
            flip(path, place)
            got = []
            try:
                for one in WAYS[way](dataset, how):
                    got.append(plain(one))
                assert len(got) == len(sound)
            except tfdsname.Error:
                refused += path.name != "tfdsname.offsets"
            assert got == sound[: len(got)], (path, place)
            flip(path, place)
    assert refused


def test_a_reader_outlives_an_update_that_moves_its_rows():
    os.mkdir("d")
    Path("d/test-0.jsonl").write_text("1\n")
    Path("d/train-0.jsonl.gz").write_bytes(gzip.compress(LINES))
    assert tfdsname.index("d")
    running = tfdsname.open_dataset("./d").records("train")
    Path("d/test-1.jsonl").write_text("2\n")
    assert tfdsname.index("d", update=True)
    assert list(running) == LINES.split()


def test_a_large_file_that_threads_index_in_pieces():
    os.mkdir("d")
    Path("d/train-0.jsonl.gz").write_bytes(gzip.compress(LINES))
    Path("d/train-1.jsonl").write_bytes(LINES * 700)
    assert tfdsname.index("d", jobs=1)
    alone = Path("d/tfdsname.offsets").read_bytes()
    assert tfdsname.index("d", jobs=4, force=True)
    assert Path("d/tfdsname.offsets").read_bytes() == alone


def test_ranges_of_a_table_are_verified():
    shutil.copytree(LAYOUTS / "hf-parquet", "d")
    assert tfdsname.index("d")
    dataset, options = tfdsname.open_dataset("./d"), _core.options_new(None, False, 0, False)
    path = Path(next(iter(dataset.paths(next(iter(dataset.splits))))))
    file = _core.file_open(dataset._opened.handle, 0, 0, options)
    assert _core.file_read(file, 5, 1 << 20) == path.read_bytes()[5:]
    flip(path, 7)
    with pytest.raises(tfdsname.Error, match="has changed since it was indexed"):
        _core.file_read(file, 5, 10)
