"""Just enough of S3 to serve a directory on loopback, with the faults that real stores have."""

import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

REGION = "eu-west-1"
PIECE = 1 << 16
DROP = "drop"  # the connection ends without an answer


@dataclass
class Store:
    """`sends(key, offset, length)` says after how many bytes of a body the connection breaks."""

    bucket: Path
    sends: Callable = lambda key, offset, length: length
    forbids: Callable = lambda key: False
    loses: Callable = lambda key: False  # such a key is still listed
    fails: Callable = lambda method, key: None  # gives a status or DROP; it may also wait
    delay: float = 0  # seconds before each answer
    lists_dates: bool = True  # or else listings have another date than objects do
    is_public: bool = False  # then it knows no key, and refuses what is signed
    is_elsewhere: bool = False  # objects are 301 until the bucket's region has been asked for
    statuses: list = field(default_factory=list)
    pieces: list = field(default_factory=list)  # the lengths of what went out, so what was fetched
    endpoint: str = ""


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", headers=None, sent=None):
        self.server.store.statuses.append(status)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        with suppress(ConnectionError):
            self.end_headers()
            if self.command == "GET":
                self.send_body(memoryview(body)[:sent])

    def send_body(self, body):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, PIECE)
        for at in range(0, len(body), PIECE):
            self.server.store.pieces.append(self.wfile.write(body[at : at + PIECE]))

    def refuse(self, status, code):
        body = f"<Error><Code>{code}</Code><Message>{code}</Message></Error>"
        self.answer(status, body.encode(), {"x-amz-bucket-region": REGION})

    def send_listing(self, store, prefix, is_flat):
        entries = set()
        for path in (store.bucket / prefix.rpartition("/")[0]).rglob("*"):
            key = str(path.relative_to(store.bucket))
            if not path.is_file() or not key.startswith(prefix):
                continue
            if is_flat and (end := key.find("/", len(prefix)) + 1):
                entries.add(
                    f"<CommonPrefixes><Prefix>{escape(key[:end])}</Prefix></CommonPrefixes>"
                )
            else:
                date = time.gmtime(path.stat().st_mtime if store.lists_dates else 10**8)
                entries.add(
                    f"<Contents><Key>{escape(key)}</Key><Size>{path.stat().st_size}</Size>"
                    f"<LastModified>{time.strftime('%FT%TZ', date)}</LastModified></Contents>"
                )
        body = "<IsTruncated>false</IsTruncated>" + "".join(sorted(entries))
        self.answer(200, f"<ListBucketResult>{body}</ListBucketResult>".encode())

    def send_object(self, store, key):
        path = store.bucket / key
        status = path.stat()
        headers = {"Last-Modified": self.date_time_string(status.st_mtime)}
        part = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        start = int(part[1]) if part else 0
        with path.open("rb") as file:
            if key.endswith(".json") and file.read(2) == b"\x1f\x8b":
                headers["Content-Encoding"] = "gzip"
            if self.command == "HEAD":
                self.answer(200, headers={**headers, "Content-Length": status.st_size})
                return
            file.seek(start)
            body = file.read(int(part[2]) + 1 - start if part and part[2] else None)
        if part:
            headers["Content-Range"] = f"bytes {start}-{start + len(body) - 1}/{status.st_size}"
        self.answer(206 if part else 200, body, headers, store.sends(key, start, len(body)))

    def do_GET(self):
        store = self.server.store
        url = urlsplit(self.path)
        query = parse_qs(url.query, keep_blank_values=True)
        key = unquote(url.path)[1:].partition("/")[2]
        time.sleep(store.delay)
        if failure := store.fails(self.command, key):
            if failure != DROP:
                self.refuse(failure, "SlowDown")
        elif store.is_public and "Authorization" in self.headers:
            self.refuse(403, "InvalidAccessKeyId")
        elif not key and (self.command == "HEAD" or "location" in query):
            store.is_elsewhere = False
            body = f"<LocationConstraint>{REGION}</LocationConstraint>"
            self.answer(200, body.encode(), {"x-amz-bucket-region": REGION})
        elif not key:
            self.send_listing(store, query.get("prefix", [""])[0], query.get("delimiter") == ["/"])
        elif store.is_elsewhere:
            self.refuse(301, "PermanentRedirect")
        elif store.forbids(key):
            self.refuse(403, "AccessDenied")
        elif store.loses(key) or not (store.bucket / key).is_file():
            self.refuse(404, "NoSuchKey")
        else:
            self.send_object(store, key)

    def do_HEAD(self):
        self.do_GET()


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def faulty(bucket, **faults):
    """Gives the Store. Every bucket's name leads to the directory `bucket`."""
    with Server(("127.0.0.1", 0), Handler) as server:
        server.store = Store(bucket, endpoint=f"http://127.0.0.1:{server.server_port}", **faults)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server.store
        finally:
            server.shutdown()
