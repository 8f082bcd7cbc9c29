"""tfdsname.torch.Loader, with the ranks of a job taking turns in one process."""

import itertools
import json
import multiprocessing
import os
import pickle
import random
import resource
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy
import pytest
import tfdsname
import torch
from tfdsname import Code, DatasetWarning, InputError, Mix
from tfdsname.torch import Loader
from transforms import augmented, draws, rows, text

STORED = Path(__file__).parent.parent / "data/stored"


def mixture(data, **how):
    weights = {"lines": 3, "tar": 1}
    sources = [{"name": n, "dataset": str(data / n), "weight": w} for n, w in weights.items()]
    return Mix(sources, **{"seed": 7, **how})


@pytest.fixture
def mix(data, lanes):
    return mixture(data, lanes=lanes)


@pytest.fixture
def single(data, lanes):
    """61 examples, in exact passes."""
    return Mix(str(data / "lines"), seed=7, lanes=lanes)


def expected(mix, start, stop, batch_size, rank=0, ranks=1):
    """A rank's batches of texts, from all of the mix's examples in order."""
    texts = map(text, mix.records(start=start, stop=stop))
    own = [one for position, one in enumerate(texts, start) if position % ranks == rank]
    return [own[i : i + batch_size] for i in range(0, len(own), batch_size)]


def state_at(mix, position):
    loader = Loader(mix, position, steps=1, transform=text)
    next(iter(loader))
    return loader.state_dict()


def test_the_package_imports_torch_only_on_request():
    code = "import sys, tfdsname; assert 'torch' not in sys.modules; tfdsname.torch.Loader"
    code += "; assert not {'lightning', 'transformers', 'accelerate'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_any_share_from_any_position(data):
    rng = random.Random(1)
    for _ in range(30):
        mix = mixture(data, lanes=rng.choice([None, None, 1, 2, 5, 6, 12, 16]))
        ranks, batch_size, start = rng.randint(1, 6), rng.randint(1, 7), rng.randint(1, 200)
        rank, size = rng.randrange(ranks), ranks * batch_size
        how = {"worker": (rank, ranks), "num_workers": rng.randrange(4), "transform": text}
        loader = Loader(mix, batch_size, steps=start // size + 7, **how)
        loader.load_state_dict(state_at(mix, start))
        assert len(loader) == start // size + 7
        assert list(loader) == expected(mix, start, start + 7 * size, batch_size, rank, ranks)
        assert (loader.position, len(loader)) == (start + 7 * size, start // size + 7)


def test_levels_of_workers(mix):
    loader = Loader(mix, 3, steps=4, worker=[(1, 2), (2, 3)], num_workers=2, transform=text)
    assert list(loader) == expected(mix, 0, 72, 3, 5, 6)


@pytest.mark.parametrize("processes", [0, 3])
@pytest.mark.parametrize(("drop_last", "stop"), [(False, 122), (True, 120)])
def test_epochs(single, processes, drop_last, stop):
    for rank in range(2):
        how = {"worker": (rank, 2), "num_workers": processes, "drop_last": drop_last}
        loader = Loader(single, 5, epochs=2, transform=text, **how)
        batches = list(loader)
        assert batches == expected(single, 0, stop, 5, rank, 2)
        assert (len(loader), loader.position) == (len(batches), 122)


@pytest.mark.parametrize("processes", [0, 2])
def test_the_last_step_borrows_for_ranks_without_an_example(single, processes):
    for rank in range(3):
        loader = Loader(single, 4, worker=(rank, 3), num_workers=processes, transform=text)
        batches = expected(single, 0, 58, 4, rank, 3) + expected(single, 58, 61, 4, rank, 3)
        assert [(batch, loader.position) for batch in loader] == list(
            zip(batches, [12, 24, 36, 48, 58, 61], strict=True)
        )
        assert len(loader) == 6


@pytest.mark.parametrize(("batch_size", "ranks"), [(1, 3), (4, 62)])
def test_a_last_step_that_cannot_borrow(single, batch_size, ranks):
    with pytest.raises(InputError, match=f"of {ranks} ranks.*drop_last"):
        iter(Loader(single, batch_size, worker=(0, ranks)))


def test_only_the_first_rank_warns(single, monkeypatch):
    for name, value in ("RANK", "1"), ("WORLD_SIZE", "3"):
        monkeypatch.setenv(name, value)
    with warnings.catch_warnings(record=True) as caught:
        assert list(Loader(single, 40, drop_last=True, worker=(1, 3))) == []
    assert not caught


def test_draws_follow_the_seed_and_the_position_alone(mix, data):
    def drawn(mix, batch_size, **how):
        loader = Loader(mix, batch_size, steps=4, transform=augmented, **how)
        return [row[1:] for batch in loader for row in rows(batch)]

    alone = drawn(mix, 6)
    assert len({number for row in alone for number in row}) == 24 * 4
    assert drawn(mix, 6, num_workers=3) == alone
    assert drawn(mix, 2, num_workers=2, worker=(1, 3)) == alone[1::3]
    other = drawn(mixture(data, seed=8), 6)
    assert not numpy.isin(other, alone).any()


def with_draws(examples):
    return examples, draws()


def test_a_collate_function_draws_the_same_after_a_resume(mix):
    how = {"steps": 4, "transform": text, "collate_fn": with_draws}
    batches = list(Loader(mix, 5, **how))
    assert len({tuple(drawn) for _, drawn in batches}) == 4
    resumed = Loader(mix, 5, num_workers=2, **how)
    resumed.load_state_dict(state_at(mix, 5))
    assert list(resumed) == batches[1:]


@pytest.mark.parametrize("processes", [0, 2])
def test_the_callers_generators_are_left_alone(mix, processes):
    def seed():
        random.seed(1), numpy.random.seed(2), torch.manual_seed(3)

    seed()
    undisturbed = [draws() for _ in range(3)]
    seed()
    how = {"transform": augmented, "collate_fn": with_draws, "num_workers": processes}
    assert [draws() for _ in Loader(mix, 4, steps=3, **how)] == undisturbed


def test_spawned_processes(mix):
    how = {"steps": 3, "transform": augmented}
    spawned = Loader(mix, 4, num_workers=2, multiprocessing_context="spawn", **how)
    assert list(map(rows, spawned)) == list(map(rows, Loader(mix, 4, **how)))


def test_a_transform_for_each_source(mix):
    transform = {"lines": json.loads, "tar": lambda sample: sample["text"].decode()}
    assert list(Loader(mix, 8, steps=3, transform=transform)) == expected(mix, 0, 24, 8)


def test_columns(data, lanes):
    mix = Mix(str(data / "parquet"), seed=1, lanes=lanes)
    (batch,) = Loader(mix, 70, epochs=1, columns=["n"], num_workers=2)
    assert list(batch) == ["n"]
    assert batch["n"].tolist() == [row["n"] for row in mix.records(stop=70)]


@pytest.mark.parametrize("processes", [0, 2])
@pytest.mark.parametrize("collate_fn", [None, list])
def test_arrays_become_tensors_that_may_be_kept(data, lanes, processes, collate_fn):
    mix = Mix(str(data / "arrays"), seed=1, lanes=lanes)
    batches = list(Loader(mix, 2, epochs=1, num_workers=processes, collate_fn=collate_fn))
    tensors = [tensor for batch in batches for tensor in batch]
    assert {tensor.dtype for tensor in tensors} == {torch.int32}
    assert [one.tolist() for one in tensors] == [one.tolist() for one in mix.records(stop=50)]


def test_batches_are_right_while_their_buffers_are_used_again(data, lanes):
    mix = Mix(str(data / "arrays"), seed=1, lanes=lanes)
    examples, held = mix.records(stop=400), None
    for batch in Loader(mix, 4, steps=100, num_workers=2, prefetch_factor=1):
        assert held is None or held[0].tolist() == held[1]
        held = batch, [one.tolist() for one in itertools.islice(examples, 4)]
    assert next(examples, None) is None


def test_arrays_that_pytorch_lacks(tmp_path):
    numpy.save(tmp_path / "train-0.npy", numpy.ones((4, 2), ">i4"))
    with pytest.raises(InputError, match=r"format '>i'.*transform"):
        list(Loader(Mix(str(tmp_path)), 2, epochs=1))


def test_large_batches_need_few_files(data):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        mix = Mix(str(data / "arrays"), seed=1, lanes=8)
        shapes = [batch.shape for batch in Loader(mix, 1024, steps=3, num_workers=2)]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert shapes == [(1024, 2, 3)] * 3


@pytest.mark.parametrize("processes", [0, 2])
def test_pinning(mix, processes, monkeypatch):
    """A stand-in for the accelerator, as the tests run without one."""
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("cpu"))
    monkeypatch.setattr(torch.accelerator, "current_device_index", lambda: 0)
    monkeypatch.setattr(torch.accelerator, "set_device_index", lambda index: None)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda self, *_: ("pinned", *self.shape))
    loader = Loader(mix, 5, steps=2, transform=augmented, num_workers=processes, pin_memory=True)
    assert [batch["draws"] for batch in loader] == [("pinned", 5, 4)] * 2


PROCESSES = [{}, {"num_workers": 2}, {"num_workers": 2, "persistent_workers": True}]


@pytest.mark.parametrize("how", PROCESSES)
def test_breaks_and_loads(mix, how):
    loader, batches = Loader(mix, 4, steps=12, transform=text, **how), expected(mix, 0, 48, 4)
    assert list(itertools.islice(loader, 3)) == batches[:3]
    state = loader.state_dict()
    assert (state["position"], len(loader)) == (12, 12)
    first, second = iter(loader), iter(loader)
    assert [next(first), next(second), next(first)] == batches[3:6]
    loader.load_state_dict(state)
    assert len(loader) == 12
    assert list(first) == batches[3:]
    with pytest.warns(DatasetWarning, match="no step left at position 48"):
        assert list(loader) == []
    loader.load_state_dict(state)
    assert list(loader) == batches[3:]


def test_processes_end_with_the_loop_unless_they_persist(mix):
    def pids(loader):
        return set(next(iter(loader)).tolist())

    how = {"steps": 9, "num_workers": 1, "transform": lambda _: os.getpid()}
    loader = Loader(mix, 4, **how)
    assert not pids(loader) & {child.pid for child in multiprocessing.active_children()}
    loader = Loader(mix, 4, persistent_workers=True, **how)
    assert pids(loader) == pids(loader)


@pytest.mark.parametrize("how", PROCESSES)
def test_finished_abandoned_loaded_and_picked_loops(single, how):
    loader = Loader(single, 4, transform=text, **how)
    loops = [expected(single, 61 * i, 61 * (i + 1), 4) for i in range(3)]
    assert list(itertools.islice(loader, 2)) == loops[0][:2]
    assert list(itertools.islice(loader, len(loader))) == loops[0]
    assert (loader.epoch, list(loader), loader.epoch) == (1, loops[1], 2)
    loader.set_epoch(0)
    assert list(loader) == loops[0]
    loader.load_state_dict(state_at(single, 69))
    assert (len(loader), list(loader), list(loader)) == (16, loops[1][2:], loops[2])
    for position, epoch, rest in (69, 1, loops[1][2:]), (69, 2, loops[2]), (61, 0, []):
        loader.load_state_dict(state_at(single, position))
        loader.set_epoch(epoch)
        assert list(loader) == rest
    assert list(loader) == loops[1]


def test_a_look_at_one_batch_leaves_a_loop_as_it_is(single):
    loader, batches = Loader(single, 4, transform=text), expected(single, 0, 61, 4)
    loop = iter(loader)
    assert [next(loop), next(loop), next(iter(loader))] == [*batches[:2], batches[0]]
    assert list(loop) == batches[2:]


def test_picked_loops_of_steps(mix):
    loader = Loader(mix, 4, steps=3, transform=text)
    next(iter(loader))
    for epoch in 0, 1, 4, 0:
        loader.set_epoch(epoch)
        assert list(loader) == expected(mix, 12 * epoch, 12 * epoch + 12, 4)


def test_a_state_past_the_last_step(single):
    loader = Loader(single, 4, steps=2)
    loader.load_state_dict(state_at(single, 70))
    with pytest.warns(DatasetWarning, match="no step left"):
        assert (list(loader), len(loader), loader.position) == ([], 2, 70)


def test_a_pickled_loader_goes_on(mix):
    loader = Loader(mix, 4, steps=3, transform=text)
    next(iter(loader))
    assert list(pickle.loads(pickle.dumps(loader))) == expected(mix, 4, 12, 4)


def test_the_state_covers_the_checksums_of_an_index(tmp_path):
    def indexed(name, content):
        (tmp_path / name).mkdir()
        (tmp_path / name / "train-0.jsonl").write_text(content * 9)
        assert tfdsname.index(tmp_path / name)
        return Mix(str(tmp_path / name))

    state = state_at(indexed("first", '"a"\n'), 4)
    Loader(indexed("copy", '"a"\n'), 2).load_state_dict(state)
    with pytest.raises(InputError, match="other checksums"):
        Loader(indexed("other", '"b"\n'), 2).load_state_dict(state)


def test_the_state_goes_through_torch_save_and_json(mix, tmp_path):
    state = state_at(mix, 10)
    torch.save(state, tmp_path / "state.pt")
    assert torch.load(tmp_path / "state.pt", weights_only=True) == state
    assert json.loads(json.dumps(state)) == state


def test_a_stored_state_goes_on_with_the_same_examples():
    folder = STORED / "mix-1"
    state = json.loads((folder / "loader-state.json").read_text())
    loader = Loader(Mix.load(folder / "lanes.json"), 4, steps=16, transform=text)
    loader.load_state_dict(state)
    assert set(loader.state_dict()["digests"].split()) >= set(state["digests"].split())
    assert list(loader) == json.loads((folder / "loader-batches.json").read_text())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2, "more": 1}, "version 2, not 1; upgrade"),
        ({"version": True}, "version True"),
        ({"more": 1}, "has the keys"),
        ({"position": -1}, "position must be"),
        ({"position": 1 << 63}, "position must be"),
        ({"position": 10.0}, "position must be"),
        ({"digests": None}, "digests must be"),
        ({"digests": "?"}, "digests"),
        ({"digests": ""}, "digests"),
    ],
)
def test_bad_states(data, change, message):
    mix = mixture(data)
    loader = Loader(mix, 4, steps=9)
    with pytest.raises(InputError, match=message):
        loader.load_state_dict(state_at(mix, 10) | change)
    assert (loader.position, len(loader)) == (0, 9)


def test_the_state_of_another_mix(data):
    loader = Loader(mixture(data, seed=8), 4, steps=9)
    with pytest.raises(InputError, match="seed"):
        loader.load_state_dict(state_at(mixture(data), 10))
    with pytest.raises(InputError, match="has the keys"):
        loader.load_state_dict({})
    with pytest.raises(TypeError, match="is a dict"):
        loader.load_state_dict(10)


@pytest.mark.parametrize("how", [*PROCESSES, {"num_workers": 3, "collate_fn": list}])
def test_damage_is_raised_at_its_step(tmp_path, lanes, how):
    shutil.copytree(STORED.parent / "layouts/tfrecord", tmp_path / "d")
    assert tfdsname.index(tmp_path / "d", force=True)
    mix = Mix(str(tmp_path / "d"), lanes=lanes)
    path = Path(mix[mix.examples - 1].path)
    sound = path.read_bytes()
    path.write_bytes(sound[:-5] + bytes([sound[-5] ^ 1]) + sound[-4:])
    read = []
    with pytest.raises(InputError) as direct:
        read.extend(mix.records())

    loader = Loader(mix, 2, epochs=1, **how)
    batches, came = iter(loader), []
    for _ in range(2):
        with pytest.raises(InputError) as caught:
            came.extend(example for batch in batches for example in batch)
        assert (caught.value.code, str(caught.value)) == (Code.DAMAGED, str(direct.value))
        assert came == read[: len(read) // 2 * 2]
        assert loader.position == len(came)
    assert path.name in caught.value.message

    path.write_bytes(sound)
    came.extend(example for batch in batches for example in batch)
    assert came == list(mix.records())


@pytest.mark.parametrize("processes", [0, 2])
@pytest.mark.parametrize(("kind", "raised"), [(KeyError, KeyError), (StopIteration, RuntimeError)])
def test_an_error_in_a_transform(single, processes, kind, raised):
    (bad,) = single.records(start=13, stop=14)

    def transform(example):
        if example == bad:
            raise kind("no good")
        return example

    loader = Loader(single, 4, epochs=1, num_workers=processes, transform=transform)
    with pytest.raises(raised):
        list(loader)
    assert loader.position == 12


def test_too_little_memory_is_refused_at_the_start(data):
    with pytest.raises(InputError, match="memory") as caught:
        Loader(Mix(str(data / "zstd"), seed=1, lanes=8), 4, steps=1, memory=100, num_workers=2)
    assert caught.value.code == Code.LIMIT


@pytest.mark.parametrize(
    ("how", "kind", "message"),
    [
        ({"steps": None}, InputError, "needs steps"),
        ({"epochs": 1}, InputError, "contradicts"),
        ({"steps": None, "epochs": 1}, InputError, "exact passes"),
        ({"steps": 0}, InputError, "steps must be"),
        ({"steps": 1e5}, TypeError, "steps must be"),
        ({"steps": 1 << 62}, InputError, r"2\*\*63"),
        ({"batch_size": 0}, InputError, "batch_size must be"),
        ({"batch_size": None}, TypeError, "batch_size must be"),
        ({"num_workers": -1}, InputError, "num_workers must be"),
        ({"worker": (2, 2)}, InputError, "worker"),
        ({"shuffle": True}, InputError, "shuffle would change"),
        ({"sampler": []}, InputError, "sampler would change"),
        ({"batch_sampler": [[0]]}, InputError, "batch_sampler would change"),
        ({"in_order": False}, InputError, "in_order would change"),
        ({"workers": 2}, TypeError, "Loader got .* 'workers'"),
        ({"persistent_workers": True}, ValueError, "num_workers"),
        ({"transform": {"lines": text}}, InputError, "no function for the source 'tar'"),
        ({"transform": {"line": text}}, InputError, "names 'line'"),
        ({"transform": 3}, TypeError, "must be a function"),
        ({"collate_fn": 3}, TypeError, "must be a function"),
        ({"mix": "./web"}, TypeError, "must be a tfdsname.Mix"),
    ],
)
def test_bad_arguments(data, how, kind, message):
    with pytest.raises(kind, match=message):
        Loader(**{"mix": mixture(data), "batch_size": 4, "steps": 2, **how})


def test_options_that_keep_the_order_are_taken(mix):
    how = {"shuffle": False, "sampler": None, "batch_sampler": None, "in_order": True}
    assert list(Loader(mix, 4, steps=2, transform=text, **how)) == expected(mix, 0, 8, 4)


@pytest.mark.parametrize(
    "variables",
    [
        {"WORLD_SIZE": "2"},
        {"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"},
        {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2"},
        {"PMI_RANK": "1", "PMI_SIZE": "2"},
    ],
)
def test_a_loader_that_is_made_before_the_process_group(data, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    early = Loader(mixture(data), 4, steps=2, transform=text)
    for use in len, iter:
        with pytest.raises(InputError, match="no process group"):
            use(early)
    for name, value in ("is_initialized", True), ("get_rank", 1), ("get_world_size", 2):
        monkeypatch.setattr(torch.distributed, name, lambda value=value: value)
    assert list(early) == expected(early.mix, 0, 16, 4, 1, 2)
