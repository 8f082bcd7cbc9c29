import collections
import itertools
import multiprocessing
import os
import signal
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import samples
import tfdsname
from tfdsname import Code


def plainly(path):
    with open(path, "rb") as file:
        while header := file.read(12):
            yield file.read(struct.unpack("<QI", header)[0] + 4)[:-4]


def numbers(count):
    return [b"%d" % n for n in range(count)]


def test_records_are_the_rows_even_after_chdir():
    plan = tfdsname.open_dataset("digits").plan("all", shuffle=4, worker=(1, 2))
    wanted = [
        record for row in plan for record in list(plainly(row.path))[row.skip : row.skip + row.take]
    ]
    records = plan.records()
    os.chdir("written")
    assert list(records) == list(plan.records()) == wanted
    assert list(records) == []


def test_examples_around_the_size_of_a_batch():
    sizes = [1, 2**17 - 5, 0, 2**17, 3, 2**22, 2**16, 2**16, 9]
    lines = [b'"%s"' % (b"%d" % i * size) for i, size in enumerate(sizes)]
    assert list(samples.lines(lines).plan().records()) == lines


def test_every_sound_example_comes_before_the_error():
    plan = tfdsname.open_dataset("digits").plan("train")
    wanted = [*plainly(plan[0].path), *plainly(plan[1].path)][:-1]
    os.truncate(plan[1].path, os.path.getsize(plan[1].path) - 1)
    records = plan.records()
    assert list(itertools.islice(records, len(wanted))) == wanted
    for _ in range(2):
        with pytest.raises(tfdsname.InputError, match=f"record {plan[1].take - 1} of") as caught:
            next(records)
        assert caught.value.code == Code.DAMAGED
        assert plan[1].path in caught.value.message


def test_array_record_is_left_to_its_own_library():
    dataset = tfdsname.open_dataset(Path(__file__).parent.parent / "data/layouts/array_record")
    for read in (dataset.records, dataset.plan().records):
        with pytest.raises(tfdsname.InputError, match=r"array_record.*own library"):
            read()


def test_threads_share_the_examples():
    lines = numbers(300_000)
    records = samples.lines(lines).plan().records()
    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(list, [records] * 4))
    assert sorted(itertools.chain(*shares), key=int) == lines


def test_both_sides_of_a_fork_read_on():
    lines = numbers(300_000)
    records = samples.lines(lines).plan().records()
    assert next(records) == lines[0]

    def read_on():
        assert list(records) == lines[1:]

    child = multiprocessing.get_context("fork").Process(target=read_on)
    child.start()
    child.join()
    assert child.exitcode == 0
    read_on()


def test_a_signal_interrupts_a_loop_in_c_and_loses_nothing():
    lines = numbers(100_000)
    records = samples.lines(lines).plan("+".join(["train"] * 100)).records()
    counts = collections.Counter()
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        counts.update(records)
    signal.signal(signal.SIGVTALRM, previous)
    assert next(records) == lines[counts.total() % len(lines)]


def test_dropping_it_closes_the_file():
    plan = samples.lines(numbers(10_000)).plan()
    before = len(os.listdir("/proc/self/fd"))
    records = plan.records()
    next(records)
    assert len(os.listdir("/proc/self/fd")) == before + 2  # the shard, and the offsets
    del records
    assert len(os.listdir("/proc/self/fd")) == before
