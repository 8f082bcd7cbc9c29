"""A store in this process that fails, stalls and swaps objects."""

import errno
import io
import os
import pickle
import signal
import socket
import threading
import urllib.error

import fsspec
import pytest
import tfdsname
from tfdsname import StorageError
from tfdsname._transient import is_transient

URL = "faulty://b/d"


class Faulty(fsspec.AbstractFileSystem):
    """It tells `hook` of each request, and keeps them in `requests`."""

    protocol = "faulty"

    @classmethod
    def put(cls, name, content):
        cls.files[f"b/d/{name}"] = (content, str(next(cls.etags)))

    def _asked(self, *request):
        Faulty.requests.append(request)
        Faulty.hook(*request[:2])

    def _describe(self, path):
        content, etag = self.files[path]
        return {"name": path, "type": "file", "size": len(content), "ETag": etag}

    def ls(self, path, detail=True):
        self._asked("ls", 0)
        if path == "b":
            return [{"name": "b/d", "type": "directory", "size": 0}]
        return [self._describe(name) for name in self.files if path == "b/d"]

    def info(self, path):
        return self._describe(path)

    def cat_file(self, path, start, end):
        self._asked("cat", start, end)
        return self.files[path][0][start:end]


fsspec.register_implementation("faulty", Faulty)


def npy(rows, fill=b"a"):
    header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (%d, 1024)}" % rows
    return b"\x93NUMPY\1\0\x76\0" + header.ljust(117) + b"\n" + fill * (rows * 1024)


def read_all():
    return [bytes(row) for row in tfdsname.open_dataset(URL).plan("train").records()]


def reads():
    return [request[1:] for request in Faulty.requests if request[0] == "cat"]


@pytest.fixture(autouse=True)
def store(monkeypatch):
    monkeypatch.delenv("TFDSNAME_RETRY_SECONDS", raising=False)
    Faulty.files, Faulty.requests, Faulty.etags = {}, [], iter(range(1, 1000))
    Faulty.hook = lambda *_: None
    Faulty.put("train-0.npy", npy(2000))


def http_error(status):
    return urllib.error.HTTPError("", status, "", None, io.BytesIO())


def caused_by(cause):
    error = OSError(errno.EIO, "failed")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "may_pass"),
    [
        (ConnectionResetError(), True),
        (TimeoutError(), True),
        (caused_by(http_error(429)), True),
        (http_error(503), True),
        (http_error(403), False),
        (FileNotFoundError(), False),
        (caused_by(socket.gaierror(socket.EAI_NONAME, "")), False),
        (OSError("503 SlowDown: connection reset"), False),
    ],
)
def test_codes_decide_what_is_tried_again(error, may_pass):
    assert is_transient(error) == may_pass


@pytest.mark.parametrize("verb", ["ls", "cat"])
def test_throttling_passes(verb):
    failed = set()

    def throttle(asked, start):
        if asked == verb and start not in failed:
            failed.add(start)
            raise http_error(503)

    Faulty.hook = throttle
    assert read_all() == [b"a" * 1024] * 2000
    assert failed


def test_retries_end(monkeypatch):
    def reset(*_):
        raise ConnectionResetError

    Faulty.hook = reset
    monkeypatch.setenv("TFDSNAME_RETRY_SECONDS", "0.2")
    with pytest.raises(StorageError, match=r"ConnectionResetError \(tried \d times\)"):
        read_all()


def test_a_swapped_object_is_an_error():
    def swap(verb, start):
        if start > 1 << 16:
            Faulty.put("train-0.npy", npy(2000, b"b"))

    Faulty.hook = swap
    with pytest.raises(StorageError, match="changed while it was being read"):
        read_all()


def test_a_header_costs_one_short_range():
    assert tfdsname.open_dataset(URL).splits["train"].examples == 2000
    assert reads() == [(0, 1 << 16)]


CALLS = {
    "count": lambda: tfdsname.open_dataset(URL).splits,
    "check": lambda: tfdsname.check(URL),
    "index": lambda: tfdsname.index(URL, manifest="index.json"),
}


@pytest.mark.parametrize("call", CALLS)
def test_32_requests_overlap(call):
    for i in range(32):
        Faulty.put(f"train-{i}.npy", npy(1))
    together, met = threading.Barrier(32, lambda: met.append(True)), []
    Faulty.hook = lambda verb, _: verb == "cat" and not met and together.wait(60)
    assert CALLS[call]()
    assert met


@pytest.fixture
def stall():
    """Waits until the test is over."""
    over = threading.Event()
    yield over.wait
    over.set()


@pytest.mark.parametrize("verb", ["ls", "cat"])
@pytest.mark.parametrize("call", [*CALLS, "read", "by number"])
def test_ctrl_c_ends_a_stall(call, verb, stall):
    dataset = tfdsname.open_dataset(URL)
    plan, records = dataset.plan("train"), dataset.records("train")
    calls = {**CALLS, "read": lambda: list(plan.records()), "by number": lambda: records[7]}
    first = threading.Lock()

    def interrupt(asked, _):
        if asked == verb:
            if first.acquire(blocking=False):
                os.kill(os.getpid(), signal.SIGINT)
            stall()

    Faulty.hook = interrupt
    with pytest.raises(KeyboardInterrupt):
        calls[call]()


@pytest.mark.parametrize("verb", ["ls", "cat"])
@pytest.mark.parametrize("fault", ["stall", "throttle"])
def test_a_progress_function_ends_a_wait(verb, fault, stall):
    waiting = threading.Event()

    def fail(asked, _):
        if asked == verb:
            waiting.set()
            if fault == "stall":
                stall()
            raise http_error(429)

    def progress(*_):
        if waiting.is_set():
            raise ZeroDivisionError

    Faulty.hook = fail
    with pytest.raises(ZeroDivisionError):
        tfdsname.check(URL, progress=progress)


@pytest.mark.parametrize("kind", ["plan", "records"])
def test_a_pickle_carries_the_counts(kind):
    Faulty.put("train-1.npy", npy(3))
    made = getattr(tfdsname.open_dataset(URL), kind)("train[5:]")
    Faulty.requests.clear()
    loaded = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(made))))
    assert reads() == []
    assert (len(loaded), loaded[-1]) == (len(made), made[-1])


def test_a_pickle_counts_a_new_version_again():
    plan = tfdsname.open_dataset(URL).plan("train")
    Faulty.put("train-0.npy", npy(2000, b"b"))
    Faulty.requests.clear()
    assert list(pickle.loads(pickle.dumps(plan))) == list(plan)
    assert reads()
    Faulty.put("train-0.npy", npy(2000).replace(b"(2000, 1024)", b"(1000, 2048)"))
    with pytest.raises(tfdsname.Error, match="changed since"):
        pickle.loads(pickle.dumps(plan))
