"""Reading many files through a fixed number of processes, which end with the command."""

import os
import re
import signal
import struct
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from faulty_s3 import faulty
from remote_rig import calls_in, client, shell
from sessions import ROOT

SAMPLES = ROOT / "tests/data/containers"
URL = "s3://bucket/d"
FILES = 60
JOBS = min(os.cpu_count(), 16)
LINES = b'{"text": "some words"}\n' * 20_000
LAST = "d/x-7.jsonl"
CHECK = f"tfdsname check --deep {URL} --jobs 1 --get kind,message"
# Two listings, two files that are read before a server pays, the server, and one job's channel.
MOST_CALLS = 6


@contextmanager
def session(program, files, **faults):
    """Gives a store with these files below URL, and a client's folder and environment."""
    with TemporaryDirectory() as bucket, faulty(Path(bucket), **faults) as store:
        (store.bucket / "d").mkdir()
        for name, content in files.items():
            (store.bucket / "d" / name).parent.mkdir(exist_ok=True)
            (store.bucket / "d" / name).write_bytes(content)
        with client(program, store.endpoint) as (folder, env):
            yield store, folder, env


def lines_files():
    return {f"x-{i}.jsonl": LINES for i in range(8)}


def counts(program, files):
    """Gives a fault or None, the calls of rclone, and the share of the bytes that was fetched."""
    with session(program, files) as (store, folder, env):
        wanted = shell(f"tfdsname splits --get examples {store.bucket}/d", folder, env)
        got = shell(f"tfdsname splits --get examples {URL}", folder, env)
        is_right = got == wanted and re.fullmatch(r"[1-9]\d*\n", got[1])
        share = sum(store.pieces) / sum(map(len, files.values()))
        return None if is_right else f"{got}, not {wanted}", calls_in(folder), share


def parquet_files(count, name="x-{}.parquet"):
    shard = (SAMPLES / "parquet/groups.parquet").read_bytes()
    return {name.format(i): shard for i in range(count)}


def few_processes(program):
    fault, calls, _ = counts(program, parquet_files(FILES, "a b%41#+é]-{}.parquet"))
    return fault or (None if len(calls) <= MOST_CALLS + JOBS else "\n".join(calls))


def many_directories(program):
    with session(program, parquet_files(20, "day={}/x.parquet")) as (_, folder, env):
        answer = shell(CHECK, folder, env)
        calls = calls_in(folder)
    is_sound = answer[0] == 0 and "20 files" in answer[1]
    return None if is_sound and len(calls) <= MOST_CALLS else f"{answer} {calls}"


def no_server_for_two(program):
    fault, calls, _ = counts(program, parquet_files(2))
    return fault or "\n".join(call for call in calls if call.split()[1] not in ("lsf", "cat"))


def arrow_stream(batches, body):
    """The sample's schema, and batches of 7 rows whose headers say no more than a count needs."""
    sample = (SAMPLES / "arrow/stream.arrow").read_bytes()
    schema = sample[: 8 + int.from_bytes(sample[4:8], "little")]
    message = struct.pack("<I6H", 16, 12, 24, 4, 6, 8, 16)
    message += struct.pack("<ihBxI4xq", 12, 4, 3, 24, body)
    message += struct.pack("<3H2xi4xq", 6, 16, 8, 8, 7)
    batch = b"\xff" * 4 + struct.pack("<I", len(message)) + message + bytes(body)
    return schema + batch * batches + b"\xff" * 4 + bytes(4)


def arrow_headers(program, has_server):
    fault, calls, share = counts(program, {"x.arrow": arrow_stream(160, 200_000)})
    is_sparing = len(calls) <= MOST_CALLS and (share < 0.4 or not has_server)
    return fault or (None if is_sparing else "\n".join([f"fetched {share:.0%}", *calls]))


def is_running(pid):
    with suppress(OSError):
        return ") Z " not in Path("/proc", str(pid), "stat").read_text()
    return False


def survivors(pids):
    for _ in range(200):
        if not any(map(is_running, pids)):
            break
        time.sleep(0.05)
    return list(filter(is_running, pids))


def listening_ports(pid):
    own = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            own.add(str(link.readlink()))
    tables = Path(f"/proc/{pid}/net").glob("tcp*")
    rows = [row.split() for table in tables for row in table.read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]


def killed(program):
    """While the last file is held up, no name and no port leads to rclone. Then comes SIGKILL."""
    asked, over = threading.Event(), threading.Event()

    def sends(key, _, length):
        if key == LAST:
            asked.set()
            over.wait()
        return length

    with session(program, lines_files(), sends=sends) as (_, folder, env):
        with subprocess.Popen(CHECK.split(), env=env) as process:
            asked.wait(100)
            pids = list(filter(is_running, (call.split()[0] for call in calls_in(folder))))
            exposed = [port for pid in pids for port in listening_ports(pid)]
            exposed += (folder / "tmp").iterdir()
            process.send_signal(signal.SIGKILL)
        left = survivors(pids)
        over.set()
    return None if pids and not exposed and not left else f"{pids}: {exposed} open, {left} left"


def private_socket(program):
    """Even a umask of 0, or a TMPDIR too long for a socket's address, leaves it to us alone."""
    with session(program, lines_files()) as (_, folder, env):
        shim = folder / "bin/rclone"
        noting = (
            'for a; do case $a in unix://*) a=${a#*//}; stat -c %a "${a%/*}" >~/mode; esac; done'
        )
        shim.write_text(shim.read_text().replace("exec ", f"{noting}\nexec "))
        for temporary in (folder / "tmp", folder / ("long" * 30)):
            temporary.mkdir(exist_ok=True)
            (folder / "calls").write_text("")
            answer = shell(f"umask 0; TMPDIR={temporary} {CHECK}", folder, env)
            calls = "\n".join(calls_in(folder))
            mode = (folder / "mode").read_text()
            is_left = Path(re.search("unix://(.*)/socket", calls)[1]).exists()
            if answer[0] or mode != "700\n" or is_left or len(calls_in(folder)) > MOST_CALLS:
                return f"{answer}, mode {mode}{calls}"
    return None


def wrapped(program):
    """An rclone that is not our own child does not stay either."""
    with session(program, lines_files()) as (_, folder, env):
        inner = f"""sh -c 'echo $$ >>~/pids; exec {program} "$@"' sh "$@"; exit"""
        (folder / "bin/rclone").write_text(f"#!/bin/sh\n{inner}\n")
        answer = shell(CHECK, folder, env)
        left = survivors((folder / "pids").read_text().split())
    return None if answer[0] == 0 and not left else f"{answer}: {left} left"


def late_fault(program, wanted, **faults):
    """The fault is in the last file, which the server reads."""
    with session(program, lines_files(), **faults) as (_, folder, env):
        status, output = shell(CHECK, folder, env)
    is_named = status == 3 and re.match(f"unreadable\t.*({wanted})", output)
    return None if is_named else f"{status} {output}"


def breaking(program):
    def sends(key, _, length):
        return 50_000 if key == LAST else length

    with session(program, lines_files(), sends=sends) as (_, folder, env):
        answer = shell(CHECK, folder, env)
        calls = calls_in(folder)
    return None if answer[0] == 0 and len(calls) <= MOST_CALLS + 4 else f"{answer} {calls}"


def resized(program, content, wanted):
    """The last file changes after every listing, while the one before it is read."""

    def sends(key, _, length):
        if key == "d/x-6.jsonl":
            (store.bucket / LAST).write_bytes(content)
        return length

    with session(program, lines_files(), sends=sends) as (store, folder, env):
        status, output = shell(CHECK, folder, env)
    return None if status == 3 and f"{wanted} than its listing" in output else f"{status} {output}"


def replaced(program):
    """Another version of the same size comes after the first range. Joined, they are damaged."""

    def sends(key, offset, length):
        if key == LAST and not offset:
            (store.bucket / key).write_bytes(LINES[1:] + b"\n")
            os.utime(store.bucket / key, (0, 10**9))
        return length

    with session(program, lines_files(), sends=sends) as (store, folder, env):
        status, output = shell(CHECK, folder, env)
    return None if status == 3 and "changed while" in output else f"{status} {output}"


def serving_of(program):
    version = subprocess.check_output([program, "version"], text=True)
    has_server = not re.match(r"rclone v1\.6[01]\.", version)
    checks = {
        "two files": no_server_for_two,
        "an Arrow stream": partial(arrow_headers, has_server=has_server),
        "many files": few_processes,
        "many directories": many_directories,
        "the socket": private_socket,
        "a stream that breaks": breaking,
        "a file that grows": partial(resized, content=b"     " + LINES * 2, wanted="longer"),
        "a file that shrinks": partial(resized, content=LINES[:-5], wanted="shorter"),
        "SIGKILL": killed,
        "a wrapper": wrapped,
        "a forbidden file": partial(late_fault, wanted="403|AccessDenied", forbids=LAST.__eq__),
        "a lost file": partial(late_fault, wanted="shorter", loses=LAST.__eq__),
    }
    if has_server:
        checks["a replaced file"] = replaced
    return [(f"serving: {name}", partial(check, program)) for name, check in checks.items()]
