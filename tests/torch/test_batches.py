"""What a Loader's batches hold, and how its processes recover."""

import multiprocessing.connection
import os
import random
import signal

import numpy
import pyarrow.parquet
import pytest
import torch
from tfdsname import InputError, Mix
from tfdsname.torch import Loader
from transforms import draws, text


def with_process(example):
    return text(example), os.getpid()


def write_arrow(table, path):
    with pyarrow.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table)


def seed_all():
    random.seed(1), numpy.random.seed(1), torch.manual_seed(1)


def test_without_seeding_transforms_draw_from_the_callers_generators(data):
    seed_all()
    wanted = [draws() for _ in range(4)]
    how = {"transform": lambda _: draws(), "collate_fn": lambda batch: [*batch, draws()]}
    loader = Loader(Mix(str(data / "lines")), 2, steps=1, seed_transforms=False, **how)
    seed_all()
    assert [*next(iter(loader)), draws()] == wanted


@pytest.mark.parametrize("normals", [0, 1, 2])
@pytest.mark.parametrize("kind", [numpy.random.MT19937, numpy.random.PCG64])
def test_numpys_generator_is_kept_with_its_spare_normal(data, request, kind, normals):
    request.addfinalizer(lambda: numpy.random.set_bit_generator(numpy.random.MT19937()))
    numpy.random.set_bit_generator(kind(1))
    wanted = numpy.random.randn(normals + 3)[normals:].tolist()
    numpy.random.set_bit_generator(kind(1))
    numpy.random.randn(normals)
    next(iter(Loader(Mix(str(data / "lines")), 1, steps=1, transform=lambda _: draws())))
    assert numpy.random.randn(3).tolist() == wanted


@pytest.mark.parametrize("num_workers", [0, 2])
@pytest.mark.parametrize("kind", ["parquet", "arrow"])
def test_lists_of_numbers_become_tensors(tmp_path, kind, lanes, num_workers):
    ids = pyarrow.array([[n, n + 1, n + 2] for n in range(8)], pyarrow.list_(pyarrow.int32()))
    table = pyarrow.table({"ids": ids, "grid": [[[n / 2], [1.0]] for n in range(8)]})
    write = pyarrow.parquet.write_table if kind == "parquet" else write_arrow
    for i in range(8):
        write(table.slice(i, 1), tmp_path / f"train-{i:05}-of-00008.{kind}")
    mix = Mix(str(tmp_path), seed=1, lanes=lanes)
    (batch,) = Loader(mix, 8, steps=1, num_workers=num_workers)
    assert (batch["ids"].dtype, batch["grid"].dtype) == (torch.int32, torch.float64)
    rows = list(mix.records())
    assert {k: v.tolist() for k, v in batch.items()} == {k: [r[k] for r in rows] for k in batch}


def test_a_damaged_row_fails_its_own_step(tmp_path):
    texts = [f"row {n:02}" for n in range(20)]
    path = tmp_path / "train-00000-of-00001.arrow"
    write_arrow(pyarrow.table({"text": texts}), path)
    mix = Mix(str(tmp_path), seed=1)
    position = [row["text"] for row in mix.records()].index("row 07")
    path.write_bytes(path.read_bytes().replace(b"row 07", b"\xffow 07"))
    loader = Loader(Mix(str(tmp_path), seed=1), 4, epochs=1)
    with pytest.raises(InputError, match=f"position {position}: "):
        list(loader)
    assert loader.position == position // 4 * 4


def test_memoryviews_in_a_dict_become_tensors(data):
    (batch,) = Loader(Mix(str(data / "arrays")), 2, steps=1, transform=lambda one: {"x": one})
    assert batch["x"].tolist() == [[[n] * 3] * 2 for n in range(2)]


def test_a_killed_persistent_process_is_replaced(data, lanes):
    mix = Mix(str(data / "lines"), seed=7, lanes=lanes)
    how = {"num_workers": 2, "persistent_workers": True, "transform": with_process}
    loader = Loader(mix, 2, steps=30, **how)
    texts, processes = next(iter(loader))
    (victim,) = (one for one in multiprocessing.active_children() if one.pid == processes[0])
    # PyTorch's handler of SIGCHLD raises wherever the main thread is.
    with pytest.raises(RuntimeError, match="killed"):
        os.kill(victim.pid, signal.SIGKILL)
        multiprocessing.connection.wait([], timeout=30)
    seen = [*texts, *(one for texts, _ in loader for one in texts)]
    assert seen == list(map(text, mix.records(stop=60)))
