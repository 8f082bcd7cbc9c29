"""Stores for test_stores.py. Nothing here may skip: fsspec, s3fs and rclone are required."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from fsspec.implementations.memory import MemoryFileSystem

SECRET = "dummy-secret-of-the-tests"


class Watched(MemoryFileSystem):
    """watched://HOST/PATH is memory://PATH. It tells `hook` of each request."""

    protocol = "watched"
    hook = None

    def __init__(self, host, token=None):
        super().__init__()
        if (host, token) != ("host", SECRET):
            raise PermissionError(f"{host} refuses the token {token}")

    @staticmethod
    def _get_kwargs_from_urls(url):
        return {"host": url.split("/")[2]}

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("watched://host"))

    def ls(self, path, detail=True):
        Watched.hook("ls", path, 0)
        return super().ls(path, detail)

    def cat_file(self, path, start, end):
        Watched.hook("cat", path, min(end, self.size(path)) - start)
        return super().cat_file(path, start, end)


@contextmanager
def s3_server(folder):
    """Serves each directory in `folder` as a bucket on loopback, and gives s3fs's options."""
    program = shutil.which("rclone", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    assert program, "these tests need rclone 1.65 or later, for `rclone serve s3`"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "serve", "s3", folder, "--addr", f"127.0.0.1:{port}"]
    command += ["--auth-key", f"test,{SECRET}", "--dir-cache-time", "0", "--config", ""]
    command += ["--etag-hash", ""]  # or it reads a whole file for each range
    with subprocess.Popen(command, env={"HOME": folder}, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(300):
                assert process.poll() is None, f"{program} can't serve S3"
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield {
                "endpoint_url": f"http://127.0.0.1:{port}",
                "key": "test",
                "secret": SECRET,
                "client_kwargs": {"region_name": "us-east-1"},
            }
        finally:
            process.kill()


@contextmanager
def web_server(folder, status_of):
    """Serves `folder` on loopback, but answers with the status that `status_of` gives a path."""

    class Handler(SimpleHTTPRequestHandler):
        def send_head(self):
            status = status_of(self.path)
            return self.send_error(status) if status else super().send_head()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
