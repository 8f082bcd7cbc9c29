"""Runs shell sessions: lines that start with "$ " are commands, and the rest is their output.

A line that starts with "> " continues a command. In the output, "..." alone stands for any lines,
and "[N]" ends that of a command with status N.

After "% " in place of "$ ", the command runs in a subshell, and the output is its stdout alone.
Three more kinds of line may then follow, each with a JSON value:

    ! "text"      stderr holds this text
    = "a\\tb"      stdout goes on with exactly this, which needs no newline at its end
    ~ {"a": 1}    stdout goes on with a line of JSON that has these fields, and maybe others

A session starts in a directory that holds a copy of the sample data, and may change it.
Each must fail if the command does nothing: tests/stubbed.py tests that.
"""

import json
import os
import re
import shlex
import shutil
import stat
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BUILD", ROOT / "build")).resolve()
PASSED_ON = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "G_SLICE")
SAMPLES = ("written", "layouts")
SANITIZER_REPORT = re.compile(r"\w+Sanitizer|: runtime error: ")


@contextmanager
def scratch():
    """Gives a directory with a copy of the sample data, and the environment to run there."""
    with tempfile.TemporaryDirectory() as folder:
        for name in SAMPLES:
            shutil.copytree(ROOT / "tests/data" / name, Path(folder, name))
        shutil.copy(ROOT / "tests/data/mix.json", folder)
        env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        env.update(PATH=f"{BUILD}:{folder}/bin:/usr/bin:/bin", HOME=folder, LC_ALL="C")
        env.update(PYTHONDONTWRITEBYTECODE="1")
        env.update(TFDS_DATA_DIR="written", TESTS=str(ROOT / "tests"), BUILD=str(BUILD))
        yield Path(folder), env


def states(path):
    """Yields what any change to a tree alters."""
    status = os.lstat(path)
    yield path, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    if stat.S_ISDIR(status.st_mode):
        for name in os.listdir(path):
            yield from states(f"{path}/{name}")


class Reused(threading.local):
    """A thread's scratch directory. Copying takes longer than most sessions, and few write."""

    def __init__(self):
        self.cleanup = ExitStack()
        self.fresh = []

    def is_untouched(self):
        if not self.fresh:
            return False
        try:
            return all(a == b for a, b in zip_longest(self.fresh, states(str(self.folder))))
        except OSError:
            return False

    def get(self):
        if not self.is_untouched():
            self.cleanup.close()
            self.folder, self.env = self.cleanup.enter_context(scratch())
            self.fresh = list(states(str(self.folder)))
        return self.folder, self.env


REUSED = Reused()


def run(command, folder, env):
    done = subprocess.run(
        command,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=300,
        check=False,
    )
    # Text mode would turn a carriage return into a newline.
    done.stdout = done.stdout.decode(errors="backslashreplace")
    return done


def has_fields(line, fields):
    """Values are compared as JSON, which tells 1, 1.0 and true apart."""
    try:
        record = json.loads(line)
        found = {key: record[key] for key in fields}
    except (ValueError, KeyError, TypeError):
        return False
    return json.dumps(found, sort_keys=True) == json.dumps(fields, sort_keys=True)


@dataclass
class Step:
    """A command, and what it must print. `output` is a regex with a group for each of `records`."""

    prompt: str
    command: str
    output: str = ""
    status: str = "0"
    records: list = field(default_factory=list)
    stderr: list = field(default_factory=list)

    def expect(self, line):
        mark = line[:2] if self.prompt == "%" else None
        if mark == "! ":
            self.stderr.append(json.loads(line[2:]))
        elif mark == "= ":
            self.output += re.escape(json.loads(line[2:]))
        elif mark == "~ ":
            self.records.append(json.loads(line[2:]))
            self.output += "(.*)\n"
        elif mark and re.fullmatch(r"\[\d+\]", line):
            self.status = line[1:-1]
        else:
            self.output += "(?:.*\n)*" if line == "..." else re.escape(line) + "\n"

    def script(self, stderr_file):
        """Prints the output, the status and the stderr that was kept apart, each ended by 036."""
        if self.prompt == "$":
            return f"{self.command}\nprintf '\\036%d\\036\\036' $?\n"
        file = shlex.quote(stderr_file)
        return (
            f"(\n{self.command}\n) 2>{file}\nprintf '\\036%d\\036' $?\n"
            f"[ ! -s {file} ] || cat {file}\nprintf '\\036'\n"
        )

    def fault(self, output, status, stderr):
        ending = f"[{status}]\n" if status != "0" else ""
        if self.prompt == "$":
            sound = re.fullmatch(self.output, output + ending)
        else:
            match = re.fullmatch(self.output, output)
            sound = (
                match
                and all(map(has_fields, match.groups(), self.records))
                and status == self.status
                and all(text in stderr for text in self.stderr)
                and not SANITIZER_REPORT.search(stderr)
            )
        if sound:
            return None
        said = f"stderr: {stderr[:2000]}" if stderr else ""
        return f"{self.prompt} {self.command}\n{output[:2000]}{ending}{said}"


def check_session(text, statuses=True):
    """Returns what is wrong, or None."""
    steps = []
    for line in text.splitlines():
        if line.startswith(("$ ", "% ")):
            steps.append(Step(line[0], line[2:]))
        elif line.startswith("> ") and not steps[-1].output:
            steps[-1].command += "\n" + line[2:]
        else:
            steps[-1].expect(line)
    if not steps:
        return "there is no command"
    with tempfile.NamedTemporaryFile() as stderr_file:
        script = "".join(step.script(stderr_file.name) for step in steps)
        parts = run(["bash", "-o", "pipefail", "-c", script], *REUSED.get()).stdout.split("\036")
    if len(parts) != 3 * len(steps) + 1:
        return f"the shell stopped early: {parts[-1]}"
    for step, output, status, stderr in zip(steps, parts[::3], parts[1::3], parts[2::3]):
        if fault := step.fault(output, status if statuses else "0", stderr):
            return fault
    return None


def finish(label, checks):
    """Runs (name, function) pairs, prints the failures and a count, and exits."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = list(pool.map(lambda check: check[1](), checks))
    for (name, _), fault in zip(checks, faults):
        if fault:
            print(f"FAIL {name}\n{fault}")
    failed = sum(map(bool, faults))
    print(f"{label}: {len(checks) - failed} passed, {failed} failed")
    sys.exit(1 if failed or not checks else 0)


def cases(files):
    """Yields the name and session of each case: a "# title" line, and the lines up to the next."""
    for file in files:
        for case in re.split(r"^# ", Path(file).read_text("utf-8"), flags=re.MULTILINE)[1:]:
            title, _, session = case.partition("\n")
            yield f"{file}: {title}", session.rstrip("\n")


def main():
    finish("cli", [(name, partial(check_session, text)) for name, text in cases(sys.argv[1:])])


if __name__ == "__main__":
    main()
