"""remote.py SERVER CLIENT...: holds answers from an S3 server on loopback equal to local ones.

With ONLY in the environment, it runs just the checks whose names match that regex.
"""

import gzip
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

from faulty_s3 import faulty
from remote_faults import faults_of
from remote_rig import SECRET, calls_in, client, listener, server, shell
from remote_serving import EXAMPLES, serving_of
from sessions import ROOT, finish, scratch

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
    ("check digits:1.0.0 digits:1.2.0 --json", 10),
    ("check many --quick --worker 0/500 --json", 6),
    ("check web_corpus --quick --json", 7),
    ("check --deep digits:1.0.0 --json", 9),  # two list the directories above, for witnesses
    ('check --deep "$TFDS_DATA_DIR/loose" --json', 6),
    ('check "$TFDS_DATA_DIR/loose/x.parquet"', 7),
    ('check "$TFDS_DATA_DIR/many/1.0.0/many-train.tfrecord@5000" --quick --worker 99/500', 6),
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
COUNTED_ONLY_LOCALLY = ("jsonl", "tfrecord", "webdataset")
LAYOUT_DIRS = {"hf-cache": "hf-cache/amber_inlet/default/0.0.0/b28659e67b84347a"}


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


def same_answer(program, command, most_calls, url="s3://bucket/data", local="data"):
    named = {"TYPE": "s3", "PROVIDER": "Other", "ENV_AUTH": "true", "ENDPOINT": ENDPOINT}
    more = {f"RCLONE_CONFIG_MINE_{key}": value for key, value in named.items()}
    more["RCLONE_CONFIG_DISK_TYPE"] = "local"
    with client(program, ENDPOINT, **more, RCLONE_ABSOLUTE="true") as (folder, env):
        wanted = shell(f"tfdsname {command}", folder, {**env, "TFDS_DATA_DIR": f"{BUCKET}/{local}"})
        got = shell(f"tfdsname {command}", folder, {**env, "TFDS_DATA_DIR": url})
        calls = calls_in(folder)
        if got != (wanted[0], wanted[1].replace(f"{BUCKET}/{local}", url)):
            return f"got {got}"[:1500] + f"\nwanted {wanted}"[:1500]
        if not 0 < len(calls) <= most_calls or SECRET in "".join(calls):
            return "\n".join(["unexpected calls:", *calls])
        if any((folder / "tmp").iterdir()):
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


def fetching(program, command):
    """Gives the answer, and how many bytes the store sent for it."""
    with faulty(BUCKET) as store, client(program, store.endpoint) as (folder, env):
        return shell(f"tfdsname {command}", folder, env), sum(store.pieces)


def counts_by_footer(program):
    command = "splits --get examples '{}/formats/large/*.parquet'"
    answer, fetched = fetching(program, command.format("s3://bucket"))
    wanted = shell(f"tfdsname {command.format(BUCKET)}", home, clean)
    sound = answer == wanted and re.fullmatch(r"[1-9]\d*\n", answer[1])
    return None if sound and 0 < fetched < LARGE // 4 else f"{fetched} bytes: {answer}"


def fetches_little(program, name):
    answer, fetched = fetching(program, f"check s3://bucket/formats/large/{name}")
    sound = answer == (0, "checked 1 file by structure: no findings\n")
    return None if sound and 0 < fetched < LARGE // 4 else f"{fetched} bytes: {answer}"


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


def same_layout(program, name):
    """The runs of rclone are listings and one server, however many shards there are."""
    # A store is read in larger pieces, so the bytes that are left unread differ.
    quick = "check --quick --summary --get passed,warnings,files,by_structure"
    is_counted = not name.startswith(COUNTED_ONLY_LOCALLY)
    for command in ("plan --split all" if is_counted else "splits --get split,shards,bytes", quick):
        line = f'{command} "$TFDS_DATA_DIR/{LAYOUT_DIRS.get(name, name)}"'
        if fault := same_answer(program, line, 6, "s3://bucket/layouts", "layouts"):
            return f"{line}: {fault}"
    return None


def same_index(program, name):
    with client(program, ENDPOINT) as (folder, env):
        local = shell(f"tfdsname index layouts/{name} --manifest local.json", folder, env)
        remote = shell(f"tfdsname index s3://bucket/layouts/{name} --manifest s3.json", folder, env)
        if local[0] or remote[0]:
            return f"{local} {remote}"
        return shell("diff local.json s3.json", folder, env)[1]


def absolute_path(program):
    """The remote is the local disk, where a relative path would start in the client's folder."""
    url = f"rclone://disk/{BUCKET}/data"
    commands = ["list --json", "check --deep digits:1.0.0", 'expand "$TFDS_DATA_DIR/d*/1.*/*0-of*"']
    commands += ['paths "$TFDS_DATA_DIR/clicks/1.0.0"']
    most = 7 + len(f"{BUCKET}/data".split("/"))  # a deep check lists each directory above
    return next(filter(None, (same_answer(program, line, most, url) for line in commands)), None)


def from_c(program):
    shards = sorted(BUCKET.glob("layouts/jsonl/*train*.jsonl"))
    wanted = [json.loads(line) for path in shards for line in path.read_text().splitlines()]
    with client(program, ENDPOINT) as (folder, env):
        status, got = shell(f"{EXAMPLES}/store s3://bucket/layouts/jsonl train", folder, env)
    is_same = status == 0 and list(map(json.loads, filter(None, got.splitlines()))) == wanted
    return None if wanted and is_same else got


def library_checks(program):
    """These depend on the library more than on rclone's version, so one client is enough."""
    yield from ((command, partial(same_answer, program, command, most)) for command, most in SAME)
    for layout in sorted(path.name for path in BUCKET.glob("layouts/*") if path.is_dir()):
        yield f"the layout {layout}", partial(same_layout, program, layout)
    for layout in ("hf-parquet", "jsonl-gz", "webdataset"):
        yield f"an index of {layout}", partial(same_index, program, layout)
    yield "each format", partial(same_damage, program)
    for name in ("x.safetensors", "x.gguf", "x.parquet"):
        yield f"a large {name}", partial(fetches_little, program, name)


def checks_of(program, dead, silent):
    if program == PROGRAMS[1]:
        yield from library_checks(program)
    yield "a C program", partial(from_c, program)
    odd_url = f"s3://bucket/{ODD}"
    for command, most in (("list --get dir,shards", 7), ("check --deep clicks", 9)):
        yield f"odd {command}", partial(same_answer, program, command, most, odd_url, ODD)
    yield (
        "a named remote",
        partial(same_answer, program, "plan digits --split all", 2, "rclone://mine/bucket/data"),
    )
    yield "counting a large Parquet file", partial(counts_by_footer, program)
    yield "an absolute path", partial(absolute_path, program)
    yield "s3a://", partial(same_answer, program, "plan digits --split all", 2, "s3a://bucket/data")
    yield "the recipe", partial(recipe, program)
    yield from faults_of(program, ENDPOINT, dead, silent)
    yield from serving_of(program)


PROGRAMS = [shutil.which(name) or sys.exit(f"{name} is not installed") for name in sys.argv[1:]]
with scratch() as (home, clean), listener() as silent_port:
    BUCKET = home / "store/bucket"
    shutil.copytree(home / "written", BUCKET / "data")
    shutil.copytree(home / "written", BUCKET / ODD)
    shutil.copytree(home / "layouts", BUCKET / "layouts")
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
        finish(
            "remote", [pair for pair in listed if re.search(os.environ.get("ONLY", ""), pair[0])]
        )
