"""Runs shell sessions: lines that start with "$ " are commands, and the rest is their output.

A line that starts with "> " continues a command. In the output, "..." alone stands for any lines,
and "[N]" ends that of a command with status N.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BUILD", ROOT / "build")).resolve()
PASSED_ON = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "G_SLICE")


@contextmanager
def scratch():
    """Gives a directory with a copy of the sample data, and the environment to run there."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "tests/data/written", Path(folder, "written"))
        env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        env.update(PATH=f"{BUILD}:{folder}/bin:/usr/bin:/bin", HOME=folder, LC_ALL="C")
        env.update(PYTHONDONTWRITEBYTECODE="1")
        env.update(TFDS_DATA_DIR="written", TESTS=str(ROOT / "tests"), BUILD=str(BUILD))
        yield Path(folder), env


def run(command, folder, env):
    return subprocess.run(
        command,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="backslashreplace",
        timeout=300,
        check=False,
    )


def check_session(text, statuses=True):
    """Returns what is wrong, or None."""
    steps = []
    for line in text.splitlines():
        if line.startswith("$ "):
            steps.append([line[2:], ""])
        elif line.startswith("> ") and not steps[-1][1]:
            steps[-1][0] += "\n" + line[2:]
        else:
            steps[-1][1] += "(?:.*\n)*" if line == "..." else re.escape(line) + "\n"
    script = "".join(f"{command}\nprintf '\\036%d\\036' $?\n" for command, _ in steps)
    with scratch() as (folder, env):
        parts = run(["bash", "-o", "pipefail", "-c", script], folder, env).stdout.split("\036")
    if len(parts) != 2 * len(steps) + 1:
        return f"the shell stopped early: {parts[-1]}"
    for (command, wanted), output, status in zip(steps, parts[::2], parts[1::2]):
        got = output + (f"[{status}]\n" if statuses and status != "0" else "")
        if not re.fullmatch(wanted, got):
            return f"$ {command}\n{got[:2000]}"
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


def main():
    """Runs files of cases. Each case is a "# title" line and a session."""
    checks = []
    for file in sys.argv[1:]:
        for case in re.split(r"^# ", Path(file).read_text("utf-8"), flags=re.MULTILINE)[1:]:
            title, _, session = case.partition("\n")
            checks.append((f"{file}: {title}", lambda s=session: check_session(s.rstrip("\n"))))
    finish("cli", checks)


if __name__ == "__main__":
    main()
