"""The disk cache from Python. tests/unit/test_disk_cache.c has its faults and its eviction."""

import json
import multiprocessing
import pickle

import fsspec
import pytest
import tfdsname

URL = "counted://b/d"
ROWS = 3000


class Counted(fsspec.AbstractFileSystem):
    """Each server has other bytes under the same names and ETags."""

    protocol = "counted"
    fetched = multiprocessing.get_context("fork").Value("q")

    def __init__(self, server="a"):
        super().__init__()
        self.files = {f"b/d/train-{i}.jsonl": lines(server, i) for i in range(2)}

    def info(self, path):
        return {"name": path, "type": "file", "size": len(self.files[path]), "ETag": "1"}

    def ls(self, path, detail=True):
        if path == "b":
            return [{"name": "b/d", "type": "directory", "size": 0}]
        return [self.info(name) for name in self.files if path == "b/d"]

    def cat_file(self, path, start, end):
        with self.fetched.get_lock():
            self.fetched.value += len(self.files[path][start:end])
        return self.files[path][start:end]


fsspec.register_implementation("counted", Counted)


def lines(server, shard):
    return "".join(f'"{server} {shard} {row:099}"\n' for row in range(ROWS)).encode()


SIZE = 2 * len(lines("a", 0))


@pytest.fixture
def manifest(tmp_path, monkeypatch):
    monkeypatch.delenv("TFDSNAME_CACHE", raising=False)
    tfdsname.index(URL, manifest=tmp_path / "index.json", offsets=False)
    Counted.fetched.value = 0
    return tmp_path / "index.json"


def read_share(pickled, worker):
    for epoch in range(2):
        plan = pickle.loads(pickled).plan("train", worker=(worker, 3), shuffle=1, epoch=epoch)
        assert len(list(plan.records())) == 2 * ROWS // 3


@pytest.mark.filterwarnings("ignore:.*fork")
def test_processes_share_it_through_a_pickle(manifest, tmp_path):
    pickled = pickle.dumps(tfdsname.open_dataset(URL, manifest=manifest, cache=tmp_path / "c"))
    context = multiprocessing.get_context("fork")
    workers = [context.Process(target=read_share, args=(pickled, i)) for i in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 3
    assert Counted.fetched.value == SIZE


def test_a_mix_keeps_a_relative_cache(manifest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mix = tfdsname.Mix([{"dataset": URL, "manifest": manifest}], cache="c", cache_limit=1 << 24)
    first = list(mix.records())
    monkeypatch.chdir(tmp_path / "c")
    assert list(pickle.loads(pickle.dumps(mix)).records()) == first
    assert Counted.fetched.value == SIZE


def test_servers_share_nothing(tmp_path, monkeypatch):
    def choices(server):
        return {"manifest": tmp_path / f"{server}.json", "storage_options": {"server": server}}

    monkeypatch.setenv("TFDSNAME_CACHE", str(tmp_path / "c"))
    for server in "ab":
        tfdsname.index(URL, offsets=False, **choices(server))
    Counted.fetched.value = 0
    for server in "abab":
        rows = tfdsname.open_dataset(URL, **choices(server)).records()
        assert {json.loads(row)[0] for row in rows} == {server}
    assert Counted.fetched.value == 2 * SIZE


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"cache": True}, "cache must be"),
        ({"cache": "c", "cache_limit": "1G"}, "number of bytes"),
        ({"cache": "c", "cache_limit": 0}, "from 1"),
        ({"cache_limit": 1}, "needs cache"),
    ],
)
def test_bad_arguments(manifest, choices, message):
    with pytest.raises((TypeError, tfdsname.Error), match=message):
        tfdsname.open_dataset(URL, manifest=manifest, **choices)
