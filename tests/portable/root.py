"""A root that holds only glibc 2.28 and, if asked, Python.

Shells and their tools stay outside. What is tested runs inside, by way of a wrapper.
"""

import platform
import shlex

from sessions import BUILD

PORTABLE = BUILD / "portable"
SYSROOT = PORTABLE / f"toolchain/{platform.machine()}-conda-linux-gnu/sysroot"
PYTHON = PORTABLE / "python/bin/python"


def wrap(wrapper, command, *, shared, python):
    """Writes a script that runs `command` in the root, which also sees HOME and `shared`."""
    words = [PORTABLE / "sandbox/bin/bwrap", "--ro-bind", SYSROOT / "lib64", "/lib64"]
    words += ["--symlink", "lib64", "/lib", "--ro-bind", "/proc", "/proc", "--dev", "/dev"]
    words += ["--tmpfs", "/tmp", "--bind", shared, shared]
    if python:
        words += ["--ro-bind", PYTHON.parents[1], PYTHON.parents[1]]
    enter, command = (shlex.join(map(str, some)) for some in (words, command))
    wrapper.parent.mkdir(parents=True, exist_ok=True)
    wrapper.write_text(f'#!/bin/sh\nexec {enter} --bind "$HOME" "$HOME" {command} "$@"\n')
    wrapper.chmod(0o755)
    return wrapper
