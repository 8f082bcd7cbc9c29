"""Phases that exclude files."""

import gzip
import itertools
import json
import os
import pickle
import random
import shutil
from pathlib import Path

import pytest
import tfdsname
from tfdsname import Code, Error, Mix

STORED = Path(__file__).parent.parent / "data/stored"
COUNTS = [23, 40, 3, 31, 17]
SOURCES = {"./web": 3, "./b": 1}
each_kind = pytest.mark.parametrize(
    "how",
    [{}, {"seed": 3}, {"lanes": 4}, {"seed": 3, "lanes": 4, "window": 5}, {"seed": 3, "lanes": 1}],
    ids=str,
)


def write(folder, counts, extension="jsonl"):
    os.mkdir(folder)
    paths = [f"{folder}/train-{i}.{extension}" for i in range(len(counts))]
    for shard, (path, count) in enumerate(zip(paths, counts)):
        text = b"".join(b"[%d, %d]\n" % (shard, i) for i in range(count))
        Path(path).write_bytes(gzip.compress(text) if path.endswith("gz") else text)
    assert tfdsname.index(folder)
    return paths


@pytest.fixture(autouse=True)
def with_the_stored_sources(in_a_copy_of_the_data):
    shutil.copytree(STORED / "mix-1", ".", dirs_exist_ok=True)


def lines_of(draws):
    def lines(path):
        data = Path(path).read_bytes()
        return (gzip.decompress(data) if path.endswith("gz") else data).splitlines()

    files = {path: lines(path) for path in {draw.path for draw in draws}}
    return [files[draw.path][draw.example] for draw in draws]


def hashed(*values):
    h = 0
    for value in values:
        h = (h + value + 0x9E3779B97F4A7C15) % 2**64
        h = (h ^ h >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        h = (h ^ h >> 27) * 0x94D049BB133111EB % 2**64
        h ^= h >> 31
    return h


def by_the_manual(draw, seed, counts, excluded):
    """What stands for a draw of source 0. `counts` has the examples of each path."""
    if draw.path not in excluded:
        return draw
    examples = [(path, i) for path, count in counts.items() for i in range(count)]
    first = examples.index((draw.path, 0))
    for k in range(1024):
        place = hashed(seed, 4, 0, draw.epoch, first, k) + draw.example
        path, example = examples[place % len(examples)]
        if path not in excluded:
            return draw._replace(path=path, example=example)
    paths = list(counts)
    path = next(p for p in (2 * paths)[paths.index(path) :] if p not in excluded)
    return draw._replace(path=path, example=draw.example % counts[path])


@each_kind
@pytest.mark.parametrize("counts", [COUNTS, [2, 9000, 3, 7000, 1]], ids=["even", "few left"])
def test_the_order_is_that_of_the_manual(how, counts):
    paths = write("web", counts)
    starts = {paths[3]: 90, paths[1]: 30}
    phases = [{"from": start, "exclude": [path]} for path, start in starts.items()]
    mix, whole = Mix(SOURCES, phases=phases, **how), Mix(SOURCES, **how)
    for position in [*range(250), *range(10**15, 10**15 + 50)]:
        excluded = [path for path, start in starts.items() if start <= position]
        wanted = by_the_manual(whole[position], mix.seed or 0, dict(zip(paths, counts)), excluded)
        assert mix[position] == wanted


@each_kind
def test_another_exclusion_moves_only_its_own_positions(how):
    paths = write("web", COUNTS)
    phases = [{"from": 0, "exclude": paths[1]}, {"from": 0, "exclude": paths[3]}]
    one, both = (Mix(SOURCES, phases=phases[:n], **how)[:900] for n in (1, 2))
    assert [a != b for a, b in zip(one, both)] == [draw.path == paths[3] for draw in one]


@each_kind
@pytest.mark.parametrize("extension", ["jsonl", "jsonl.gz"])
def test_shares_and_their_paths_follow(how, extension):
    paths, rng = write("web", COUNTS, extension), random.Random(1)
    for _ in range(60):
        phases = [{"from": rng.randrange(200), "exclude": path} for path in rng.sample(paths, 3)]
        mix = Mix(SOURCES, phases=phases, **how)
        count, start = rng.choice([1, 1, 2, 3, 4]), rng.randrange(250)
        index, stop = rng.randrange(count), start + rng.choice([9, 40, 400])
        draws = [mix[p] for p in range(start, stop) if p % count == index]
        share = {"worker": (index, count), "start": start, "stop": stop}
        assert list(mix.records(**share)) == lines_of(draws)
        assert sorted(mix.paths(**share)) == sorted({os.path.abspath(d.path) for d in draws})
    assert len(list(mix.paths(start=200, stop=10**18))) == 4


@each_kind
def test_an_excluded_file_is_never_opened(how):
    paths = write("web", COUNTS, "jsonl.gz")
    os.remove(paths[1])
    Path(paths[3]).write_bytes(b"damaged")
    os.utime(paths[0], ns=(0, os.stat(paths[0]).st_mtime_ns))
    mix = Mix(SOURCES, phases=[{"from": 0, "exclude": "web/train-[013].*"}], **how)
    assert list(mix.records(stop=500)) == lines_of(mix[:500])
    assert os.stat(paths[0]).st_atime_ns == 0


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@each_kind
@pytest.mark.parametrize("extension", ["jsonl", "jsonl.gz"])
@pytest.mark.parametrize("damage", [Path.unlink, flip, lambda path: os.truncate(path, 20)])
@pytest.mark.parametrize("shard", [0, 3])
def test_the_phase_in_an_error_works_as_printed(how, extension, damage, shard):
    os.mkdir("run")
    paths = write('run/wéb "[1]"', COUNTS, extension)
    later = {"from": 10**6, "weights": {"web": 2}}
    sources = [{"name": "web", "dataset": './wéb "[1]"'}]
    description = {**how, "sources": sources, "phases": [later]}
    Path("run/mix.json").write_text(json.dumps(description))
    sound = list(Mix.load("run/mix.json").records(stop=400))
    damage(Path(paths[shard]))
    mix, read = Mix.load("run/mix.json"), []
    with pytest.raises(Error) as caught:
        read.extend(mix.records(stop=400))
    phase = json.loads(caught.value.hint.partition("add to 'phases': ")[2])
    assert phase == {"from": len(read), "exclude": [paths[shard].removeprefix("run/")]}
    Path("run/mix.json").write_text(json.dumps({**description, "phases": [later, phase]}))
    mended = Mix.load("run/mix.json")
    mended._require_same(len(read), mix._digests(len(read)))
    wanted = read + lines_of(mended[len(read) : 400])
    assert read == sound[: len(read)]
    for start in 0, len(read) // 2, len(read):
        assert list(mended.records(start=start, stop=400)) == wanted[start:]


def test_no_phase_is_offered_for_a_last_file():
    os.remove("c/train-0.jsonl")
    with pytest.raises(Error, match="missing") as caught:
        list(Mix("./c").records())
    assert "phases" not in (caught.value.hint or "")


def test_ways_to_name_files():
    write("web", COUNTS)
    for exclude in [
        ["./web/train-1.jsonl", "a/../web//train-2.jsonl"],
        [Path("web/train-1.jsonl").absolute(), "web/train-2.jsonl"],
        "web/train-{1..2}.jsonl",
        ["w*/train-[12].jsonl"],
    ]:
        mix = pickle.loads(pickle.dumps(Mix("./web", phases=[{"from": 0, "exclude": exclude}])))
        assert [Path(path).stem for path in mix.paths()] == ["train-0", "train-3", "train-4"]


def test_a_directory_may_go_with_its_weight():
    phase = {"from": 5, "exclude": ["b/"]}
    with pytest.raises(Error, match=r"from position 5 on, all the files of source '\./b'"):
        Mix(["./a", "./b"], phases=[phase])
    mix = Mix(["./a", "./b"], phases=[{**phase, "weights": {"./a": 1}}])
    assert {draw.source for draw in mix[5:99]} == {"./a"}


def test_a_phase_without_weights_keeps_them():
    phases = [{"from": 10, "weights": {"./a": 1, "./b": 9}}]
    without = Mix(["./a", "./b"], phases=phases)
    mix = Mix(["./a", "./b"], phases=[*phases, {"from": 20, "exclude": ["a/train-0.jsonl"]}])
    assert mix.drawn(10**6) == without.drawn(10**6)


def test_a_state_covers_only_earlier_exclusions():
    phases = [{"from": 20, "exclude": [f"a/train-{i}.jsonl"]} for i in range(2)]
    mixes = [Mix("./a"), *(Mix("./a", phases=[phase]) for phase in phases)]
    for one, other in itertools.permutations(mixes, 2):
        one._require_same(20, other._digests(20))
        with pytest.raises(Error, match="the files excluded from position 20 have changed"):
            one._require_same(21, other._digests(21))


@pytest.mark.parametrize("name", ["sizes", "exclude-whole", "exclude-lanes"])
def test_a_stored_state_loads(name):
    state = json.loads((STORED / f"mix-2/{name}-state.json").read_text())
    Mix.load(STORED / f"mix-2/{name}.json")._require_same(state["position"], state["digests"])


@pytest.mark.parametrize(
    ("phase", "code", "message"),
    [
        ({"exclude": ["a/train-9.jsonl"]}, Code.NOT_FOUND, "train-9.jsonl, which no source has"),
        ({"exclude": ["train-0.jsonl"]}, Code.NOT_FOUND, "which no source has"),
        ({"exclude": ["b/*"]}, Code.NOT_FOUND, "which no source has"),
        ({"exclude": [3]}, Code.METADATA, "a path, or a list of them"),
        ({"exclude": ""}, Code.METADATA, "a path, or a list of them"),
        ({}, Code.METADATA, "it needs 'weights' or 'exclude'"),
    ],
)
def test_a_bad_phase(phase, code, message):
    with pytest.raises(Error, match=rf"phases\[0\]: .*{message}") as caught:
        Mix("./a", phases=[{"from": 1, **phase}])
    assert caught.value.code == code
