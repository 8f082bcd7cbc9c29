"""Holds what a mix reads from Parquet and Arrow files to pyarrow's own reading of them."""

import collections
import functools
import gc
import itertools
import json
import multiprocessing
import os
import random
import resource
import signal
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tfdsname
from fsspec.implementations.memory import MemoryFileSystem
from table_types import table_of_all_types
from tfdsname import Code, _core, _table_loader

ARROW = Path(__file__).parent.parent / "data" / "containers" / "arrow"
KINDS = ["parquet", "stream", "file"]
ORDERS = [{}, {"seed": 1}, {"seed": 1, "lanes": 3, "window": 8}]
each_kind = pytest.mark.parametrize("kind", KINDS)
each_order = pytest.mark.parametrize("order", ORDERS, ids=["plain", "shuffled", "lanes"])


@pytest.fixture(autouse=True)
def in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(table, kind, stem, group, compression=None, page=2000):
    path = Path(f"{stem}.{kind if kind in ('parquet', 'jsonl') else 'arrow'}").resolve()
    path.parent.mkdir(exist_ok=True)
    if kind == "jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in table.to_pylist()))
    elif kind == "parquet":
        how = {"write_page_checksum": True, "data_page_size": page, "write_batch_size": 8}
        pq.write_table(table, path, group, compression=compression, use_dictionary=["tags"], **how)
    else:
        new = pa.ipc.new_file if kind == "file" else pa.ipc.new_stream
        options = pa.ipc.IpcWriteOptions(compression=compression)
        with new(path, table.schema, options=options) as writer:
            writer.write_batch(table.to_batches()[0].slice(0, 0))
            writer.write_table(table, group)
    return path


def write(kind, counts=(100,), group=10, width=8, name="d", compression=None, page=2000):
    """Gives the paths."""
    paths = []
    for shard, count in enumerate(counts):
        rng = random.Random(f"{name}{shard}")
        columns = {
            "id": range(sum(counts[:shard]), sum(counts[: shard + 1])),
            "text": [rng.randbytes(width // 2).hex() for _ in range(count)],
            "tags": [[{"n": i}] * (i % 3) if i % 5 else None for i in range(1, count + 1)],
        }
        paths.append(
            save(pa.table(columns), kind, f"{name}/train-{shard}", group, compression, page)
        )
    return paths


def rows_of(path):
    with fsspec.open(path) as file:
        data = file.read()
    if path.endswith(".jsonl"):
        return [json.loads(line) for line in data.splitlines()]
    if path.endswith(".parquet"):
        return pq.ParquetFile(pa.py_buffer(data)).read().to_pylist()
    opened = pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream
    return opened(data).read_all().to_pylist()


def wanted(mix, positions, columns=None):
    rows, items = functools.cache(rows_of), []
    for position in positions:
        draw = mix[position]
        row = rows(draw.path)[draw.example]
        names = (columns or {}).get(draw.source, row)
        items.append((position, draw.source, {name: row[name] for name in names}))
    return items


def agree(mix, start=0, stop=None, worker=(0, 1), **how):
    stop = stop or 2 * mix.examples
    items = [
        (position, source, example if isinstance(example, dict) else json.loads(example))
        for position, source, example in mix.records_with_positions(
            start=start, stop=stop, worker=worker, **how
        )
    ]
    positions = [p for p in range(start, stop) if p % worker[1] == worker[0]]
    # As text, the order of the columns counts too.
    assert list(map(repr, items)) == list(map(repr, wanted(mix, positions, how.get("columns"))))


def in_child(action):
    child = multiprocessing.get_context("fork").Process(target=action)
    child.start()
    child.join()
    assert child.exitcode == 0


def our_threads():
    return set(os.listdir("/proc/self/task"))


@pytest.fixture
def reads(monkeypatch):
    """The name and the size of the result of each call that reads a table."""
    seen = []

    def watch(name, read):
        def watched(*arguments):
            seen.append((name, len(data := read(*arguments))))
            return data

        monkeypatch.setattr(_core, name, watched)

    watch("file_read", _core.file_read)
    watch("arrow_cut", _core.arrow_cut)
    return seen


@pytest.mark.parametrize("seed", range(150))
def test_any_shape(seed, monkeypatch):
    rng, sources, columns = random.Random(seed), [], {}
    monkeypatch.setattr(_table_loader, "_LOCAL_STEP_BYTES", rng.choice([64, 500, 1 << 17]))
    for name in "abc"[: rng.randint(1, 3)]:
        kind = rng.choice(KINDS if name == "a" else [*KINDS, "jsonl"])
        counts = [rng.choice([1, 2, 9, 40, 300]) for _ in range(rng.randint(1, 4))]
        write(kind, counts, rng.choice([1, 7, 64, 1000]), 8, name, rng.choice([None, None, "zstd"]))
        if kind == "jsonl":
            assert tfdsname.index(name)
        elif rng.random() < 0.5:
            columns[name] = rng.sample(["id", "text", "tags"], rng.randint(1, 3))
        splits = ["train", "train[3:-2]", "train[50%:]+train[:7]"] if sum(counts) > 9 else ["train"]
        source = {"name": name, "dataset": f"./{name}", "split": rng.choice(splits)}
        sources.append({**source, "weight": rng.choice([1, 2, 30])})
    order = {"seed": rng.choice([None, seed, seed])}
    if rng.random() < 0.7:
        lanes, window = rng.choice([1, 2, 6, 16]), rng.choice([1, 5, 32, None])
        order |= {"lanes": lanes, "window": None if order["seed"] is None else window}
    start, workers = rng.choice([0, 0, 77, 10**12]), rng.choice([1, 1, 2, 3, 5])
    how = {"worker": (rng.randrange(workers), workers), "jobs": rng.choice([0, 1, 5])}
    agree(tfdsname.Mix(sources, **order), start, start + 1200, columns=columns or None, **how)


@each_order
@pytest.mark.parametrize("kind", ["stream", "file"])
def test_rows_cut_out_of_arrow_batches_of_each_type(kind, order, monkeypatch):
    monkeypatch.setattr(_table_loader, "_LOCAL_STEP_BYTES", 2000)
    table = table_of_all_types(150)
    save(table, kind, "d/train-0", 67)
    mix = tfdsname.Mix([{"name": "d", "dataset": "./d"}], **order)
    agree(mix)
    for name in table.column_names:
        agree(mix, stop=20, columns={"d": [name]})


@each_order
@pytest.mark.parametrize(
    "name",
    ["deltas", "dictionaries", "legacy", "nested-zstd", "stream", "file-deltas", "file-legacy"],
)
def test_kinds_of_arrow(name, order):
    os.mkdir("d")
    Path("d/train-0.arrow").write_bytes((ARROW / f"{name}.arrow").read_bytes())
    mix = tfdsname.Mix([{"name": "d", "dataset": "./d"}], **order)
    agree(mix, stop=300)
    for column in rows_of("d/train-0.arrow")[0]:
        agree(mix, stop=30, columns={"d": [column]})


@each_order
def test_later_arrow_files_that_cannot_seek(order):
    table = pa.table({"id": range(50), "text": ["a", "b"] * 25})
    save(table, "stream", "d/train-0", 20)
    save(table, "stream", "d/train-1", 20, "lz4")
    save(table.set_column(1, "text", table["text"].dictionary_encode()), "file", "d/train-2", 20)
    agree(tfdsname.Mix("./d", **order))


@each_kind
@each_order
def test_a_table_that_is_compressed_as_a_whole(kind, order):
    (path,) = write(kind)
    rows = rows_of(str(path))
    with pa.output_stream(f"{path}.gz") as out:
        out.write(path.read_bytes())
    path.unlink()
    assert tfdsname.index("d")
    mix = tfdsname.Mix("./d", **order)
    assert list(mix.records(stop=200)) == [rows[draw.example] for draw in mix[0:200]]


@each_order
def test_each_example_is_a_fresh_dict(order):
    write("parquet", [1])
    first, second = tfdsname.Mix("./d", **order).records(stop=2)
    first["tags"].clear()
    assert second["tags"] == [{"n": 1}]


@each_kind
@each_order
@pytest.mark.filterwarnings("ignore::tfdsname.DatasetWarning")
def test_a_store(kind, order, tmp_path, monkeypatch):
    write(kind, [60, 70, 5])
    fsspec.filesystem("memory").put("d", f"/{tmp_path.name}/d", recursive=True)
    mix = tfdsname.Mix(f"memory:///{tmp_path.name}/d", **order)
    agree(mix)
    examples = mix.records(stop=10)
    monkeypatch.setattr(MemoryFileSystem, "cat_file", lambda *_, **__: 1 / 0)
    with pytest.raises(tfdsname.StorageError, match=r"^position 0, .*train-.*ZeroDivisionError"):
        next(examples)


def test_the_lanes_of_a_store_are_read_at_once(tmp_path, monkeypatch):
    write("parquet", [50] * 4)
    fsspec.filesystem("memory").put("d", f"/{tmp_path.name}/d", recursive=True)
    mix = tfdsname.Mix(f"memory:///{tmp_path.name}/d", lanes=4)
    expected, items = wanted(mix, range(200)), mix.records_with_positions(stop=200)
    meeting, arrived, cat_file = threading.Barrier(4), set(), MemoryFileSystem.cat_file

    def gathered(fs, path, *args, **how):
        if path not in arrived:
            arrived.add(path)
            meeting.wait(60)
        return cat_file(fs, path, *args, **how)

    monkeypatch.setattr(MemoryFileSystem, "cat_file", gathered)
    assert list(items) == expected
    assert len(arrived) == 4


@each_kind
@pytest.mark.parametrize("group", [250, 10_000])
def test_lanes_read_little_more_than_the_data(kind, group, reads):
    """A lane that starts in mid-group decodes up to there, which costs at most one more pass."""
    size = sum(path.stat().st_size for path in write(kind, [2000] * 8, group, width=1000))
    mix = tfdsname.Mix("./d", seed=5, lanes=8, window=50)
    shares = [mix.records(worker=(i, 2), stop=mix.examples) for i in range(2)]
    reads.clear()
    assert sorted(row["id"] for row in itertools.chain(*shares)) == list(range(16_000))
    is_decoded_from_afar = (kind, group) == ("parquet", 10_000)
    assert (
        size * 0.95
        < sum(count for _, count in reads)
        < size * (2.2 if is_decoded_from_afar else 1.3)
    )


@each_kind
def test_a_large_group_is_not_held_for_each_lane(kind):
    # pyarrow keeps a column's stored pages for as long as they are under 16 KiB each.
    write(kind, [20_000], 20_000, width=1000, page=50_000)
    examples, before = (
        tfdsname.Mix("./d", seed=1, lanes=4, window=50).records(memory=24 << 20),
        pa.total_allocated_bytes(),
    )
    tracemalloc.start()
    try:
        for _ in range(20):
            assert len(list(itertools.islice(examples, 200))) == 200
            assert (
                pa.total_allocated_bytes() - before + tracemalloc.get_traced_memory()[0] < 10 << 20
            )
    finally:
        tracemalloc.stop()


@each_kind
def test_only_the_files_of_a_share_are_needed(kind):
    paths = write(kind, [40] * 8)
    mix = tfdsname.Mix("./d", lanes=4)
    share = {"worker": (3, 4), "stop": 4 * 40}
    expected, staged = wanted(mix, range(3, 4 * 40, 4)), list(mix.paths(**share))
    assert len(staged) == 1
    for path in paths:
        if str(path) not in staged:
            path.unlink()
    assert list(mix.records_with_positions(**share)) == expected


def test_memory_is_refused_at_the_start():
    write("parquet", [4000], 4000, width=2000)
    with pytest.raises(tfdsname.InputError) as held:
        tfdsname.Mix("./d", seed=1).records(memory=6 << 20)
    with pytest.raises(tfdsname.InputError) as windows:
        tfdsname.Mix("./d", seed=1, lanes=64).records(memory=64 << 20)
    assert held.value.code == windows.value.code == Code.LIMIT
    assert next(tfdsname.Mix("./d", seed=1).records(memory=12 << 20))
    assert next(tfdsname.Mix("./d", seed=1).records(memory=6 << 20, columns=["id"]))


@pytest.mark.parametrize("kind", ["stream", "file"])
def test_plain_arrow_is_shuffled_without_being_held(kind, reads):
    write(kind, [4000], 4000, width=2000)
    mix = tfdsname.Mix("./d", seed=1)
    agree(mix, stop=20, memory=4 << 20)
    assert sum(count for _, count in reads) < 200_000
    write(kind, [4000], 4000, width=2000, compression="zstd")
    with pytest.raises(tfdsname.InputError) as refusal:
        tfdsname.Mix("./d", seed=1).records(memory=4 << 20)
    assert refusal.value.code == Code.LIMIT


@each_kind
def test_a_missing_column_is_refused_at_the_start(kind):
    write(kind)
    with pytest.raises(tfdsname.NotFoundError, match="no column 'txt'; it has id, text, tags"):
        tfdsname.Mix("./d").records(columns=["txt"])


def fails_at(mix, is_spoiled, error, words):
    """The first position that draws a spoiled example fails, and goes on failing."""
    position = next(p for p in range(10_000) if is_spoiled(mix[p]))
    items, draw = mix.records_with_positions(stop=position + 100), mix[position]
    assert [next(items)[0] for _ in range(position)] == list(range(position))
    for _ in range(2):
        with pytest.raises(error, match=words) as caught:
            next(items)
        assert str(caught.value).startswith((f"position {position}, ", f"position {position}: "))
        assert draw.path in str(caught.value)


@each_order
def test_a_page_is_held_to_its_checksum(order):
    (path,) = write("parquet", width=40)
    text = rows_of(str(path))[55]["text"].encode()
    path.write_bytes(path.read_bytes().replace(text, text[::-1]))
    mix = tfdsname.Mix("./d", **order)
    fails_at(mix, lambda draw: 50 <= draw.example < 60, tfdsname.InputError, "CRC")


@each_order
def test_a_row_that_cannot_be_converted(order):
    save(
        pa.table({"day": pa.array([0] * 20 + [2**30] + [0] * 9, pa.date32())}),
        "parquet",
        "d/train-0",
        30,
    )
    mix = tfdsname.Mix("./d", **order)
    fails_at(mix, lambda draw: draw.example == 20, tfdsname.InputError, "can't convert")


@each_kind
@each_order
def test_a_file_that_is_not_as_planned(kind, order):
    paths = write(kind, [50, 50, 3])
    mix = tfdsname.Mix("./d", **order)

    def is_last(draw):
        return Path(draw.path).name == paths[2].name

    write(kind, [50, 50, 4])
    fails_at(mix, is_last, tfdsname.InputError, "4 examples, but the plan counts on 3")
    paths[2].unlink()
    fails_at(mix, is_last, tfdsname.NotFoundError, "the file is missing")


@each_kind
def test_a_file_that_changes_while_it_is_read(kind, monkeypatch):
    monkeypatch.setattr(_table_loader, "_LOCAL_STEP_BYTES", 200)
    (path,) = write(kind, group=100)
    mix = tfdsname.Mix("./d", seed=1, lanes=1, window=10)
    examples, ids = mix.records(stop=100), [draw.example for draw in mix[:20]]
    assert [next(examples)["id"] for _ in range(10)] == ids[:10]
    Path("copy").write_bytes(path.read_bytes())
    os.replace("copy", path)
    assert [next(examples)["id"] for _ in range(10)] == ids[10:]
    save(pa.Table.from_pylist(rows_of(str(path))), kind, "d/other", 30).replace(path)
    with pytest.raises(tfdsname.InputError, match=r"^position \d+, .* changed while it was read"):
        list(examples)


@each_kind
@each_order
def test_any_damage_is_examples_or_our_error(kind, order):
    table = table_of_all_types(6).drop_columns(["c15", "c16", "c17"] if kind == "parquet" else [])
    path = save(table, kind, "d/train-0", 3)
    sound, mix = path.read_bytes(), tfdsname.Mix("./d", **order)
    rng, codes = random.Random(7), set()
    for _ in range(300):
        at = rng.randrange(len(sound))
        rest = sound[at + 1 :] if rng.random() < 0.9 else b""
        path.write_bytes(sound[:at] + rng.choice([b"\0", b"\xff", rng.randbytes(1)]) + rest)
        try:
            assert len(list(mix.records(stop=6))) == 6
        except tfdsname.Error as error:
            codes.add(error.code)
    assert codes == {Code.DAMAGED}


def test_lanes_need_no_descriptors():
    write("parquet", [2000])
    mix = tfdsname.Mix("./d", seed=1, lanes=200, window=4)

    def read():
        resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/proc/self/fd")) + 100,) * 2)
        agree(mix, stop=2000)

    in_child(read)


@each_kind
@each_order
def test_both_sides_of_a_fork_go_on(kind, order):
    write(kind, [400] * 3, 50)
    mix = tfdsname.Mix("./d", **order)
    expected, items = wanted(mix, range(1500)), mix.records_with_positions(stop=1500)

    def read_on(position):
        assert list(items) == expected[position:]

    for position in range(3):
        in_child(functools.partial(read_on, position))
        assert next(items) == expected[position]
    read_on(3)


@each_kind
@each_order
def test_an_interrupt_loses_nothing(kind, order):
    write(kind, [300] * 3, 50)
    mix = tfdsname.Mix("./d", **order)
    examples, taken = mix.records(stop=10**6), collections.deque()
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for _ in range(30):
            with pytest.raises(KeyboardInterrupt):
                # It repeats, as Python drops what is raised inside a finalizer.
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.004, 0.5)
                taken.extend(examples)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    taken.extend(itertools.islice(examples, 2000))
    assert list(taken) == [example for _, _, example in wanted(mix, range(len(taken)))]


def test_threads_start_late_and_end_with_their_reader():
    write("parquet", [500] * 4)
    mix, others = tfdsname.Mix("./d", seed=1, lanes=4, window=8), our_threads()
    closed, abandoned = mix.records(jobs=3), mix.records(jobs=3)
    assert our_threads() <= others
    next(closed)
    assert len(our_threads() - others) == 3
    closed.close()
    assert our_threads() <= others
    next(abandoned)
    del abandoned
    gc.collect()
    assert our_threads() <= others


def test_the_interpreter_exits_while_a_reader_is_busy():
    write("parquet", [3000] * 8, 5)
    code = "import tfdsname; it = tfdsname.Mix('./d', seed=1).records(); print(len(next(it)))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("3\n", "")


@each_kind
@each_order
def test_the_phase_in_an_error_excludes_a_table(kind, order):
    paths = write(kind, (40, 30, 50))
    assert tfdsname.index("d")
    tables = {path.name: tfdsname.Mix(str(path)) for path in paths}
    rows = {name: list(table.records()) for name, table in tables.items()}
    os.truncate(paths[0], 100)
    read = []
    with pytest.raises(tfdsname.Error) as caught:
        read.extend(tfdsname.Mix("./d", **order).records())
    phase = json.loads(caught.value.hint.partition("add to 'phases': ")[2])
    mix = tfdsname.Mix("./d", phases=[phase], **order)
    read.extend(mix.records(start=len(read), stop=300))
    assert read == [rows[Path(draw.path).name][draw.example] for draw in mix[:300]]
