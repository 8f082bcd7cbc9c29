"""Runs files of cases with a stub in place of the command, and fails if any case still passes.

The stub prints nothing and exits 0, so a case that passes with it asserts nothing.
"""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import sessions

NOBODY = 65534


def check(session):
    return None if sessions.check_session(session) else "it passes with a command that does nothing"


def main():
    checks = [(name, partial(check, text)) for name, text in sessions.cases(sys.argv[1:])]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(sessions.ROOT / "tests", Path(folder, "tests"), symlinks=True)
        stub = Path(folder, "tfdsname")
        stub.write_text("#!/bin/sh\nexit 0\n")
        stub.chmod(0o755)
        sessions.ROOT = sessions.BUILD = Path(folder)
        # With the stub, "$(tfdsname dir digits)/x" is /x, which only root could write or remove.
        if os.geteuid() == 0:
            for path in [Path(folder), *Path(folder).rglob("*")]:
                os.lchown(path, NOBODY, NOBODY)
            os.chdir(folder)
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
        if fault := sessions.check_session("$ tfdsname --version && echo ran\nran"):
            sys.exit(f"the stub does not run:\n{fault}")
        sessions.finish("stubbed", checks)


main()
