"""Servers on loopback, and clean environments whose rclone knows no other place."""

import re
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from sessions import run, scratch

SECRET = "test-secret-key"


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
        env.update(TFDSNAME_RETRY_SECONDS="0")
        yield folder, {**env, "TFDS_DATA_DIR": "s3://bucket/data", **more}


def shell(line, folder, env):
    done = run(["bash", "-e", "-o", "pipefail", "-c", line], folder, env)
    return done.returncode, done.stdout


def calls_in(folder):
    """Leaves out what rclone 1.60 takes beyond a later one: a second server, and look-ups."""
    calls = (folder / "calls").read_text().splitlines()
    return [call for call in calls if not re.search(" serve restic | lsf .*--no-traverse", call)]


def pids_in(folder):
    return [call.split()[0] for call in (folder / "calls").read_text().splitlines()]
