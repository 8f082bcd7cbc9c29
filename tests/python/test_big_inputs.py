"""Small files that take much memory or time end in an exception, and Python goes on."""

import gzip
import json
import os
import signal
import struct
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import tfdsname

MIB = 1 << 20


def indexed(name, content, examples=1, file_format="jsonl"):
    os.mkdir("d")
    Path("d", name).write_bytes(content)
    file = {"path": name, "bytes": len(content), "examples": examples, "crc32c": "00000000"}
    splits = [{"name": "a", "files": [file]}]
    index = {"tfdsname_index": 1, "file_format": file_format, "splits": splits}
    Path("d/tfdsname.json").write_text(json.dumps(index))
    return tfdsname.open_dataset("./d")


def filler(mib):
    return gzip.compress(b"1" * MIB) * mib


def failure_with_room(
    mib, statement="next(tfdsname.open_dataset('./d').plan('a').records())", before=""
):
    script = f"""
import resource, tfdsname
{before}
used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + {mib * MIB},) * 2)
try: {statement}
except tfdsname.Error as error: print(error.code.name, error.message)
"""
    return subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.parametrize(
    ("mib", "room", "limit"),
    [(100, 50, "this process's memory"), (600, 400, "this process's memory"), (2049, 400, "2 GiB")],
)
def test_a_long_line_under_a_cap(mib, room, limit):
    indexed("a.jsonl.gz", filler(mib))
    said = failure_with_room(room)
    assert said.startswith("LIMIT")
    assert f"limit of {limit}" in said


def test_a_long_record_under_a_cap():
    header = Path(__file__).parent.parent / "cli/header.py"
    start = subprocess.check_output([sys.executable, header, str(100 * MIB)])
    indexed("a.tfrecord.gz", gzip.compress(start) + filler(101), file_format="tfrecord")
    assert "limit of this process's memory" in failure_with_room(50)


@pytest.mark.parametrize(
    ("start", "item", "end"), [('"', "xxxxxx", '"'), ('"', r"xxxx\n", '"'), ("[", "1,", "1]")]
)
def test_large_metadata_under_a_cap(start, item, end):
    os.mkdir("d")
    value = start + item * 7_000_000 + end
    Path("d/dataset_info.json").write_text(f'{{"name": "d", "splits": [], "x": {value}}}')
    for room in (8, 30, 60):
        said = failure_with_room(room, "tfdsname.open_dataset('./d')")
        assert "limit of this process's memory" in said


def test_a_line_that_is_measured_first_comes_whole():
    os.mkdir("d")
    content = gzip.compress(b"1\n2") + filler(130) + gzip.compress(b"3\r\n4")
    Path("d/train-0.jsonl.gz").write_bytes(content)
    assert tfdsname.index("d")
    first, long, last = tfdsname.open_dataset("./d").plan().records()
    assert (first, long[:1], long[-1:], last) == (b"1", b"2", b"3", b"4")
    assert long.count(b"1") == len(long) - 2 == 130 * MIB


def test_a_list_that_an_old_index_counts_as_one_example_is_refused():
    with pytest.raises(tfdsname.Error, match="JSON list"):
        next(indexed("a.json.gz", gzip.compress(b"[1, 2]")).plan("a").records())


@contextmanager
def interrupted():
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def test_a_signal_stops_a_skip_inside_one_line():
    content = filler(30_000) + gzip.compress(b"\n2\n")
    records = indexed("a.jsonl.gz", content, examples=2).plan("a[1:]").records()
    before = bytes_read()
    with interrupted():
        next(records)
    assert bytes_read() - before < len(content) / 2


def test_signals_in_the_middle_of_a_file_lose_and_repeat_nothing():
    os.mkdir("d")
    blank = gzip.compress(b"\n" * MIB) * 20
    content = blank.join(gzip.compress(b"%d\n" % n) for n in range(3))
    Path("d/train-0.jsonl.gz").write_bytes(content)
    assert tfdsname.index("d")
    records = tfdsname.open_dataset("./d").plan().records()
    got = []
    with interrupted():
        got.extend(records)
    assert [*got, *records] == [b"0", b"1", b"2"]


@pytest.mark.filterwarnings("ignore")
def test_a_signal_stops_counting():
    columns = b"\x19\xfc\x80\x80\x80\x01" + b"\x48\x01a\x00" * 2**21
    footer = b"\x15\x02" + columns + b"\x16\x00\x19\x0c\x00"
    Path("one").write_bytes(b"PAR1" + footer + struct.pack("<I", len(footer)) + b"PAR1")
    os.mkdir("d")
    for i in range(3000):
        os.link("one", f"d/train-{i:05}.parquet")
    dataset = tfdsname.open_dataset("./d")
    before = bytes_read()
    with interrupted():
        dataset.plan("train")
    assert bytes_read() - before < 1500 * len(footer)


@pytest.mark.parametrize("room", [40, 80])
def test_a_plan_of_many_rows_under_a_cap(room):
    """Its rows take 64 MB, and its paths as much again."""
    os.mkdir("d")
    splits = [{"name": "a", "shardLengths": ["1"] * 2_000_000}]
    Path("d/dataset_info.json").write_text(json.dumps({"name": "d", "splits": splits}))
    said = failure_with_room(room, "dataset.plan()", "dataset = tfdsname.open_dataset('./d')")
    assert said.startswith("LIMIT")
    assert "this process's memory" in said
