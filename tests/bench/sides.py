"""What a job is made of: two commands, and the means to run and measure them."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

HERE = Path(__file__).parent


@dataclass
class Side:
    """A command. One that is `self_timed` reports its own seconds."""

    build: Path
    command: list
    stdin: Path = Path(os.devnull)
    times: int = 1
    self_timed: bool = False
    stdout: Path = Path(os.devnull)

    def run(self, stdout):
        program = shutil.which(self.command[0])
        command = [self.build / "tests/bench/measure", self.times, program, *self.command[1:]]
        with self.stdin.open() as stdin:
            done = subprocess.run(
                list(map(str, command)),
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.PIPE,
                env={**os.environ, "LC_ALL": "C", "PYTHONPATH": str(self.build / "python")},
                text=True,
            )
        if done.returncode:
            sys.exit(f"{self.command} failed:\n{done.stderr}")
        return done

    def output(self):
        return self.run(subprocess.PIPE).stdout

    def measure(self):
        """Seconds and peak MiB."""
        with self.stdout.open("w") as stdout:
            lines = self.run(stdout).stderr.splitlines()
        seconds, peak = lines[-1].split()
        return float(lines[-2] if self.self_timed else seconds), int(peak) / 1024


@dataclass
class Job:
    ours: Side | None  # None if it needs the peer's library too
    peer: Side | None
    peer_name: str
    target: float | None  # how many times faster than the peer
    agree: bool
    most_mib: int | None = None  # the target for our peak memory
    note: str = ""


@dataclass
class Bench:
    """The programs and data of one run."""

    build: Path
    python: str
    peers: str  # the Python of the jobs that read examples
    plan_dataset: Path | None
    running: ExitStack = field(default_factory=ExitStack)  # what ends with the job

    @cached_property
    def tfds_version(self):
        """Empty if `python` has no TFDS."""
        command = [self.python, HERE / "tfds_peer.py", "version"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    def side(self, command, *arguments, **more):
        return Side(self.build, command, *arguments, **more)

    def tool(self, *arguments, **more):
        return self.side([self.build / "tfdsname", *arguments], **more)

    def script(self, name, *arguments):
        return self.side([self.python, HERE / name, *arguments], self_timed=True)

    def tfds(self, *arguments):
        return self.script("tfds_peer.py", *arguments) if self.tfds_version else None
