"""Dataset.records(), and the examples of each format. tests/oracle has those that take pyarrow."""

import collections
import itertools
import multiprocessing
import os
import pickle
import random
import resource
import signal
import struct
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import fsspec
import pytest
import samples
import tfdsname
from tfdsname import Code

LAYOUTS = Path(__file__).parent.parent / "data/layouts"
NUMBERS = [b"%d" % n for n in range(5000)]
SAMPLES = [{"__key__": f"d/é{i}", "cls": b"%d" % i, "a.txt": b"x" * i} for i in range(600)]


def in_child(action):
    child = multiprocessing.get_context("fork").Process(target=action)
    child.start()
    child.join()
    assert child.exitcode == 0


def shuffled(count):
    return random.Random(1).sample(range(count), count)


@pytest.mark.parametrize(
    "layout",
    [
        "tfrecord",
        "tfrecord-gz",
        "jsonl",
        "jsonl-zst",
        "webdataset",
        "webdataset-gz",
        "mds",
        "mds-zstd",
        "litdata",
        "litdata-zstd",
    ],
)
def test_by_number_is_in_order(layout, tmp_path):
    manifest = None if layout.startswith(("mds", "litdata")) else tmp_path / "index.json"
    assert not manifest or tfdsname.index(LAYOUTS / layout, manifest=manifest)
    dataset = tfdsname.open_dataset(LAYOUTS / layout, manifest=manifest)
    split = "{0}[70%:]+{0}[3:21]".format(*dataset.splits)
    records, wanted = dataset.records(split), list(dataset.plan(split).records())
    assert len(records) == len(wanted) > 18
    assert all(records[i] == wanted[i] for i in shuffled(len(wanted)))
    assert list(records) == wanted


def test_it_is_a_sequence():
    class Three:
        def __index__(self):
            return 3

    records = samples.lines(NUMBERS).records("train")
    assert isinstance(records, Sequence) and isinstance(records, tfdsname.Records)
    assert (records[-1], records[-5000], records[Three()]) == (b"4999", b"0", b"3")
    assert records[10:2:-3] == NUMBERS[10:2:-3]
    assert list(reversed(records)) == NUMBERS[::-1]
    assert random.Random(2).sample(records, 3) == random.Random(2).sample(NUMBERS, 3)
    for index in (5000, -5001, 2**70, -(2**70)):
        with pytest.raises(IndexError):
            records[index]
    with pytest.raises(TypeError):
        records[1.0]


def test_indexing_runs_no_python():
    records, events = samples.lines(NUMBERS).records("train"), []
    sys.setprofile(lambda frame, event, _: events.append(event))
    example = records[7]
    sys.setprofile(None)
    assert example == b"7" and "call" not in events


def test_the_pickle_is_small_and_refuses_a_change():
    records = samples.lines(NUMBERS).records("train[10:]")
    pickled = pickle.dumps(records)
    assert len(pickled) < 600 and repr(pickle.loads(pickled)) == repr(records)
    os.chdir("written")
    assert pickle.loads(pickled)[0] == records[0] == b"10"
    Path("../lines/train-0.jsonl").write_text("1\n" * 11)
    os.remove("../lines/tfdsname.json")
    assert tfdsname.index("../lines")
    with pytest.raises(pickle.UnpicklingError, match="changed"):
        pickle.loads(pickled)


@pytest.mark.parametrize("offsets", [False, True])
def test_threads_and_forks_read_at_once(offsets):
    records = samples.tar(SAMPLES, offsets=offsets).records("train")
    is_over = threading.Event()

    def read():
        assert all(records[i] == SAMPLES[i] for i in shuffled(len(SAMPLES)))

    def read_on():
        while not is_over.is_set():
            read()

    with ThreadPoolExecutor(3) as pool:
        threads = [pool.submit(read_on) for _ in range(3)]
        try:
            for _ in range(3):
                in_child(read)
        finally:
            is_over.set()
        for thread in threads:
            thread.result()


def test_threads_share_samples_in_order():
    records = samples.tar(SAMPLES).plan("+".join(["train"] * 20)).records()
    with ThreadPoolExecutor(4) as pool:
        read = list(itertools.chain(*pool.map(list, [records] * 4)))
    assert sorted(read, key=lambda one: int(one["cls"])) == [s for s in SAMPLES for _ in range(20)]


def test_a_signal_interrupts_a_loop_in_c():
    records = samples.lines(NUMBERS).records("train")
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        collections.deque(map(records.__getitem__, itertools.repeat(9)), 0)
    signal.signal(signal.SIGVTALRM, previous)
    assert records[4000] == b"4000"


def test_with_offsets_damage_fails_only_its_example():
    records = samples.lines(NUMBERS, offsets=True).records("train")
    path = Path("lines/train-0.jsonl")
    path.write_bytes(path.read_bytes().replace(b"\n1234\n", b"\n1235\n"))
    with pytest.raises(tfdsname.InputError, match=r"train-0\.jsonl"):
        records[1234]
    assert (records[1233], records[1235]) == (b"1233", b"1235")


def test_many_shards_take_few_descriptors():
    count, kinds = 100_000, 7
    os.mkdir("many")
    names = [f"many/train-{i:06}.jsonl" for i in range(count)]
    for i, name in enumerate(names):
        if i < kinds:
            Path(name).write_text(f"{i}\n")
        else:
            os.link(names[i % kinds], name)
    assert tfdsname.index("many")

    def read():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        records = tfdsname.open_dataset("./many").records("train")
        assert all(int(records[i]) == i % kinds for i in shuffled(count))

    in_child(read)


def test_a_store_is_read_by_number():
    samples.tar(SAMPLES, offsets=True)
    fsspec.filesystem("memory").put("tars", "/numbered", recursive=True)
    records = tfdsname.open_dataset("memory:///numbered").records("train")
    assert [records[i] for i in (500, 2, 599)] == [SAMPLES[i] for i in (500, 2, 599)]


def test_mds_decodes_text_json_and_numbers_only():
    pickled = pickle.dumps(range(3))
    columns = [
        ("str", "é".encode(), "é"),
        ("str", b"", ""),
        ("json", b'{"a": [1, null]}', {"a": [1, None]}),
        ("int", struct.pack("<q", -(2**40)), -(2**40)),
        ("uint64", b"\xff" * 8, 2**64 - 1),
        ("int8", b"\xff", -1),
        ("float16", b"\0\x3e", 1.5),
        ("float64", struct.pack("<d", 0.1), 0.1),
        ("str_int", b"-12", -12),
        ("str_float", b"1e-3", 0.001),
        ("str_decimal", b"0.10", Decimal("0.10")),
        ("pkl", pickled, pickled),
        ("jpeg:90", b"\xff\xd8", b"\xff\xd8"),
        ("ndarray:uint8", b"\4\1\7", b"\4\1\7"),
    ]
    encodings, stored, wanted = zip(*columns)
    records = samples.mds(encodings, [stored]).records("train")
    assert list(records) == [records[0]] == [{f"c{i:02}": one for i, one in enumerate(wanted)}]
    assert list(map(type, records[0].values())) == list(map(type, wanted))


@pytest.mark.parametrize("encoding", ["str", "json", "int", "str_int", "str_decimal"])
def test_a_column_that_does_not_decode_is_damage(encoding):
    records = iter(samples.mds([encoding], [[b"12345678"], [b"\xff"]]).records("train"))
    next(records)
    for _ in range(2):
        with pytest.raises(tfdsname.InputError, match="'c00' of example 1") as caught:
            next(records)
        assert caught.value.code == Code.DAMAGED


def test_an_array_outlives_its_reader():
    records = samples.npy("<i2", (3, 2, 2), struct.pack("<12h", *range(-1, 11))).records("train")
    views = [records[0], *records]
    del records
    assert [view.tolist() for view in views[:3]] == [[[-1, 0], [1, 2]]] * 2 + [[[3, 4], [5, 6]]]


@pytest.mark.parametrize(
    ("dtype", "shape", "code"),
    [("<f2", (2, 4), "e"), (">u4", (2, 2), ">I"), ("<c8", (2,), "Zf"), ("<U2", (2, 1), "2w")],
)
def test_an_array_has_its_type_and_shape(dtype, shape, code):
    view = samples.npy(dtype, shape, bytes(range(16))).records("train")[1]
    assert (view.format, view.shape, view.tobytes()) == (code, shape[1:], bytes(range(8, 16)))


def test_tokens():
    dataset = samples.npy("<u2", (9,), struct.pack("<9H", *range(9)), tokens=3)
    records = pickle.loads(pickle.dumps(dataset.records("train")))
    assert records[2].tolist() == [6, 7, 8]


def test_tables_say_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    dataset = tfdsname.open_dataset(LAYOUTS / "hf-parquet")
    for read in (lambda: dataset.records("all"), dataset.plan("all").records):
        with pytest.raises(tfdsname.InputError, match="pip install pyarrow"):
            read()


def test_columns_are_only_for_tables():
    dataset = tfdsname.open_dataset(LAYOUTS / "mds")
    with pytest.raises(tfdsname.InputError, match="columns is for parquet and arrow, not mds"):
        dataset.records("train", columns=["id"])
    with pytest.raises(TypeError, match="list of names"):
        dataset.plan("all").records(columns="id")


def row_of_litdata(item):
    id_size, text_size, number = struct.unpack_from("<IIq", item)
    assert (id_size, text_size) == (8, len(item) - 16)
    return {"id": number, "text": item[16:].decode()}


@pytest.mark.parametrize("layout", ["mds", "mds-zstd", "litdata", "litdata-zstd"])
def test_rows_that_the_libraries_wrote(layout):
    """The samples number their rows, and a text is words of a short list."""
    dataset, words = tfdsname.open_dataset(LAYOUTS / layout), set()
    rows = dataset.records("train")
    rows = list(map(row_of_litdata, rows) if layout.startswith("litdata") else rows)
    assert [row["id"] for row in rows] == list(range(dataset.splits["train"].examples))
    for row in rows:
        words.update(row["text"].split(" "))
    assert words == set(
        [
            "amber",
            "birch",
            "cedar",
            "delta",
            "ember",
            "fjord",
            "grove",
            "heath",
            "inlet",
            "kelp",
            "larch",
            "moss",
        ]
    )
