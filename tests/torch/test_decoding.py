"""decode=True. The values are packed here by the rules of Streaming's and LitData's writers."""

import io
import json
import pickle
import random
import struct
import sys
from decimal import Decimal
from pathlib import Path

import numpy
import pytest
import tfdsname
import torch
from PIL import Image
from tfdsname import Code, InputError, Mix, _litdata, _mds
from tfdsname.torch import Loader

sys.path.append(str(Path(__file__).parent.parent / "python"))
import samples

LAYOUTS = Path(__file__).parent.parent / "data/layouts"
GRID = numpy.arange(6, dtype="int16").reshape(2, 3)
RAW, PICKLE = GRID.tobytes(), pickle.dumps(print)
PIXELS = struct.pack("<III", 2, 2, 3) + b"RGB" + RAW
FILES = struct.pack("<III", 2, 1, 2) + b"abc"
NUMBERS = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
NUMBERS += ["float16", "float32", "float64"]
LEAF = {"type": None, "context": None, "children_spec": []}

MDS = [
    *((name, numpy.array(7, name).tobytes(), numpy.array(7, name)[()]) for name in NUMBERS),
    *((name, b"file", b"file") for name in ("bytes", "jpeg", "jpeg:90", "png")),
    ("pkl", PICKLE, PICKLE),
    ("str", "é".encode(), "é"),
    ("int", struct.pack("<q", -2), -2),
    ("json", b'{"a": [1]}', {"a": [1]}),
    ("str_int", b"12", 12),
    ("str_float", b"1.5", 1.5),
    ("str_decimal", b"0.1", Decimal("0.1")),
    ("ndarray", bytes([17, 8, 2, 3]) + RAW, GRID),
    ("ndarray:int16", struct.pack("<BHH", 9, 2, 3) + RAW, GRID),
    ("ndarray:int16:2,3", RAW, GRID),
    ("jpeg_array", FILES, [b"a", b"bc"]),
    ("list[png]", bytes(4) + FILES, [b"a", b"bc"]),
]
LITDATA = [
    *((name, b"file", b"file") for name in ("bytes", "jpeg", "image:png", "video:mp4")),
    ("pickle", PICKLE, PICKLE),
    ("str", "é".encode(), "é"),
    ("int", struct.pack("<q", -2), -2),
    ("float", struct.pack("<d", 1.5), 1.5),
    ("bool", b"\1", True),
    ("numpy", struct.pack("<4I", 1, 2, 2, 3) + RAW, GRID),
    ("no_header_numpy:1", RAW, GRID.ravel()),
    ("tensor", struct.pack("<4I", 14, 2, 2, 3) + RAW, torch.tensor(GRID)),
    ("tensor", struct.pack(">4I", 14, 2, 2, 3) + RAW, torch.tensor(GRID)),
    ("tensor", struct.pack(">II", 14, 0) + b"\5\0", torch.tensor(5, dtype=torch.int16)),
    ("no_header_tensor:14", RAW, torch.tensor(GRID.ravel())),
    ("no_header_tensor:0", b"", torch.empty(0)),
    ("jpeg_array", FILES, [b"a", b"bc"]),
]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def node(kind, children, keys=None):
    return {"type": f"builtins.{kind}", "context": json.dumps(keys), "children_spec": children}


def item(*values):
    return struct.pack(f"<{len(values)}I", *map(len, values)) + b"".join(values)


def litdata(encodings, stored, spec=LEAF, dim=None, **config):
    chunk = struct.pack("<III", 1, 12, 12 + len(stored)) + stored
    entry = {"chunk_bytes": len(chunk), "chunk_size": 1, "dim": dim, "filename": "chunk-0-0.bin"}
    config = {"data_format": encodings, "data_spec": json.dumps([1, spec]), **config}
    Path("lit").mkdir()
    Path("lit/chunk-0-0.bin").write_bytes(chunk)
    Path("lit/index.json").write_text(json.dumps({"chunks": [entry], "config": config}))
    return tfdsname.open_dataset("./lit")


def described(value):
    if hasattr(value, "dtype"):
        return type(value), value.dtype, value.shape, value.tolist()
    return type(value), value


@pytest.mark.parametrize(("encoding", "stored", "value"), MDS)
def test_an_mds_encoding(encoding, stored, value):
    records = samples.mds([encoding], [[stored]]).records(decode=True)
    assert described(records[0]["c00"]) == described(value)


@pytest.mark.parametrize(("encoding", "stored", "value"), LITDATA)
def test_a_litdata_encoding(encoding, stored, value):
    records = litdata([encoding], item(stored)).records(decode=True)
    assert described(records[0]) == described(value)


def test_raw_pixels_become_a_file():
    of_mds = samples.mds(["pil"], [[PIXELS]]).records(decode=True)[0]["c00"]
    assert litdata(["pil"], item(PIXELS)).records(decode=True)[0] == of_mds
    image = Image.open(io.BytesIO(of_mds))
    assert (image.format, image.mode, image.size, image.tobytes()) == ("PNG", "RGB", (2, 2), RAW)


def test_nested_containers():
    spec = node("dict", [node("tuple", [LEAF, node("list", [LEAF])]), LEAF], ["z", 1])
    dataset = litdata(["str"] * 3, item(b"a", b"b", b"c"), spec)
    assert list(dataset.records(decode=True)) == [{"z": ("a", ["b"]), 1: "c"}]


def test_items_for_a_tokens_loader_have_no_sizes():
    dataset = litdata(["no_header_tensor:14"], RAW, dim=6)
    assert dataset.records(decode=True)[0].tolist() == list(range(6))


@pytest.mark.parametrize("name", ["litdata", "litdata-zstd"])
def test_every_reader_decodes_what_litdata_wrote(name):
    dataset, mix = tfdsname.open_dataset(LAYOUTS / name), Mix(str(LAYOUTS / name))
    wanted = [
        {"id": int.from_bytes(raw[8:16], "little"), "text": raw[16:].decode()}
        for raw in dataset.records()
    ]
    records = pickle.loads(pickle.dumps(dataset.records(decode=True)))
    assert wanted == records[:] == list(records) == list(dataset.plan().records(decode=True))
    assert wanted == list(mix.records(decode=True))
    (batch,) = Loader(mix, 50, steps=1, decode=True, num_workers=1)
    assert batch["id"].tolist() == [one["id"] for one in wanted[:50]]


def test_mds_arrays_and_numbers_reach_a_batch():
    dataset = samples.mds(["ndarray:int16:2,3", "uint16"], [[RAW, b"\7\0"]] * 2)
    assert dataset.records()[0] == {"c00": RAW, "c01": 7}
    assert described(next(dataset.plan().records(decode=True))["c00"]) == described(GRID)
    (batch,) = Loader(Mix("./mds"), 2, steps=1, decode=True)
    assert (batch["c00"].tolist(), batch["c01"].tolist()) == ([GRID.tolist()] * 2, [7, 7])


@pytest.mark.parametrize(
    ("encoding", "stored", "config", "code", "words"),
    [
        ("int", item(b"123"), {}, Code.DAMAGED, "0.bin: value 0 of an example is no valid int"),
        ("str", item(b"a") + b"b", {}, Code.DAMAGED, "take 5 bytes, but it has 6"),
        ("numpy", item(struct.pack("<3I", 14, 1, 1) + bytes(8)), {}, Code.DAMAGED, "type 14"),
        ("str", item(b"a"), {"encryption": {"level": "sample"}}, Code.ARGUMENT, "encrypted"),
        ("str", item(b"a"), {"data_spec": "[1, {}]"}, Code.METADATA, "index.json: .*lacks 'type'"),
        ("str", item(b"a"), {"data_format": []}, Code.METADATA, "data_spec has 1 values"),
    ],
)
def test_a_malformed_item_raises_each_time(encoding, stored, config, code, words):
    dataset = litdata([encoding], stored, **config)
    for reader in [iter(dataset.records(decode=True)), Mix("./lit").records(decode=True)] * 2:
        with pytest.raises(InputError, match=words) as raised:
            next(reader)
        assert raised.value.code == code


def test_other_formats_are_refused(data):
    for source in tfdsname.open_dataset(data / "parquet"), Mix(str(data / "lines")):
        with pytest.raises(InputError, match="decode is for mds and litdata, not"):
            source.records(decode=True)


def changed(data, rng):
    at = rng.randrange(len(data) + 1)
    return data[:at] + rng.randbytes(rng.randrange(3)) + data[at + rng.choice([0, 1, 1, 2, 999]) :]


def test_changed_bytes_give_a_value_or_our_error():
    rng, outcomes = random.Random(1), set()
    spec = json.dumps([1, node("dict", [LEAF], ["a"])])
    for _ in range(20_000):
        is_mds = rng.random() < 0.5
        encoding, stored, _ = rng.choice([*(MDS if is_mds else LITDATA), ("pil", PIXELS, None)])
        config = {"data_format": [encoding], "data_spec": spec}
        index = json.dumps({"chunks": [], "config": config}).encode()
        try:
            if is_mds:
                name = rng.choice([encoding.encode(), changed(encoding.encode(), rng)])
                _mds.decode(changed(stored, rng), name, "c", 0, is_full=True)
            else:
                items = _litdata.Items(rng.choice([index, index, changed(index, rng)]))
                items.decode(rng.choice([item(changed(stored, rng)), changed(item(stored), rng)]))
            outcomes.add(None)
        except InputError as error:
            outcomes.add(error.code)
    assert outcomes >= {None, Code.DAMAGED, Code.METADATA}
