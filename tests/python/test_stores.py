import itertools
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path
from typing import NamedTuple

import fsspec
import pytest
import tfdsname
from stores import SECRET, Watched, s3_server, web_server
from tfdsname import StorageError

DATA = Path(__file__).parent.parent / "data"
SHARD = "written/digits/1.10.0/digits-train.tfrecord-00000-of-00002"
TOKEN = {"token": SECRET}
fsspec.register_implementation("watched", Watched)


class Store(NamedTuple):
    url: str
    options: dict | None
    folder: Path | None

    def put(self, path, content):
        """Behind the back of any cache."""
        if self.folder:
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(content)
        else:
            fsspec.filesystem("memory").pipe_file(f"/top/{path}", content)

    def upload(self, folder):
        for file in Path(folder).rglob("*"):
            if file.is_file():
                self.put(file, file.read_bytes())

    def open(self, path, **more):
        return tfdsname.open_dataset(f"{self.url}/{path}", storage_options=self.options, **more)

    def check(self, path, **more):
        return tfdsname.check(f"{self.url}/{path}", storage_options=self.options, **more)

    def expand(self, pattern):
        paths = tfdsname.expand(f"{self.url}/{pattern}", storage_options=self.options)
        return [path.removeprefix(f"{self.url}/") for path in paths]


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "FSSPEC_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setattr(Watched, "hook", lambda *_: None)
    yield
    fsspec.filesystem("memory").store.clear()


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    (folder / "bucket").mkdir()
    with s3_server(folder) as options:
        yield folder / "bucket", options


@pytest.fixture(params=["memory", "file", "watched", "s3"])
def store(request, tmp_path):
    if request.param == "s3":
        bucket, options = request.getfixturevalue("s3")
        made = Store(f"s3://bucket/{tmp_path.name}", options, bucket / tmp_path.name)
    else:
        made = {
            "memory": Store("memory://top", None, None),
            "file": Store(f"file://{tmp_path}/top", None, tmp_path / "top"),
            "watched": Store("watched://host/top", TOKEN, None),
        }[request.param]
    made.upload("written")
    return made


def only(*kinds):
    return pytest.mark.parametrize("store", kinds, indirect=True)


def local_records(split="all"):
    return list(tfdsname.open_dataset("./written/digits/1.10.0").plan(split).records())


def layout(store, name):
    shutil.copytree(DATA / "layouts" / name, name)
    store.upload(name)


def lines(store, count):
    """An indexed dataset whose lines take 1 KiB each."""
    made = [b'"%01021d"' % n for n in range(count)]
    store.put("lines/train-0.jsonl", b"\n".join(made) + b"\n")
    url = f"{store.url}/lines"
    assert tfdsname.index(url, manifest="index.json", storage_options=store.options)
    return store.open("lines", manifest="index.json"), made


def test_a_store_gives_what_the_disk_does(store):
    where = {"data_dir": f"{store.url}/written", "storage_options": store.options}
    listed = tfdsname.list_datasets(**where)
    assert [one.dir for one in listed] == [
        f"{store.url}/{one.dir}" for one in tfdsname.list_datasets()
    ]
    dataset, local = (
        tfdsname.open_dataset("digits:1.*.*", **where),
        tfdsname.open_dataset("digits:1.*.*"),
    )
    assert dataset == tfdsname.list_datasets("digits:1.10.0", **where)[0].open()
    assert list(dataset.paths(with_metadata=True)) == [
        f"{store.url}/{path}" for path in local.paths(with_metadata=True)
    ]
    assert list(dataset.plan("train[7:33]").records()) == local_records("train[7:33]")
    wanted = tfdsname.check(local, deep=True)
    assert wanted.records
    assert (
        tfdsname.check(dataset, deep=True, jobs=4) == dataset.plan("all").check(deep=True) == wanted
    )
    assert tfdsname.check(**where).files == tfdsname.check().files


def test_the_variable_may_hold_a_url(store, monkeypatch):
    monkeypatch.setenv("TFDS_DATA_DIR", f"{store.url}/written")
    dataset = tfdsname.open_dataset("digits:1.10.0", storage_options=store.options)
    assert dataset.dir == f"{store.url}/written/digits/1.10.0"


def test_damage_is_found(store):
    content = bytearray(Path(SHARD).read_bytes())
    content[-6] ^= 1
    store.put(SHARD, content)
    (finding,) = store.check("written/digits/1.10.0", deep=True).findings
    assert finding.path == f"{store.url}/{SHARD}"
    with pytest.raises(tfdsname.InputError, match="record"):
        list(store.open("written/digits/1.10.0").plan("train").records())


def test_wildcards_see_each_change(store):
    store.put("x/a.tar", b"1")
    assert store.expand("x/*.tar") == ["x/a.tar"]
    store.put("x/b::é c.tar", b"1")
    assert store.expand("x/*.tar") == ["x/a.tar", "x/b::é c.tar"]


def test_missing_is_not_found(store):
    for path in ("nothing", "nothing/at/all", f"{SHARD}/below"):
        with pytest.raises(tfdsname.NotFoundError):
            store.open(path)


def test_empty_metadata_is_bad_metadata(store):
    store.put("written/digits/1.10.0/dataset_info.json", b"")
    with pytest.raises(tfdsname.InputError):
        store.open("written/digits/1.10.0")


def test_footers_and_pickles(store):
    layout(store, "hf-parquet")
    dataset = store.open("hf-parquet")
    assert dataset.splits == tfdsname.open_dataset("./hf-parquet").splits
    plan = dataset.plan("train[3:]", worker=(1, 2))
    loaded = pickle.loads(pickle.dumps(plan))
    assert (loaded, hash(loaded), list(loaded)) == (plan, hash(plan), list(plan))
    assert loaded.check(deep=True)


@pytest.mark.parametrize("count", [63, 64, 65, 320])
@only("s3", "file")
def test_files_that_end_around_a_block(store, count):
    dataset, made = lines(store, count)
    assert list(dataset.plan("all").records()) == made


@only("s3", "file", "memory")
def test_a_file_that_is_replaced_while_it_is_read_fails(store):
    """No checksum shows it, as the dataset has no index."""
    header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (40, 1048576)}".ljust(117)
    start = b"\x93NUMPY\1\0\x76\0" + header + b"\n"
    store.put("rows/train-0.npy", start + b"a" * (40 << 20))
    rows = store.open("rows").records("train")
    assert rows[0][0] == ord("a")
    store.put("rows/train-0.npy", start + b"b" * (40 << 20))
    if store.folder:
        os.utime(store.folder / "rows/train-0.npy", (1, 1))  # S3's times are in whole seconds
    with pytest.raises(StorageError, match="changed while"):
        rows[39]


@only("watched")
def test_a_footer_costs_small_reads(store):
    file = next((DATA / "layouts/hf-parquet/data").glob("train-00000-*")).read_bytes()
    store.put("big/train-0.parquet", file[:4] + bytes(20 << 20) + file[4:])
    sizes = []
    Watched.hook = lambda verb, path, size: sizes.append(size)
    assert store.open("big").splits["train"].examples
    assert 0 < sum(sizes) < 256 << 10


@only("file")
def test_a_deep_check_holds_one_block(store):
    dataset, _ = lines(store, 48 << 10)
    tracemalloc.start()
    try:
        assert tfdsname.check(dataset, deep=True)
        assert 1 << 20 < tracemalloc.get_traced_memory()[1] < 12 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("method", ["fork", "spawn"])
@only("s3")
def test_another_process_reads_a_plan(store, method):
    plan = store.open("written/digits/1.10.0").plan("all")
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(tfdsname.Plan.check, [plan], {"deep": True}).get(120).records


def test_a_mix_reads_from_a_store(store):
    def mix(top, **how):
        sources = {f"{top}/written/digits/{version}": 1 for version in ("1.10.0", "2.0.0")}
        return tfdsname.Mix(sources, seed=1, storage_options=store.options, **how)

    how = {"lanes": 3, "window": 4}
    assert list(mix(store.url, **how).records(stop=300)) == list(mix(".", **how).records(stop=300))
    with pytest.warns(tfdsname.DatasetWarning, match="without lanes is slow"):
        scattered = mix(store.url).records(stop=20)
    assert list(scattered) == list(mix(".").records(stop=20))


@only("s3", "file")
def test_both_sides_of_a_fork_read_on(store):
    dataset, made = lines(store, 2000)
    records = dataset.plan("all").records()
    assert list(itertools.islice(records, 5)) == made[:5]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(list(records) != made[5:]), daemon=True
    )
    child.start()
    child.join(120)
    assert (child.exitcode, list(records)) == (0, made[5:])


@pytest.mark.parametrize("ending", ["os._exit(0)", "sys.exit()"])
@only("s3")
def test_a_child_leaves_its_parents_connections_alone(store, ending):
    """A socket that is open, but that epoll no longer watches, stalls the next request on it."""
    program = rf"""if True:
        import gc, os, re, sys, tfdsname
        from fsspec.asyn import get_loop, sync
        from pathlib import Path

        async def collect():
            gc.collect()

        def watched():
            infos = [Path("/proc/self/fdinfo", fd) for fd in os.listdir("/proc/self/fd")]
            text = "".join(info.read_text() for info in infos if info.exists())
            return set(re.findall(r"tfd: +(\d+)", text))

        def check():
            url = "{store.url}/written/digits/1.10.0"
            assert tfdsname.check(url, storage_options={store.options!r})

        gc.disable()
        check()
        before = {{fd: os.readlink(f"/proc/self/fd/{{fd}}") for fd in watched()}}
        assert before
        if not os.fork():
            check()
            sync(get_loop(), collect)  # s3fs closes a session only if this is in a loop's thread
            check()
            {ending}
        assert os.wait()[1] == 0
        for fd in before.keys() - watched():
            assert not os.path.realpath(f"/proc/self/fd/{{fd}}").endswith(before[fd])
        check()
    """
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


@pytest.mark.parametrize("pages", ["none", "blank", "home"])
def test_a_server_without_listings_denies_no_file(pages):
    if pages == "blank":
        for folder in [Path(), *Path(SHARD).parents]:
            (folder / "index.html").write_text("<html></html>")
    if pages == "home":
        Path("index.html").write_text('<a href="about.html">about</a>')

    def status_of(path):
        folder = Path(f".{path}")
        return 404 if folder.is_dir() and not (folder / "index.html").exists() else None

    with web_server(Path.cwd(), status_of) as url:
        for call in (tfdsname.open_dataset, tfdsname.check):
            for path in (SHARD, "written/digits/1.10.0", "written/digits/1.10.0/*.json"):
                with pytest.raises(StorageError, match="gives no listing"):
                    call(f"{url}/{path}")


@pytest.mark.parametrize("hidden", [(), ("/",)])
def test_a_server_with_listings_says_what_is_absent(hidden):
    Path("written/digits/1.10.0/empty").mkdir()
    with web_server(Path.cwd(), lambda path: 404 if path in hidden else None) as url:
        assert tfdsname.check(f"{url}/written/digits/1.10.0").files
        assert tfdsname.open_dataset("digits:1.10.0", data_dir=f"{url}/written").splits
        for path in ("written/nothing", "written/nothing/at/all", f"{SHARD}x"):
            with pytest.raises(tfdsname.NotFoundError):
                tfdsname.open_dataset(f"{url}/{path}")


@pytest.mark.parametrize("status", [403, 500])
def test_a_listed_file_that_fails_is_not_missing(status):
    with (
        web_server(Path.cwd(), lambda path: status if path.endswith(SHARD) else None) as url,
        pytest.raises(StorageError, match=f"Error: {status}"),
    ):
        tfdsname.check(f"{url}/written/digits/1.10.0")


@only("s3")
def test_wrong_credentials_are_no_empty_bucket(store):
    refused = store._replace(options={**store.options, "secret": "another-dummy"})
    for call in (refused.open, refused.check, refused.expand):
        with pytest.raises(StorageError, match=r"can't list s3://bucket/.*PermissionError"):
            call("written/*")
    with pytest.raises(StorageError, match="PermissionError"):
        refused.open("written/digits/1.10.0")


@pytest.mark.parametrize(("verb", "end"), [("ls", "1.10.0"), ("cat", "00001-of-00002")])
@only("watched")
def test_a_forbidden_place_fails(store, verb, end):
    def refuse(asked, path, size):
        if asked == verb and path.endswith(end):
            raise PermissionError(f"no entry to https://me:pass@h/x?sig=abc with {SECRET}\udcff")

    Watched.hook = refuse
    with pytest.raises(StorageError, match="PermissionError: no entry") as caught:
        list(store.open("written/digits/1.10.0").plan("all").records())
    assert not any(secret in str(caught.value) for secret in (SECRET, "me:pass", "sig=abc"))
    if verb == "ls":
        with pytest.raises(StorageError, match="no entry"):
            store.check("written/digits")
    else:
        report = store.check("written/digits/1.10.0", deep=True, jobs=3)
        assert not report
        assert ["no entry" in finding.message for finding in report.findings] == [True, True]


@only("watched")
def test_secrets_are_only_in_the_pickles_that_need_them(store):
    listed = tfdsname.list_datasets(
        "digits", data_dir=f"{store.url}/written", storage_options=TOKEN
    )
    dataset = pickle.loads(pickle.dumps(listed[0])).open()
    assert SECRET not in repr([listed, dataset, dataset.plan("all"), dataset.paths()])
    local = tfdsname.open_dataset("digits", storage_options=TOKEN)
    assert SECRET.encode() not in pickle.dumps(local)
    with pytest.raises(StorageError, match=r"refuses the token \*\*\*$"):
        tfdsname.open_dataset(dataset.dir, storage_options={"token": "a-wrong-one"})
    with pytest.raises(TypeError, match="already"):
        tfdsname.check(dataset, storage_options=TOKEN)
    with pytest.raises(TypeError, match="mapping"):
        tfdsname.open_dataset("digits", storage_options="anon")


@pytest.mark.parametrize(
    "call",
    [
        lambda store: store.open("written/digits/1.10.0").plan("test").check(),
        lambda store: list(store.open("written/digits/1.10.0").plan("test").records()),
        lambda store: store.check("written/digits/1.10.0", deep=True),
        lambda store: store.expand("written/*/*/*.json"),
        lambda store: tfdsname.list_datasets(data_dir=store.url, storage_options=TOKEN),
        lambda store: tfdsname.open_dataset("digit", data_dir=store.url, storage_options=TOKEN),
    ],
)
@pytest.mark.filterwarnings("ignore::tfdsname.DatasetWarning")
@only("watched")
def test_ctrl_c_interrupts_at_any_request(store, call):
    for fatal in itertools.count():
        requests = itertools.count()

        def interrupt(*_, requests=requests, fatal=fatal):
            if next(requests) == fatal:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        Watched.hook = interrupt
        try:
            call(store)
        except KeyboardInterrupt:
            continue
        except tfdsname.NotFoundError:
            pass
        assert 0 < next(requests) <= fatal
        return


@only("file")
def test_links_are_followed(store):
    (store.folder / "link").symlink_to("written/digits")
    (store.folder / "written/digits/1.10.0/nowhere").symlink_to("gone")
    (store.folder / SHARD).unlink()
    (store.folder / SHARD).symlink_to(Path(SHARD).absolute())
    assert store.check("link/1.10.0", deep=True)
    assert store.expand("l*/1.10.0/dataset_info.json") == ["link/1.10.0/dataset_info.json"]


def test_an_archive_is_named_in_the_options():
    archive = shutil.make_archive("a", "zip", "written/digits/1.10.0")
    options = {"fo": f"file://{os.path.abspath(archive)}"}
    dataset = tfdsname.open_dataset("zip:///", storage_options=options)
    assert list(dataset.plan("all").records()) == local_records()
    with pytest.raises(StorageError, match=r"chained.*storage_options"):
        tfdsname.list_datasets(data_dir=f"zip://written::{options['fo']}")
    for chain in (f"zip://::{options['fo']}", "simplecache::memory://top"):
        with pytest.raises(StorageError, match="chained"):
            tfdsname.check(chain)


@pytest.mark.parametrize(
    ("absent", "url", "words"),
    [
        ("fsspec", "memory://b/d", "pip install fsspec"),
        ("s3fs", "s3://b/d", "Install s3fs"),
        ("s3fs", "nosuch://b/d", "fsspec does not know it"),
    ],
)
def test_the_error_says_what_to_install(absent, url, words):
    program = f"""if True:
        import sys, tfdsname
        tfdsname.check("digits", deep=True)
        list(tfdsname.expand("s3://b/x@2"))
        assert "fsspec" not in sys.modules
        sys.modules[{absent!r}] = None
        try:
            tfdsname.open_dataset({url!r})
        except tfdsname.StorageError as error:
            print(error.hint)
    """
    assert words in subprocess.check_output([sys.executable, "-c", program], text=True)
