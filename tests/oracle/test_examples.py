"""Holds the examples of each format, in order and by number, to what its own library reads."""

import collections
import contextlib
import itertools
import lzma
import multiprocessing
import os
import pickle
import random
import resource
import shutil
import signal
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tfdsname
import torch
import webdataset
from fsspec.implementations.memory import MemoryFileSystem
from table_types import table_of_all_types
from tfdsname import Code, _table_records
from tfdsname._storage import Storage

DATA = Path(__file__).parent.parent / "data"
LAYOUTS = DATA / "layouts"
KINDS = ["parquet", "stream", "file"]


@pytest.fixture(autouse=True)
def in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("d")


def agree(dataset, read, same=lambda example: example, **how):
    """`read` gives all the examples of a path."""
    whole = [example for row in dataset.plan("all") for example in read(row.path)]
    records = pickle.loads(pickle.dumps(dataset.records("all", **how)))
    assert list(map(same, records)) == whole != []
    order = np.random.default_rng(1).permutation(len(records))
    assert [same(records[i]) for i in order] == [whole[i] for i in order]
    batch = [*order, order[0], -1]
    assert list(map(same, records.__getitems__(batch))) == [whole[i] for i in batch]
    for part in (slice(None), slice(1, -1), slice(None, None, -2), slice(3, 3)):
        assert list(map(same, records[part])) == whole[part]
    assert same(records[-1]) == whole[-1]
    with pytest.raises(IndexError):
        records[len(whole)]
    share = {"worker": (0, 2), "shuffle": 3, "epoch": 1}
    rows = dataset.plan("all", **share)
    wanted = [one for row in rows for one in read(row.path)[row.skip : row.skip + row.take]]
    assert list(map(same, dataset.plan("all", relative=True, **share).records(**how))) == wanted


def rows_of(path):
    if path.endswith(".parquet"):
        return pq.ParquetFile(path).read().to_pylist()
    is_file = Path(path).read_bytes().startswith(b"ARROW1")
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(path).read_all().to_pylist()


def write(kind, count=100, group=10, width=1, shard=0):
    """Gives the path."""
    rng = random.Random(shard)
    blobs = [rng.randbytes(width) for _ in range(count)]
    table = pa.table({"id": range(count), "blob": blobs, "a.b": [[{"c": 1}]] * count})
    if kind == "parquet":
        path = f"d/train-{shard}.parquet"
        pq.write_table(table, path, row_group_size=group, write_page_checksum=True)
        return path
    path = f"d/train-{shard}.arrow"
    with (pa.ipc.new_file if kind == "file" else pa.ipc.new_stream)(path, table.schema) as writer:
        writer.write_batch(table.to_batches()[0].slice(0, 0))
        writer.write_table(table, group)
    return path


def in_child(action):
    child = multiprocessing.get_context("fork").Process(target=action)
    child.start()
    child.join()
    assert child.exitcode == 0


@pytest.mark.parametrize("layout", ["hf-parquet", "parquet-parts", "hf-saved", "hf-saved-single"])
def test_layouts_of_tables(layout):
    agree(tfdsname.open_dataset(LAYOUTS / layout), rows_of)


@pytest.mark.parametrize(
    "name",
    [f"parquet/{name}.parquet" for name in ("crc-v2", "groups", "indexed", "nested", "wide")]
    + [f"arrow/{name}.arrow" for name in ("deltas", "dictionaries", "legacy", "nested-zstd")]
    + [f"arrow/{name}.arrow" for name in ("stream", "file", "file-deltas", "file-legacy")]
    + ["arrow/lz4.feather"],
)
def test_kinds_of_table(name):
    path = shutil.copy(DATA / "containers" / name, f"d/train-0{Path(name).suffix}")
    dataset = tfdsname.open_dataset("./d")
    agree(dataset, rows_of)
    last = list(rows_of(path)[0])[-1]
    agree(dataset, lambda path: [{last: row[last]} for row in rows_of(path)], columns=[last])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("extension", ["gz", "zst", "bz2", "xz"])
def test_a_table_that_is_compressed_as_a_whole(kind, extension):
    path = write(kind)
    rows, packed = rows_of(path), f"{path}.{extension}"
    with lzma.open(packed, "w") if extension == "xz" else pa.output_stream(packed) as out:
        out.write(Path(path).read_bytes())
    os.remove(path)
    assert tfdsname.index("d")
    agree(tfdsname.open_dataset("./d"), lambda _: rows)


@pytest.mark.parametrize("kind", KINDS)
def test_columns(kind):
    write(kind)
    dataset = tfdsname.open_dataset("./d")
    example = dataset.records("train", columns=["a.b", "id"])[42]
    assert list(example.items()) == [("a.b", [{"c": 1}]), ("id", 42)]
    with pytest.raises(tfdsname.NotFoundError, match=r"no column 'a'; it has id, blob, a\.b"):
        dataset.records("train", columns=["a"])[0]


@pytest.mark.parametrize("kind", KINDS)
def test_a_store_gives_only_what_is_needed(kind, monkeypatch):
    path = write(kind, count=400, group=20, width=20_000)
    fsspec.filesystem("memory").put(path, f"/{kind}/{path}")
    dataset = tfdsname.open_dataset(f"memory:///{kind}/d")
    whole, narrow = dataset.records("train"), dataset.records("train", columns=["id"])
    fetched, cat_file = [], MemoryFileSystem.cat_file

    def watched(*args, **how):
        fetched.append(len(data := cat_file(*args, **how)))
        return data

    monkeypatch.setattr(MemoryFileSystem, "cat_file", watched)
    assert [whole[i] for i in range(300, 320)] == rows_of(path)[300:320]
    assert 400_000 < sum(fetched) < 600_000
    fetched.clear()
    assert narrow[399] == {"id": 399}
    assert sum(fetched) < (600_000 if kind == "stream" else 150_000)

    monkeypatch.setattr(MemoryFileSystem, "cat_file", lambda *_, **__: 1 / 0)
    with pytest.raises(tfdsname.StorageError, match="ZeroDivisionError"):
        whole[0]


@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_table_is_an_error(kind):
    path = write(kind)
    dataset = tfdsname.open_dataset("./d")
    begun, fresh, in_order = dataset.records(), dataset.records(), dataset.plan().records()
    assert begun[0]["id"] == 0
    os.utime(path)
    assert begun[20]["id"] == 20
    write(kind, count=101)
    for read in (lambda: fresh[0], in_order.__next__, in_order.__next__):
        with pytest.raises(tfdsname.InputError, match="101 examples, but the plan counts on 100"):
            read()
    with pytest.raises(tfdsname.InputError, match="changed while"):
        begun[50]
    os.remove(path)
    with pytest.raises(tfdsname.NotFoundError, match="train-0"):
        begun[60]


@pytest.mark.parametrize("kind", KINDS)
def test_any_damage_to_a_table_is_rows_or_our_error(kind):
    path = Path(write(kind, count=6, group=3))
    sound, plan = path.read_bytes(), tfdsname.open_dataset(Path("d").resolve()).plan()
    rng, codes = random.Random(7), set()
    for _ in range(500):
        at = rng.randrange(len(sound))
        rest = sound[at + 1 :] if rng.random() < 0.9 else b""
        path.write_bytes(sound[:at] + rng.choice([b"\0", b"\xff", rng.randbytes(1)]) + rest)
        try:
            assert len(list(plan.records())) == 6
        except tfdsname.Error as error:
            codes.add(error.code)
    assert codes == {Code.DAMAGED}


@pytest.mark.parametrize("kind", ["stream", "file"])
def test_rows_of_a_damaged_batch_are_the_same_singly_as_in_order(kind):
    path = Path(write(kind, count=6, group=3))
    sound, dataset = path.read_bytes(), tfdsname.open_dataset(Path("d").resolve())
    plan, compared = dataset.plan(), 0
    sequences = [dataset.records() for _ in sound]
    for at, records in enumerate(sequences):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 1 << at % 7]) + sound[at + 1 :])
        with contextlib.suppress(tfdsname.InputError):
            assert records.__getitems__(range(6)) == list(plan.records()), at
            compared += 1
    assert 0 < compared < len(sound)


@pytest.mark.parametrize("new", [pa.ipc.new_stream, pa.ipc.new_file])
def test_rows_of_each_type_are_cut_out_of_several_files(new, monkeypatch):
    for shard, present in enumerate([1, 0.8, 1]):
        gaps = pa.array([(1, day, 3) for day in range(50)], pa.month_day_nano_interval())
        table = table_of_all_types(50, shard, present).append_column("gap", gaps)
        with new(f"d/train-{shard}.arrow", table.schema) as writer:
            writer.write_table(table, 19)
    dataset = tfdsname.open_dataset("./d")
    agree(dataset, rows_of)
    whole, order = list(dataset.records()), random.Random(1).choices(range(150), k=300)
    monkeypatch.delattr("tfdsname._table_layouts.Arrow.read")
    assert dataset.records().__getitems__(order) == [whole[i] for i in order]
    for name in table.column_names:
        assert dataset.records(columns=[name])[:] == [{name: row[name]} for row in whole]


def test_files_whose_types_differ_share_a_batch():
    for shard, kind in enumerate([pa.int32(), pa.float32(), pa.string()]):
        table = pa.table({"a": pa.array([1, 2]).cast(kind)})
        with pa.ipc.new_stream(f"d/train-{shard}.arrow", table.schema) as writer:
            writer.write_table(table)
    rows = tfdsname.open_dataset("./d").records().__getitems__([0, 3, 4])
    assert repr([row["a"] for row in rows]) == "[1, 2.0, '1']"


def test_a_store_gives_neighbouring_columns_in_one_request(monkeypatch):
    table = pa.table({f"c{i}": range(i, i + 400) for i in range(50)})
    with fsspec.open("memory:///wide/train-0.parquet", "wb") as file:
        pq.write_table(table, file, row_group_size=100)
    records = tfdsname.open_dataset("memory:///wide").records("train")
    requests, cat_file = [], MemoryFileSystem.cat_file

    def watched(*args, **how):
        requests.append(how)
        return cat_file(*args, **how)

    monkeypatch.setattr(MemoryFileSystem, "cat_file", watched)
    for read in (lambda: records[:], lambda: list(records)):
        requests.clear()
        assert read() == table.to_pylist()
        assert 4 <= len(requests) <= 10


def test_a_store_is_listed_once_for_all_files(monkeypatch):
    for shard in range(20):
        fsspec.filesystem("memory").put(
            write("parquet", shard=shard), f"/many/train-{shard}.parquet"
        )
    records = tfdsname.open_dataset("memory:///many").records("train")
    listings, entries = [], Storage.entries
    monkeypatch.setattr(Storage, "entries", lambda *how: listings.append(how) or entries(*how))
    assert len(records[::100]) == 20
    assert len(listings) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_byte_of_an_indexed_table_is_never_delivered(kind):
    path = Path(write(kind, width=1000))
    blob = rows_of(str(path))[55]["blob"]
    assert tfdsname.index("d")
    path.write_bytes(path.read_bytes().replace(blob, blob[::-1], 1))
    records = tfdsname.open_dataset("./d").records()
    for read in (lambda: records[55], lambda: records[50:60], lambda: list(records)):
        with pytest.raises(tfdsname.InputError, match="train-0") as caught:
            read()
        assert caught.value.code == Code.DAMAGED


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_in_a_store_is_read_on_after_ctrl_c(kind, monkeypatch):
    path = write(kind)
    fsspec.filesystem("memory").put(path, f"/stalled-{kind}/{path}")
    records = tfdsname.open_dataset(f"memory:///stalled-{kind}/d").records("train")
    assert records[0]["id"] == 0
    is_over = threading.Event()

    def stall(*_, **__):
        os.kill(os.getpid(), signal.SIGINT)
        is_over.wait()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(MemoryFileSystem, "cat_file", stall)
        records[50]
    is_over.set()
    signal.signal(signal.SIGINT, previous)
    assert records[50]["id"] == 50


def write_lz4(**columns):
    path, table = Path("d/train-0.arrow"), pa.table(columns)
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_file(path, table.schema, options=options) as writer:
        writer.write_table(table)
    return path


def test_a_length_that_no_memory_holds_names_its_file():
    path, lz4_mark = write_lz4(id=range(1000)), b"\x04\x22\x4d\x18"
    sound, damaged = (struct.pack("<q", length) + lz4_mark for length in (8000, 1 << 55))
    path.write_bytes(path.read_bytes().replace(sound, damaged))
    with pytest.raises(tfdsname.InputError, match=r"0 to 999 of .*train-0.*memory") as caught:
        tfdsname.open_dataset("./d").records()[5]
    assert caught.value.code == Code.LIMIT


def test_a_chosen_column_outside_its_batch_is_damage():
    path = write_lz4(a=range(1000), b=range(1000))
    records = tfdsname.open_dataset("./d").records(columns=["b"])
    # Both columns have the same values, so the second is the last half of the body.
    reader = pa.ipc.MessageReader.open_stream(path.read_bytes()[8:])
    at = list(reader)[1].body.size // 2
    start = path.read_bytes().rindex(struct.pack("<q", at), 0, 1000)
    (size,) = struct.unpack_from("<q", path.read_bytes(), start + 8)
    sound, damaged = (struct.pack("<qq", start, size) for start in (at, at + 64))
    path.write_bytes(path.read_bytes().replace(sound, damaged))
    with pytest.raises(tfdsname.InputError, match="a buffer lies outside its batch"):
        records[5]


def test_a_decimal_that_python_cannot_hold():
    write_lz4(
        price=pa.array([1], pa.int64()).cast(pa.decimal128(38, 0)).view(pa.decimal128(38, 99))
    )
    with pytest.raises(tfdsname.InputError, match="can't convert"):
        tfdsname.open_dataset("./d").records()[0]


def test_a_parquet_page_is_held_to_its_checksum():
    path = Path(write("parquet", width=100))
    records = tfdsname.open_dataset("./d").records()
    blob = rows_of(str(path))[55]["blob"]
    path.write_bytes(path.read_bytes().replace(blob, blob[::-1], 1))
    with pytest.raises(tfdsname.InputError, match=r"examples 50 to 59 of .*CRC"):
        records[55]


@pytest.mark.parametrize("kind", KINDS)
def test_tables_keep_to_their_memory_and_descriptors(kind, monkeypatch):
    monkeypatch.setattr(_table_records, "GROUPS_BUDGET", 5 << 20)
    first = write(kind, width=1000, group=100)
    for shard in range(1, 600):
        os.link(first, first.replace("-0.", f"-{shard}."))

    def read():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        records, before = tfdsname.open_dataset("./d").records(), pa.total_allocated_bytes()
        assert all(records[100 * i + 7]["id"] == 7 for i in range(600))
        assert pa.total_allocated_bytes() - before < 4 << 20

    in_child(read)


@pytest.mark.parametrize("kind", KINDS)
def test_tables_with_threads_forks_and_signals(kind):
    write(kind, count=5000, group=50)
    dataset = tfdsname.open_dataset("./d")
    records = dataset.records()
    in_order = iter(records)
    assert next(in_order)["id"] == 0

    def read_on():
        with ThreadPoolExecutor(4) as pool:
            rest = itertools.chain(*pool.map(list, [in_order] * 4))
            assert sorted(row["id"] for row in rest) == list(range(1, 5000))
            some = range(0, 5000, 13)
            assert [row["id"] for row in pool.map(records.__getitem__, some)] == list(some)

    in_child(read_on)
    read_on()
    long, taken = dataset.plan("+".join(["train"] * 200)).records(), collections.deque()
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    for _ in range(20):
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.005)
            taken.extend(long)
    signal.signal(signal.SIGVTALRM, previous)
    assert all(row["id"] == i % 5000 for i, row in enumerate([*taken, next(long)]))


@pytest.mark.parametrize(
    ("layout", "offsets"), [("webdataset", False), ("webdataset", True), ("webdataset-gz", False)]
)
def test_tar(layout, offsets):
    def read(path):
        samples = webdataset.WebDataset([path], shardshuffle=False)
        added = ("__url__", "__local_path__")
        return [{name: one[name] for name in one if name not in added} for one in samples]

    shutil.copytree(LAYOUTS / layout, "d", dirs_exist_ok=True)
    assert tfdsname.index("d", offsets=offsets)
    agree(tfdsname.open_dataset("./d"), read)


def described(array):
    array = np.asarray(array)
    return array.dtype, array.shape, array.tobytes()


@pytest.mark.parametrize("shape", [(7,), (7, 3), (5, 2, 3), (4, 0)])
@pytest.mark.parametrize(
    "dtype",
    [
        "?",
        "i1",
        "u1",
        "<i2",
        "<u2",
        ">u2",
        "<i4",
        "<u4",
        "<i8",
        ">i8",
        "<u8",
        "<f2",
        "<f4",
        ">f8",
        "g",
        "<c8",
        ">c16",
        "S3",
        "<U2",
        ">U2",
    ],
)
def test_npy(dtype, shape):
    def read(path):
        array = np.load(path)
        return [described(array[i, ...]) for i in range(len(array))]

    for shard in range(2):
        np.save(
            f"d/train-{shard}.npy", (np.arange(np.prod(shape)) + shard).reshape(shape).astype(dtype)
        )
    agree(tfdsname.open_dataset("./d"), read, described)


@pytest.mark.parametrize("dtype", ["<M8[s]", [("a", "<i4"), ("b", "S3")]])
def test_times_and_structures_can_be_viewed_as_they_were(dtype):
    array = np.arange(6).reshape(3, 2).astype(dtype)
    np.save("d/train-0.npy", array)
    view = tfdsname.open_dataset("./d").records("train")[2]
    assert described(np.asarray(view).view(dtype)) == described(array[2])


def test_tokens():
    np.arange(1000, dtype="<u2").tofile("d/train-0.bin")
    dataset = tfdsname.open_dataset("./d", tokens=8, dtype="uint16")
    agree(dataset, lambda path: np.fromfile(path, "<u2").reshape(-1, 8).tolist(), memoryview.tolist)


def test_megatron():
    lengths = np.array([3, 0, 9, 1, 4], "<i4")
    tokens, starts = np.arange(17, dtype="<i4"), np.cumsum(lengths) - lengths
    tokens.tofile("d/train.bin")
    header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 4, len(lengths), 2)
    tables = (lengths, (starts * 4).astype("<i8"), np.array([0, 5], "<i8"))
    Path("d/train.idx").write_bytes(header + b"".join(table.tobytes() for table in tables))
    wanted = list(map(described, np.split(tokens, starts[1:])))
    agree(tfdsname.open_dataset("./d"), lambda _: wanted, described)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loader(start):
    write("parquet")
    records = tfdsname.open_dataset("./d").records("train", columns=["id"])
    loader = torch.utils.data.DataLoader(
        records, 8, shuffle=True, num_workers=1, multiprocessing_context=start
    )
    assert sorted(torch.cat([batch["id"] for batch in loader]).tolist()) == list(range(100))
