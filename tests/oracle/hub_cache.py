"""Usage: hub_cache.py TFDSNAME  Finds and checks what huggingface_hub fetched from a mock Hub."""

import gzip
import hashlib
import json
import os
import struct
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

TOOL = Path(sys.argv[1]).resolve()
OLD, NEW, PULL = (hashlib.sha1(word).hexdigest() for word in (b"old", b"new", b"pull"))
REFS = {"main": NEW, "v1.0": OLD, "refs/pr/1": PULL}
SHARDS = {"train": 4, "validation": 2}
ROWS = 5


def corpus(commit):
    files = {}
    card = "---\nconfigs:\n"
    for config in ("en", "en.noblocklist", "realnewslike"):
        card += f"- config_name: {config}\n  data_files:\n"
        for split, count in SHARDS.items():
            card += f"  - split: {split}\n    path: {config}/c4-{split}.*.json.gz\n"
            for i in range(count):
                name = f"{config}/c4-{split}.{i:05}-of-{count:05}.json.gz"
                rows = (json.dumps({"text": f"{commit} {name} {n}"}) + "\n" for n in range(ROWS))
                files[name] = gzip.compress("".join(rows).encode(), mtime=0)
    return {**files, "README.md": f"{card}---\n".encode(), ".gitattributes": b"*.gz filter=lfs\n"}


def model(commit):
    header = json.dumps({"w": {"dtype": "U8", "shape": [40], "data_offsets": [0, 40]}}).encode()
    weights = struct.pack("<Q", len(header)) + header + commit.encode()
    return {"config.json": b"{}", "model.safetensors": weights}


REPOSITORIES = {"allenai/c4": corpus, "Some-Org/Birch-v1.5": model, "gpt2": model}


def describe(path, data):
    blob = hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
    entry = {"type": "file", "path": path, "size": len(data), "oid": blob}
    if path.endswith((".gz", ".safetensors")):
        digest = hashlib.sha256(data).hexdigest()
        entry["lfs"] = {"oid": digest, "size": len(data), "pointerSize": 130}
    return entry


class Hub(BaseHTTPRequestHandler):
    def answer(self):
        """The body and the headers."""
        path = urlsplit(self.path).path
        name = next(name for name in REPOSITORIES if f"/{name}/" in path + "/")
        verb, revision, *rest = path.partition(f"/{name}/")[2].split("/", 2)
        commit = REFS.get(unquote(revision), revision)
        files = REPOSITORIES[name](commit)
        if verb == "revision":
            siblings = [{"rfilename": file} for file in files]
            return json.dumps({"id": name, "sha": commit, "siblings": siblings}).encode(), {}
        if verb == "tree":
            return json.dumps([describe(*file) for file in files.items()]).encode(), {}
        entry = describe(rest[0], files[rest[0]])
        etag = entry.get("lfs", entry)["oid"]
        return files[rest[0]], {"X-Repo-Commit": commit, "ETag": f'"{etag}"'}

    def do_GET(self):
        body, headers = self.answer()
        self.send_response(200)
        for header in {**headers, "Content-Length": len(body)}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


def run(*arguments, status=0):
    done = subprocess.run([TOOL, *arguments], capture_output=True, text=True)
    assert done.returncode == status, (arguments, done)
    assert status or "warning" not in done.stdout + done.stderr, (arguments, done)
    return done.stdout + done.stderr if arguments[0] == "check" else done.stdout


@contextmanager
def changed(blob, data):
    before = blob.read_bytes()
    blob.chmod(0o644)
    blob.write_bytes(data)
    yield
    blob.write_bytes(before)


@contextmanager
def lost(path, work):
    path.rename(work / "aside")
    yield
    (work / "aside").rename(path)


def test_revisions(download):
    for revision in (*REFS, OLD):
        snapshot = download("allenai/c4", revision=revision)
        assert run("dir", f"huggingface:allenai__c4/en/revision={revision}") == f"{snapshot}\n"
    assert run("dir", "huggingface:c4/en") == f"{download('allenai/c4')}\n"


def test_reading(snapshot):
    import tfdsname

    name = "huggingface:allenai__c4/en"
    shards = sorted(snapshot.glob("en/c4-train*"))
    rows = b"".join(gzip.decompress(shard.read_bytes()) for shard in shards)
    assert run("splits", name, "--get", "split,shards") == "train\t4\nvalidation\t2\n"
    plan = run("plan", name, "--split", "train", "--worker", "1/4")
    assert plan == f"{shards[1]}\t0\t{ROWS}\n", plan
    assert run("cat", name, "--split", "train") == rows.decode()
    records = tfdsname.open_dataset(name).plan("train").records()
    assert [bytes(record).strip() for record in records] == rows.splitlines()


def test_damage(snapshot, work):
    for name in (
        "huggingface:allenai__c4/en",
        "huggingface:c4/en",
        "huggingface:c4",
        "huggingface:",
    ):
        assert "no findings" in run("check", name)
        for shard in (snapshot / "en").glob("*-0000[03]-*"):
            blob = shard.resolve()
            # Only the digest tells a sound file of other rows.
            for data in (blob.read_bytes()[:-9], gzip.compress(b'{"text": "other"}\n')):
                with changed(blob, data):
                    assert shard.name in run("check", name, status=1)
            for path in (shard, blob):
                with lost(path, work):
                    assert shard.name in run("check", name, status=1)
                    run("plan", name, "--split", "all", status=1)
    run("check", "huggingface:allenai__c4/realnewslike", status=1)


def test_models(hub):
    for repository, name in (("Some-Org/Birch-v1.5", "some_org__birch_v1_5"), ("gpt2", "gpt2")):
        snapshot = Path(hub.snapshot_download(repository))
        assert run("dir", f"huggingface:{name}") == f"{snapshot}\n"
        assert f"huggingface:{name}\n" in run("list", "huggingface:", "--get", "reference")
        assert "no findings" in run("check", f"huggingface:{name}")
        blob = (snapshot / "model.safetensors").resolve()
        with changed(blob, blob.read_bytes()[:-1] + b"!"):
            assert "model.safetensors" in run("check", f"huggingface:{name}", status=1)


def test_roots(work):
    """Each variable in turn outranks those before it, and means what it does to the library."""
    ask = "from huggingface_hub import constants; print(constants.HF_HUB_CACHE)"
    cache = Path(os.environ["HF_HOME"], "hub")
    env = {**os.environ, "PLACE": str(work / "place")}
    del env["HF_HOME"]
    for variable, value in (
        ("HOME", str(work / "home")),
        ("XDG_CACHE_HOME", "~/xdg"),
        ("HF_HOME", "$PLACE/$NOT_SET"),
        ("HUGGINGFACE_HUB_CACHE", "${PLACE}x/$"),
        ("HF_HUB_CACHE", "~/a~/${NOT_SET}"),
    ):
        env[variable] = value
        root = Path(subprocess.check_output([sys.executable, "-c", ask], env=env, text=True)[:-1])
        root.parent.mkdir(parents=True, exist_ok=True)
        root.symlink_to(cache)
        found = subprocess.check_output([TOOL, "dir", "huggingface:gpt2"], env=env, text=True)
        assert found == f"{root}/models--gpt2/snapshots/{NEW}\n", (variable, found)


def main(work, port):
    for variable in list(os.environ):
        if variable.startswith(("HF_", "HUGGING", "XDG_", "TFDS")) or "proxy" in variable.lower():
            del os.environ[variable]
    os.environ.update(HOME=str(work), HF_HOME=str(work / "hf"), HF_HUB_DISABLE_TELEMETRY="1")
    os.environ.update(HF_ENDPOINT=f"http://127.0.0.1:{port}", HF_HUB_DISABLE_XET="1")
    os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1")
    import huggingface_hub as hub  # It reads the environment on import.

    def download(name, **more):
        wanted = ["README.md", "en/*"]
        return Path(hub.snapshot_download(name, repo_type="dataset", allow_patterns=wanted, **more))

    test_revisions(download)
    test_models(hub)
    test_reading(download("allenai/c4"))
    test_damage(download("allenai/c4"), work)
    test_roots(work)
    print(f"hub cache: agrees with huggingface_hub {hub.__version__}")


with tempfile.TemporaryDirectory() as folder, ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    main(Path(folder).resolve(), server.server_port)
