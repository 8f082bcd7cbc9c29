"""remote.py SERVER CLIENT...: holds answers from an S3 server on loopback equal to local ones."""

import gzip
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from sessions import ROOT, finish, run, scratch

SECRET = "test-secret-key"
ODD = 'it\'s "odd", a:b $(c);d'
# Each command, and the most calls of rclone that it may take.
SAME = [
    ("list --json", 2),
    ("list 'digits:1.*.*' --get dir", 1),
    ("dir web_corpus", 2),
    ("splits web_corpus/all+mt:3.0.1", 2),
    ("paths web_corpus:3.0.1 --worker 1/2", 3),
    ("paths many", 2),
    ("plan digits --split 'train[10%:]' --worker 1/3", 2),
    ('plan "$TFDS_DATA_DIR/clicks/1.0.0"', 2),
    ("check --json", 3),
    ("check many --json", 3),
    ("check web_corpus --json", 4),
    ("check --deep digits:1.0.0 --json", 7),
    ('check --deep "$TFDS_DATA_DIR/loose" --json', 6),
    ('check "$TFDS_DATA_DIR/loose/x.parquet"', 4),
    ('check "$TFDS_DATA_DIR/many/1.0.0/many-train.tfrecord@5000"', 2),
    ('expand "$TFDS_DATA_DIR/many/1.0.0/many-train.tfrecord@*"', 1),
    ('expand "$TFDS_DATA_DIR/*/1.*/*-test*0-of*"', 1),
    ('expand "$TFDS_DATA_DIR/nothing*"', 1),
    ("dir digit", 12),
    ("dir digits:9.0.0", 3),
    ('list --data-dir "$TFDS_DATA_DIR/nowhere"', 4),
]
FORMATS = [
    "../layouts/array_record/kelp_heath-train.array_record-00000-of-00004",
    "../layouts/mds/train/shard.00000.mds",
    "arrow/file.arrow",
    "gguf/quantized.gguf",
    "jsonl/datasets.jsonl",
    "parquet/groups.parquet",
    "safetensors/dtypes.safetensors",
    "tar/webdataset.tar",
    "zip/torch.zip",
]
LARGE = 64 << 20


def fill(data):
    """Adds a split that takes several pages to list, and damage of several kinds."""
    many = data / "many/1.0.0"
    many.mkdir(parents=True)
    info = {"name": "many", "splits": [{"name": "train", "shardLengths": [1] * 5000}]}
    (many / "dataset_info.json").write_text(json.dumps(info))
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{0:064}\nsize 8123\n"
    for i in set(range(5000)) - {1000, 4999}:
        (many / f"many-train.tfrecord-{i:05}-of-05000").write_text(pointer if i % 900 == 7 else "x")
    with (data / "digits/1.0.0/digits-test.tfrecord-00001-of-00002").open("r+b") as shard:
        shard.truncate(100)
    (data / "digits/1.2.0/dataset_info.json").write_text("{")
    (data / "loose").mkdir()
    (data / "loose/x.parquet").write_bytes(
        b"PAR1" + bytes(300_000) + b"\x29\x0c\x16\0\0\5\0\0\0PAR1"
    )
    (data / "loose/y.parquet").write_bytes(b"PAR1" + bytes(300_000))


def fill_formats(folder):
    """A sound and a cut file of each format, and large files that are mostly a hole."""
    (folder / "large").mkdir(parents=True)
    samples = ROOT / "tests/data/containers"
    shards = {Path(name).suffix.split("-")[0]: (samples / name).read_bytes() for name in FORMATS}
    shards[".tar.gz"] = gzip.compress(shards[".tar"])
    shards[".jsonl.zst"] = subprocess.check_output(
        [sys.executable, ROOT / "tests/cli/zstd_frame.py", "17"], input=shards[".jsonl"]
    )
    for suffix, shard in shards.items():
        (folder / f"sound{suffix}").write_bytes(shard)
        (folder / f"cut{suffix}").write_bytes(shard[: len(shard) // 4])
    for name in ("x.safetensors", "x.gguf"):
        script = ROOT / "tests/cli/weights.py"
        subprocess.check_call([sys.executable, script, folder / "large" / name, str(LARGE)])
    with (folder / "large/x.parquet").open("wb") as out:
        out.write(shards[".parquet"])
        out.seek(LARGE)
        out.write(shards[".parquet"])


@contextmanager
def listener():
    """A port on loopback that accepts connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        yield silent.getsockname()[1]


@contextmanager
def server(program, folder, env):
    with listener() as port:
        pass
    command = [
        program,
        "serve",
        "s3",
        folder,
        "--addr",
        f"127.0.0.1:{port}",
        "--auth-key",
        f"test,{SECRET}",
    ]
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(200):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@contextmanager
def client(program, endpoint, **more):
    """A clean environment whose rclone logs its arguments, and then runs `program`."""
    with scratch() as (folder, env):
        for name in ("bin", "tmp"):
            (folder / name).mkdir()
        (folder / "calls").touch()
        shim = folder / "bin/rclone"
        shim.write_text(f'#!/bin/sh\necho "$$ $*" >>~/calls\nexec {program} "$@"\n')
        shim.chmod(0o755)
        env.update(
            AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY=SECRET, AWS_ENDPOINT_URL=endpoint
        )
        env.update(AWS_EC2_METADATA_DISABLED="true", AWS_REGION="us-east-1", TMPDIR=f"{folder}/tmp")
        yield folder, {**env, "TFDS_DATA_DIR": "s3://bucket/data", **more}


def shell(line, folder, env):
    done = run(["bash", "-e", "-o", "pipefail", "-c", line], folder, env)
    return done.returncode, done.stdout


def calls_in(folder):
    return (folder / "calls").read_text().splitlines()


def same_answer(program, command, most_calls, url="s3://bucket/data", local="data"):
    named = {"TYPE": "s3", "PROVIDER": "Other", "ENV_AUTH": "true", "ENDPOINT": ENDPOINT}
    more = {f"RCLONE_CONFIG_MINE_{key}": value for key, value in named.items()}
    with client(program, ENDPOINT, **more, RCLONE_ABSOLUTE="true") as (folder, env):
        wanted = shell(f"tfdsname {command}", folder, {**env, "TFDS_DATA_DIR": f"{BUCKET}/{local}"})
        got = shell(f"tfdsname {command}", folder, {**env, "TFDS_DATA_DIR": url})
        calls = calls_in(folder)
        if got != (wanted[0], wanted[1].replace(f"{BUCKET}/{local}", url)):
            return f"got {got}"[:1500] + f"\nwanted {wanted}"[:1500]
        if not 0 < len(calls) <= most_calls or SECRET in "".join(calls):
            return "\n".join(["unexpected calls:", *calls])
        if any((folder / "tmp").iterdir()) or ("--deep" in command and " copy " in "".join(calls)):
            return "it used temporary files"
    return None


def same_damage(program):
    """Each cut file is found, and nothing else is, in the words of a local check."""
    command = 'tfdsname check --deep "$TFDS_DATA_DIR/*.*" --get path,kind,message 2>/dev/null'
    url = "s3://bucket/formats"
    with client(program, ENDPOINT, TFDS_DATA_DIR=url) as (folder, env):
        _, wanted = shell(command, folder, {**env, "TFDS_DATA_DIR": f"{BUCKET}/formats"})
        status, got = shell(command, folder, env)
    cut = sorted(f"{url}/{path.name}" for path in BUCKET.glob("formats/cut*"))
    found = sorted(line.split("\t")[0] for line in got.splitlines())
    same = got == wanted.replace(f"{BUCKET}/formats", url)
    return None if status == 1 and same and found == cut else f"got {got}\nwanted {wanted}"


def fetches_little(program, name):
    """tee keeps what rclone hands over, and ends with its reader."""
    keeping = f"""sh -c '{program} "$@" | tee --output-error=exit -a ~/fetched' sh"""
    with client(keeping, ENDPOINT) as (folder, env):
        answer = shell(f"tfdsname check --deep s3://bucket/formats/large/{name}", folder, env)
        fetched = (folder / "fetched").stat().st_size
    sound = answer == (0, "checked 1 file by container marks: no findings\n")
    return None if sound and 0 < fetched < LARGE // 16 else f"{fetched} bytes: {answer}"


def unreadable(
    program,
    endpoint,
    cause,
    commands=("list", "paths digits", "check digits", "expand $TFDS_DATA_DIR/x@*"),
    **more,
):
    with client(program, endpoint, **more) as (folder, env):
        for command in commands:
            status, output = shell(f"timeout 100 tfdsname {command}", folder, env)
            leaked = env["AWS_SECRET_ACCESS_KEY"] in output or "hunter2" in output
            if status != 3 or leaked or not re.match(rf"tfdsname: error: .*({cause})", output):
                return f"{command}: {status} {output}"
    return None


def vanishing(program):
    """An object that is listed and then gone, as `rclone cat` shows it: no bytes, and status 0."""
    hiding = f"""sh -c 'case "$*" in *train*00001-of*) ;; *) exec {program} "$@" ;; esac' sh"""
    with client(hiding, ENDPOINT) as (folder, env):
        status, output = shell("tfdsname check --deep digits:1.10.0 --get kind", folder, env)
    return None if status == 3 and output.startswith("unreadable\n") else output


def interrupted(program, silent):
    with client(program, silent) as (folder, env):
        with subprocess.Popen(["tfdsname", "list"], env=env) as process:
            while not calls_in(folder) and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
        state = Path("/proc", calls_in(folder)[0].split()[0], "stat")
        for _ in range(40):
            with suppress(OSError):
                if ") Z " not in state.read_text():
                    time.sleep(0.05)
                    continue
            return None
    return "rclone outlived tfdsname"


def recipe(program):
    page = (ROOT / "man/tfdsname-remote.7").read_text()
    script = re.search(r"^\.Bd -literal[^\n]*\n(export .*?)^\.Ed", page, re.DOTALL | re.MULTILINE)[
        1
    ]
    named = {"TYPE": "s3", "PROVIDER": "Other", "ENV_AUTH": "true", "ENDPOINT": ENDPOINT}
    more = {f"RCLONE_CONFIG_STORE_{key}": value for key, value in named.items()}
    with client(program, ENDPOINT, **more) as (folder, env):
        status, output = shell(script.replace(r"\e", "\\"), folder, env)
        copied = len(list((folder / "local").rglob("*tfrecord*")))
    return None if status == 0 and 0 < copied < 8 else f"{copied} files copied: {output}"


def arguments_only():
    """No server here speaks these, so a stand-in shows what rclone would have been given."""
    wanted = {
        f"gs://b,c/{ODD}": f"--fast-list|--|:gcs:b,c/{ODD}/|GCS_ENV_AUTH=true",
        "az://c/d": "--|:azureblob:c/d/|AZUREBLOB_ACCOUNT=me|AZUREBLOB_ENV_AUTH=true",
        "rclone://my store/d": "--|my store:d/",
    }
    settings = 'env | grep -oP "(?<=^RCLONE_).*_(ENV_AUTH|ACCOUNT)=.*" | sort'
    show = f"""sh -c '(printf "%s\\n" "$@"; {settings}) | paste -sd"|" >~/given' sh"""
    with client(show, ENDPOINT, AZURE_STORAGE_ACCOUNT="me") as (folder, env):
        for url, ending in wanted.items():
            run(["tfdsname", "list", "--data-dir", url], folder, env)
            if not (given := (folder / "given").read_text().strip()).endswith(ending):
                return given
        (folder / "bin/rclone").unlink()
        for url, cause in [("rclone://a,env_auth/d", "not the name"), ("s3://b", "not on PATH")]:
            done = run(
                [shutil.which("tfdsname", path=env["PATH"]), "list", "--data-dir", url],
                folder,
                {**env, "PATH": f"{folder}/bin"},
            )
            if done.returncode != 3 or cause not in done.stdout:
                return done.stdout
    return None


def checks_of(program, dead, silent):
    yield from ((command, partial(same_answer, program, command, most)) for command, most in SAME)
    for command in ("list --get dir,shards", "check --deep clicks"):
        yield f"odd {command}", partial(same_answer, program, command, 7, f"s3://bucket/{ODD}", ODD)
    yield (
        "a named remote",
        partial(same_answer, program, "plan digits", 2, "rclone://mine/bucket/data"),
    )
    yield (
        "a dead server",
        partial(unreadable, program, dead.replace("//", "//me:hunter2@"), "refused"),
    )
    yield "a silent server", partial(unreadable, program, silent, "timeout", ["paths digits"])
    yield (
        "a wrong key",
        partial(unreadable, program, ENDPOINT, "403|Signature", AWS_SECRET_ACCESS_KEY="wrong-key"),
    )
    yield (
        "no bucket",
        partial(unreadable, program, ENDPOINT, "no such bucket", TFDS_DATA_DIR="s3://other/data"),
    )
    inline = {"TFDS_DATA_DIR": "s3://me:hunter2@bucket/data"}
    yield "a password in the URL", partial(unreadable, program, ENDPOINT, "credentials", **inline)
    yield "each format", partial(same_damage, program)
    for name in ("x.safetensors", "x.gguf", "x.parquet"):
        yield f"a large {name}", partial(fetches_little, program, name)
    yield "a vanishing object", partial(vanishing, program)
    yield "Ctrl-C", partial(interrupted, program, silent)
    yield "the recipe", partial(recipe, program)


PROGRAMS = [shutil.which(name) or sys.exit(f"{name} is not installed") for name in sys.argv[1:]]
with scratch() as (home, clean), listener() as silent_port:
    BUCKET = home / "store/bucket"
    shutil.copytree(home / "written", BUCKET / "data")
    shutil.copytree(home / "written", BUCKET / ODD)
    fill(BUCKET / "data")
    fill_formats(BUCKET / "formats")
    with server(PROGRAMS[0], BUCKET.parent, clean) as ENDPOINT, socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        addresses = [f"http://127.0.0.1:{port}" for port in (unused.getsockname()[1], silent_port)]
        listed = [
            (f"{p}: {name}", check)
            for p in PROGRAMS[1:]
            for name, check in checks_of(p, *addresses)
        ]
        finish("remote", [*listed, ("arguments", arguments_only)])
