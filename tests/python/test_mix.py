"""tfdsname.Mix. tests/oracle has its tables, and tests/torch its loader."""

import itertools
import json
import multiprocessing
import os
import pickle
import random
import shutil
import subprocess
import threading
import warnings
from pathlib import Path

import pytest
import samples
import tfdsname
from tfdsname import Code, DatasetWarning, InputError, Mix, NotFoundError

STORED = Path(__file__).parent.parent / "data/stored/mix-1"
each_kind = pytest.mark.parametrize(
    "how", [{}, {"seed": 3}, {"lanes": 4}, {"seed": 3, "lanes": 4, "window": 5}], ids=str
)


@pytest.fixture(autouse=True)
def with_the_stored_mixes(in_a_copy_of_the_data):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def line_at(draw):
    return Path(draw.path).read_bytes().splitlines()[draw.example]


def test_a_mix_is_no_endless_iterable():
    with pytest.raises(TypeError, match="records"):
        iter(Mix.load("plain.json"))


@pytest.mark.parametrize("name", ["whole", "lanes", "plain"])
def test_the_order_is_the_stored_one(name):
    mix = Mix.load(f"{name}.json")
    for row in Path(f"{name}.tsv").read_text().splitlines():
        position, source, epoch, file, example = row.split("\t")
        draw = mix[int(position)]
        assert draw._replace(path=Path(draw.path).name) == (source, int(epoch), file, int(example))


def test_all_ways_to_describe_a_mix_agree():
    listed = [{"dataset": "./a", "weight": 7}, {"dataset": "./b", "weight": 3}]
    Path("m.json").write_text(json.dumps({"seed": 1, "sources": listed}))
    wanted = Mix.load("m.json")[:50]
    assert Mix({"./a": 0.7, "./b": 0.3}, seed=1)[:50] == Mix(listed, seed=1)[:50] == wanted
    assert Mix("./a", seed=1)[:50] == Mix(["./a"], seed=1)[:50]
    assert [draw[1:] for draw in Mix(Path("a"))[:9]] == [draw[1:] for draw in Mix("./a")[:9]]


def test_what_a_mix_tells():
    mix = Mix.load("lanes.json")
    assert (mix.seed, mix.lanes, mix.examples, mix.has_passes) == (7, 6, 64, False)
    assert mix.sources == {"a": 43, "b": 16, "c": 5}
    sources = [draw.source for draw in mix[:100]]
    assert mix.drawn(100) == {name: sources.count(name) for name in "abc"}
    assert sum(mix.drawn(10**18).values()) == 10**18
    assert sorted(mix.paths(worker=(1, 3), start=5, stop=30)) == sorted(
        {os.path.abspath(draw.path) for draw in mix[7:30:3]}
    )
    for index in -1, slice(5, None), slice(-3, 9):
        with pytest.raises(IndexError, match="endless"):
            mix[index]


@each_kind
def test_examples_are_those_of_the_positions(how):
    mix, rng = Mix({"./a": 3, "./b": 2, "./c": 1}, **how), random.Random(1)
    assert list(mix.records()) == list(map(line_at, mix[:64]))
    for _ in range(20):
        count, start = rng.randint(1, 6), rng.randrange(10**12)
        index = rng.randrange(count)
        own = [p for p in range(start, start + 200) if p % count == index]
        share = {"worker": (index, count), "start": start, "stop": start + 200}
        assert list(mix.records_with_positions(jobs=rng.randrange(4), **share)) == [
            (p, mix[p].source, line_at(mix[p])) for p in own
        ]


@each_kind
def test_each_format_gives_what_its_plan_does(how):
    datasets = [
        tfdsname.open_dataset("./written/digits/1.10.0"),
        samples.tar([{"__key__": str(i), "txt": b"%d" % i} for i in range(9)]),
        samples.mds(["str", "int"], [[b"%d" % i, bytes([i, *[0] * 7])] for i in range(9)]),
    ]
    mix = Mix([dataset.dir for dataset in datasets], **how)
    wanted = {}
    for dataset in datasets:
        plan = dataset.plan("train")
        places = ((os.path.abspath(row.path), i) for row in plan for i in range(row.take))
        wanted.update(zip(places, plan.records(), strict=True))
    assert list(mix.records(stop=200)) == [
        wanted[os.path.abspath(draw.path), draw.example] for draw in mix[:200]
    ]


def test_lanes_read_compressed_shards_little_more_than_once():
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    os.mkdir("z")
    rng = random.Random(1)
    for i in range(16):
        lines = "".join(f'"{rng.randbytes(500).hex()}"\n' for _ in range(2000))
        Path(f"z/train-{i}.jsonl").write_text(lines)
    subprocess.run("gzip -1 z/*", shell=True, check=True)
    assert tfdsname.index("z")
    mix, before = Mix("./z", seed=1, lanes=16), bytes_read()
    seen = {hash(line) for i in range(4) for line in mix.records(worker=(i, 4))}
    assert len(seen) == 32_000
    assert bytes_read() - before < 2 * sum(file.stat().st_size for file in Path("z").iterdir())


@each_kind
def test_damage_names_the_position_the_file_and_the_example(how):
    mix = Mix("digits:1.10.0", **how)
    path = Path(mix[0].path)
    content = path.read_bytes()
    path.write_bytes(content[:-5] + bytes([content[-5] ^ 1]) + content[-4:])
    position = [draw[2:] for draw in mix[:40]].index((str(path), 19))
    read = []
    with pytest.raises(InputError, match=f"position {position}, example 19 .*{path.name}") as error:
        read.extend(mix.records())
    assert (error.value.code, len(read)) == (Code.DAMAGED, position)


def test_a_missing_file_is_an_error_at_its_position():
    mix = Mix("./a", seed=1)
    os.remove("a/train-3.jsonl")
    position = [Path(draw.path).name for draw in mix[:43]].index("train-3.jsonl")
    with pytest.raises(NotFoundError, match=f"position {position}, "):
        list(mix.records())


def test_a_mix_keeps_its_meaning_in_another_directory():
    mix = Mix({"./a": 1, "digits:1.10.0": 1}, seed=1)
    wanted, stored = list(mix.records()), pickle.dumps(mix)
    os.chdir("b")
    assert list(mix.records()) == list(pickle.loads(stored).records()) == wanted
    assert all(os.path.exists(draw.path) for draw in mix[:9])


def test_a_path_that_is_no_utf_8():
    name = os.fsdecode(b"caf\xe9")
    os.rename("a", name)
    os.chdir(name)
    mix = Mix(".", seed=1)
    assert list(pickle.loads(pickle.dumps(mix)).records()) == list(map(line_at, mix[:43]))


def test_a_pickle_refuses_changed_data():
    stored = pickle.dumps(Mix("./a", seed=1))
    Path("a/train-1.jsonl").write_text("1\n2\n")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert tfdsname.index("a", force=True)
    with pytest.raises(pickle.UnpicklingError, match=r"'\./a' has changed"):
        pickle.loads(stored)


def first_examples(mix):
    return list(mix.records(stop=30))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_another_process_reads_the_same(method):
    mix = Mix.load("lanes.json")
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(first_examples, [mix]).get(120) == first_examples(mix)


def test_closing_a_reader_ends_its_threads():
    def threads():
        return len(os.listdir("/proc/self/task")) - threading.active_count()

    before, reader = threads(), Mix("./a", seed=1).records(stop=10**9, jobs=3)
    assert len(list(itertools.islice(reader, 100))) == 100
    assert threads() > before
    reader.close()
    for _ in range(1000):
        if threads() == before:
            break
        threading.Event().wait(0.01)
    assert threads() == before


def test_a_warning_comes_once_for_a_job(monkeypatch, tmp_path):
    for version in "1.0.0", "2.0.0":
        (tmp_path / "web" / version).mkdir(parents=True)
    (tmp_path / "web/1.0.0/train.jsonl").write_text("{}\n")
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", "0")
    with pytest.warns(DatasetWarning, match="source 'web'.*passed over") as caught:
        pickle.loads(pickle.dumps(Mix("web", data_dir=tmp_path)))
    assert len(caught) == 1
    monkeypatch.setenv("RANK", "1")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        Mix("web", data_dir=tmp_path)


@pytest.mark.parametrize(
    ("sources", "how", "kind", "message"),
    [
        ([], {}, InputError, "no 'sources'"),
        ({"./a", "./b"}, {}, TypeError, "not set"),
        ({"./a": -1}, {}, InputError, "source './a': 'weight' must be"),
        ({"./a": float("nan")}, {}, InputError, "NaN|nan"),
        ([{"dataset": "./a", "splits": "x"}], {}, InputError, "source './a': .* no key 'splits'"),
        ("./nothing", {}, NotFoundError, "source './nothing'"),
        ("./a", {"seed": -1}, InputError, "'seed' must be"),
        ("./a", {"window": 4}, InputError, "needs 'lanes'"),
        ("./a", {"phases": [{"from": 1, "weights": {"x": 1}}]}, InputError, "no source 'x'"),
    ],
)
def test_bad_descriptions(sources, how, kind, message):
    with pytest.raises(kind, match=message):
        Mix(sources, **how)


def test_too_little_memory_or_too_few_files_are_refused_at_the_start():
    with pytest.raises(InputError, match=r"needs about .* of memory"):
        Mix("./a", seed=1, lanes=8).records(memory=100)
    with pytest.raises(InputError, match="open files"):
        Mix(["./a", "./b", "./c"], lanes=1 << 20).records(memory=1 << 50)
