"""Reading many files through a fixed number of processes, which end with the command."""

import os
import re
import signal
import struct
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

from faulty_s3 import DROP, faulty
from remote_rig import calls_in, client, pids_in, shell
from sessions import BUILD, ROOT

SAMPLES = ROOT / "tests/data/containers"
URL = "s3://bucket/d"
FILES = 60
EXAMPLES = BUILD / "tests/examples"
LINES = b'{"text": "some words"}\n' * 20_000
LAST = "d/x-7.jsonl"
CHECK = f"tfdsname check --deep {URL} --jobs 1 --get kind,message"
# Two listings and the server.
MOST_CALLS = 3


@contextmanager
def session(program, files, **faults):
    """Gives a store with these files below URL, and a client's folder and environment."""
    with TemporaryDirectory() as bucket, faulty(Path(bucket), **faults) as store:
        (store.bucket / "d").mkdir()
        for name, content in files.items():
            (store.bucket / "d" / name).parent.mkdir(exist_ok=True)
            (store.bucket / "d" / name).write_bytes(content)
        with client(program, store.endpoint, TFDSNAME_RETRY_SECONDS="60") as (folder, env):
            yield store, folder, env


def lines_files():
    return {f"x-{i}.jsonl": LINES for i in range(5, 8)}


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
    return fault or (None if len(calls) <= MOST_CALLS else "\n".join(calls))


def many_directories(program):
    with session(program, parquet_files(20, "day={}/x.parquet")) as (_, folder, env):
        answer = shell(CHECK, folder, env)
        calls = calls_in(folder)
    is_sound = answer[0] == 0 and "20 files" in answer[1]
    return None if is_sound and len(calls) <= MOST_CALLS else f"{answer} {calls}"


def data_directory(program):
    """restic's server, which rclone 1.60 needs, has its own meaning for this name."""
    return counts(program, parquet_files(2, "data/train-{}.parquet"))[0]


def overlapping(program):
    """No request for a shard is answered until 32 are waiting."""
    gate = threading.Barrier(32, timeout=8)
    seen = set()

    def fails(_, key):
        if key and key not in seen:
            seen.add(key)
            with suppress(threading.BrokenBarrierError):
                gate.wait()

    with session(program, parquet_files(32), fails=fails, delay=0.02) as (_, folder, env):
        answer = shell(f"tfdsname splits {URL}", folder, env)
    return None if answer[0] == 0 and not gate.broken else f"{answer}: too few at once"


def arrow_stream(batches, body):
    """The sample's schema, and batches of 7 rows whose headers say no more than a count needs."""
    sample = (SAMPLES / "arrow/stream.arrow").read_bytes()
    schema = sample[: 8 + int.from_bytes(sample[4:8], "little")]
    message = struct.pack("<I6H", 16, 12, 24, 4, 6, 8, 16)
    message += struct.pack("<ihBxI4xq", 12, 4, 3, 24, body)
    message += struct.pack("<3H2xi4xq", 6, 16, 8, 8, 7)
    batch = b"\xff" * 4 + struct.pack("<I", len(message)) + message + bytes(body)
    return schema + batch * batches + b"\xff" * 4 + bytes(4)


def arrow_headers(program):
    fault, calls, share = counts(program, {"x.arrow": arrow_stream(12, 200_000)})
    is_sparing = len(calls) <= MOST_CALLS and share < 0.4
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


def answers_strangers(port):
    """Whether our own server gives anything to a request without its password."""
    for method, path in (
        ("GET", f"/{LAST}"),
        ("OPTIONS", f"/{LAST}"),
        ("OPTIONS", "/debug/pprof/"),
    ):
        with closing(HTTPConnection("127.0.0.1", int(port.split(":")[1], 16))) as connection:
            connection.request(method, path)
            if connection.getresponse().status not in (401, 405):
                return True
    return not port.startswith(("0100007F:", "7F000001:"))


@contextmanager
def held_up(program, command, is_wrapped=False):
    """Gives a process that waits for the last file, its client's folder, and its rclones."""
    asked, over = threading.Event(), threading.Event()

    def sends(key, _, length):
        if key == LAST:
            asked.set()
            over.wait()
        return length

    with session(program, lines_files(), sends=sends) as (_, folder, env):
        if is_wrapped:
            inner = f"""sh -c 'echo $$ >>~/calls; exec {program} "$@"' sh "$@"; exit"""
            (folder / "bin/rclone").write_text(f"#!/bin/sh\n{inner}\n")
        env["RCLONE_TIMEOUT"] = "1h"
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command.split(), env=env, **pipes) as process:
            try:
                asked.wait(100)
                yield process, folder, list(filter(is_running, pids_in(folder)))
            finally:
                process.kill()
                over.set()


def killed(program, is_wrapped=False):
    """Nobody else can use rclone, and no argument holds its password. Then comes SIGKILL."""
    with held_up(program, CHECK, is_wrapped) as (process, folder, pids):
        exposed = [port for pid in pids for port in listening_ports(pid) if answers_strangers(port)]
        exposed += (folder / "tmp").iterdir()
        for pid in pids:
            environment = Path("/proc", pid, "environ").read_text()
            password = re.search("RCLONE_(?:RC_)?PASS=([^\0]{20,})", environment)
            if not password or password[1] in Path("/proc", pid, "cmdline").read_text():
                exposed.append(f"the password of {pid}")
        process.send_signal(signal.SIGKILL)
        left = survivors(pids)
    return None if pids and not exposed and not left else f"{pids}: {exposed} open, {left} left"


def cancelled(program):
    """The store never answers, so only the progress function can end this."""
    with held_up(program, f"{EXAMPLES}/store {URL} all") as (process, _, pids):
        process.send_signal(signal.SIGINT)
        words = process.communicate(timeout=30)[1]
        left = survivors(pids)
    return None if process.returncode == 1 and "cancelled" in words and not left else words


def workers(program):
    """The server outlives the thread that started it, and a forked child has its own."""
    with session(program, {"x.jsonl": LINES[:2300]}) as (_, folder, env):
        answer = shell(f"{EXAMPLES}/store_workers {URL}", folder, env)
        servers = (folder / "calls").read_text().count(" serve restic ")
        servers = servers or sum(" rcd " in call for call in calls_in(folder))
        left = survivors(pids_in(folder))
    return (
        None if answer == (0, "100\n" * 6) and servers == 2 and not left else f"{answer} {servers}"
    )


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


def passing_fault(program, failure, is_listing=False):
    """More requests fail than rclone repeats by itself."""
    failed = []

    def fails(_, key):
        if key == ("" if is_listing else LAST) and len(failed) < 7:
            failed.append(key)
            return failure() if callable(failure) else failure
        return None

    with session(program, lines_files(), fails=fails, delay=0.02) as (_, folder, env):
        answer = shell(CHECK, folder, {**env, "RCLONE_TIMEOUT": "300ms"})
    return None if answer[0] == 0 and len(failed) == 7 else f"{len(failed)} failed: {answer}"


def stall():
    time.sleep(1)
    return DROP


def other_dates(program):
    """A store that lists other dates than it serves draws no false alarm."""
    with session(program, {"x.jsonl": LINES[:2300]}, lists_dates=False) as (_, folder, env):
        answer = shell(CHECK, folder, env)
    return None if answer[0] == 0 else str(answer)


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


def resized(program, content):
    """The last file changes after every listing, while the one before it is read."""

    def sends(key, _, length):
        if key == "d/x-6.jsonl":
            (store.bucket / LAST).write_bytes(content)
        return length

    with session(program, lines_files(), sends=sends) as (store, folder, env):
        status, output = shell(CHECK, folder, env)
    return None if status == 3 and "changed while" in output else f"{status} {output}"


def replaced(program, request):
    """A sound version of the same size comes just before that GET, and so after rclone's HEAD."""
    gets = []

    def fails(method, key):
        if (method, key) == ("GET", LAST):
            gets.append(key)
            if len(gets) == request:
                (store.bucket / key).write_bytes(LINES.upper())
                os.utime(store.bucket / key, (0, 10**9))

    with session(program, lines_files(), fails=fails) as (store, folder, env):
        status, output = shell(f"tfdsname cat {URL} --split all >lines", folder, env)
        is_mixed = b"WORDS" in (folder / "lines").read_bytes()
    return None if status == 3 and "changed while" in output and not is_mixed else output


def cached(program):
    """Three processes read two shuffled epochs. Another server has the same names and dates."""
    read = f"tfdsname cat {URL} --split all --cache cache"
    epochs = f"for e in 0 1; do {read} --manifest m.json --shuffle 1 --epoch $e; done | cksum"
    with session(program, lines_files()) as (store, folder, env):
        shell(f"tfdsname index {URL} --manifest m.json --no-offsets", folder, env)
        store.pieces.clear()
        status, sums = shell(f"for i in 1 2 3; do ({epochs}) & done; wait", folder, env)
        share = sum(store.pieces) / (3 * len(LINES))
        with session(program, dict.fromkeys(lines_files(), LINES.upper())) as (other, _, its_env):
            for path in (store.bucket / "d").iterdir():
                os.utime(other.bucket / "d" / path.name, (0, path.stat().st_mtime))
            answer = shell(f"{read} | uniq", folder, its_env)
    sizes = re.findall(r" (\d+)\n", sums)
    is_right = status == 0 and sizes == [str(6 * len(LINES))] * 3 and "words" not in answer[1]
    return None if is_right and answer[0] == 0 and share < 1.01 else f"{share} {sums} {answer}"


def serving_of(program):
    checks = {
        "an Arrow stream": arrow_headers,
        "many files": few_processes,
        "many directories": many_directories,
        "a directory named data": data_directory,
        "a disk cache": cached,
        "32 requests": overlapping,
        "the socket": private_socket,
        "a stream that breaks": breaking,
        "throttling": partial(passing_fault, failure=503),
        "a throttled listing": partial(passing_fault, failure=429, is_listing=True),
        "dropped connections": partial(passing_fault, failure=DROP),
        "stalls": partial(passing_fault, failure=stall),
        "a file that grows": partial(resized, content=b"     " + LINES * 2),
        "a file that shrinks": partial(resized, content=LINES[:-5]),
        "a file replaced at once": partial(replaced, request=1),
        "a file replaced midway": partial(replaced, request=2),
        "other dates": other_dates,
        "SIGKILL": killed,
        "a wrapper": partial(killed, is_wrapped=True),
        "a progress function": cancelled,
        "threads and a fork": workers,
        "a forbidden file": partial(late_fault, wanted="403|AccessDenied", forbids=LAST.__eq__),
        "a lost file": partial(late_fault, wanted="shorter", loses=LAST.__eq__),
    }
    return [(f"serving: {name}", partial(check, program)) for name, check in checks.items()]
