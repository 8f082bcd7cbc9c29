"""What the command makes of a store that is down, refuses, breaks off or encodes."""

import gzip
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from faulty_s3 import faulty
from remote_rig import calls_in, client, shell
from sessions import scratch

URL = "s3://bucket/written"
SHARD = "digits/1.10.0/digits-train.tfrecord-00001-of-00002"
INFO = "digits/1.2.0/dataset_info.json"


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


@contextmanager
def session(program, retry=0, **faults):
    """Gives a faulty store of the sample data, the client's folder, and a way to run commands."""
    with scratch() as (bucket, _), faulty(bucket, **faults) as store:  # noqa: SIM117
        with client(program, store.endpoint, TFDS_DATA_DIR=URL) as (folder, env):
            del env["AWS_REGION"]
            env["TFDSNAME_RETRY_SECONDS"] = str(retry)
            yield store, folder, lambda line: shell(line, folder, env)


def differs(ask, command, more=""):
    """Compares with the answer for the client's own copy of the sample data."""
    status, wanted = ask(
        f"export TFDS_DATA_DIR=$PWD/written; tfdsname {command} | sed s,$PWD,s3://bucket,g"
    )
    got = ask(f"tfdsname {command} {more}")
    return None if status == 0 and got == (0, wanted) else f"{command}: {got}\nwanted {wanted}"


def vanishing(program):
    """An object that is listed and then gone, which `rclone cat` shows as no bytes and status 0."""
    with session(program, loses=lambda key: key.endswith(SHARD)) as (_, _, ask):
        status, output = ask("tfdsname check --deep digits:1.10.0 --get kind")
    return None if status == 3 and output.startswith("unreadable\n") else output


def breaking(program):
    """Each response ends after a ninth of the shard, and some before their first byte."""
    offsets = []

    def sends(key, offset, length):
        if not key.endswith(SHARD):
            return length
        offsets.append(offset)
        return 0 if len(offsets) in (1, 2, 5, 6) else (offset + length) // 9 + 1

    with session(program, 60, sends=sends) as (_, _, ask):
        fault = differs(ask, "check --deep digits:1.10.0")
    is_resumed = len(set(offsets)) == 9 and offsets == sorted(offsets)
    return fault or (None if is_resumed else f"offsets: {offsets}")


def stuck(program):
    """Nothing past byte 100 ever comes. That is no damage, and no reason to go on for ever."""

    def sends(key, offset, length):
        return max(100 - offset, 0) if key.endswith(SHARD) else length

    with session(program, 1, sends=sends) as (_, _, ask):
        status, output = ask("tfdsname check --deep digits:1.10.0 --get kind,path,message")
    is_named = output.startswith(f"unreadable\t{URL}/{SHARD}\t")
    return None if status == 3 and is_named and "(tried " in output else output


def elsewhere(program, command):
    """With an endpoint, rclone asks for the region but does not move there. So it repeats no
    request, just as it does not repeat all but the first of those that AWS sends on."""
    with session(program, is_elsewhere=True) as (store, _, ask):
        fault = differs(ask, command)
    return fault or (None if 301 in store.statuses else "nothing was sent on")


def encoded(program):
    with session(program) as (store, _, ask):
        for path in store.bucket.rglob("*.json"):
            path.write_bytes(gzip.compress(path.read_bytes() + b" " * 200_000))
        commands = ["list --json", "plan digits --split all", "check", "check --deep digits:1.10.0"]
        commands += ['splits "${TFDS_DATA_DIR%/*}/layouts/mds"']
        if fault := next(filter(None, (differs(ask, command) for command in commands)), None):
            return fault
        info = store.bucket / "written" / INFO
        info.write_bytes(info.read_bytes()[:-4])
        cut = ask("tfdsname check digits:1.2.0 --get kind")
        state = store.bucket / "layouts/hf-saved-single/state.json"
        state.write_bytes(gzip.compress(b" " * (65 << 20), 1))
        large = ask("tfdsname splits s3://bucket/layouts/hf-saved-single")
    is_refused = cut[0] == 1 and cut[1].startswith("metadata\n") and "inflates to over" in large[1]
    return None if is_refused else f"{cut} {large}"


def forbidden(program):
    with session(program, forbids=lambda key: key.endswith(INFO)) as (store, folder, ask):
        _, wanted = ask("tfdsname list --get reference,shards --data-dir written")
        status, got = ask("tfdsname list --get reference,shards 2>errors")
        errors = (folder / "errors").read_text()
        if status != 3 or got != re.sub(r"(digits:1.2.0\t).*", r"\1-", wanted):
            return f"{status} {got}{errors}"
        blamed = re.findall(r"error: can't read (\S*): .*(?:403|AccessDenied)", errors)
        if blamed != [f"{URL}/{INFO}"] or len(calls_in(folder)) > 4:
            return "\n".join([errors, *calls_in(folder)])
        store.forbids = lambda key: True
        status, errors = ask("tfdsname list")
    return None if status == 3 and f"can't read files in {URL}/: " in errors else errors


def public(program):
    with session(program, is_public=True) as (_, _, ask):
        status, output = ask("tfdsname list")
        if status != 3 or "--anonymous" not in output:
            return output
        commands = [
            "list",
            "dir digits",
            "splits digits",
            "paths digits",
            "plan digits --split all",
        ]
        commands += ["check --deep digits:1.10.0", 'expand "$TFDS_DATA_DIR/digits/*"']
        commands += ['index "${TFDS_DATA_DIR%/*}/layouts/webdataset" --manifest i.json --force']
        return next(filter(None, (differs(ask, line, "--anonymous") for line in commands)), None)


def profiled(program, endpoint, dead):
    """The keys and the server are of one profile, though rclone alone would pick the other."""
    names = {"AWS_DEFAULT_PROFILE": "mine", "AWS_PROFILE": "other"}
    with client(program, endpoint, **names) as (folder, env):
        (folder / ".aws").mkdir()
        (folder / ".aws/config").write_text(
            f"[profile mine]\nendpoint_url = {env.pop('AWS_ENDPOINT_URL')}\n"
            f"[profile other]\nendpoint_url = {dead}\n"
        )
        (folder / ".aws/credentials").write_text(
            f"[mine]\naws_access_key_id = {env.pop('AWS_ACCESS_KEY_ID')}\n"
            f"aws_secret_access_key = {env.pop('AWS_SECRET_ACCESS_KEY')}\n"
            "[other]\naws_access_key_id = other\naws_secret_access_key = wrong-key\n"
        )
        # Should the profile be ignored, the request for AWS still goes no further than loopback.
        status, output = shell("tfdsname dir digits", folder, {**env, "HTTPS_PROXY": dead})
    return None if status == 0 and output.startswith("s3://bucket/data/digits/") else output


def without_credentials(program, endpoint):
    """That is no reason to try again."""
    with client(program, endpoint, TFDSNAME_RETRY_SECONDS="600") as (folder, env):
        del env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"]
        status, output = shell("timeout 100 tfdsname list", folder, env)
    return None if status == 3 and "--anonymous" in output else output


def faults_of(program, endpoint, dead, silent):
    yield (
        "a dead server",
        partial(unreadable, program, dead.replace("//", "//me:hunter2@"), "refused"),
    )
    yield (
        "a silent server",
        partial(unreadable, program, silent, "timeout", ["paths digits"], RCLONE_TIMEOUT="200ms"),
    )
    yield "no credentials", partial(without_credentials, program, endpoint)
    yield (
        "a wrong key",
        partial(
            unreadable,
            program,
            endpoint,
            "403|Signature",
            TFDSNAME_RETRY_SECONDS="600",
            AWS_SECRET_ACCESS_KEY="wrong-key",
        ),
    )
    yield (
        "no bucket",
        partial(unreadable, program, endpoint, "no such bucket", TFDS_DATA_DIR="s3://other/data"),
    )
    inline = {"TFDS_DATA_DIR": "s3://me:hunter2@bucket/data"}
    yield "a password in the URL", partial(unreadable, program, endpoint, "credentials", **inline)
    yield "a profile", partial(profiled, program, endpoint, dead)
    yield "a vanishing object", partial(vanishing, program)
    yield "Ctrl-C", partial(interrupted, program, silent)
    yield "a stream that breaks", partial(breaking, program)
    yield "a stream that gets no further", partial(stuck, program)
    for command in ("list", 'check "$TFDS_DATA_DIR"'):
        yield f"another region: {command}", partial(elsewhere, program, command)
    yield "metadata in gzip", partial(encoded, program)
    yield "a forbidden file", partial(forbidden, program)
    yield "a public bucket", partial(public, program)
