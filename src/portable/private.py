"""Private copies of shared libraries, which can't clash with others in the same process.

A new SONAME is not enough. The loader binds a symbol to the first library that defines it, so a
GLib that the program had loaded would take our calls, and ours could take the program's. So the
symbols get new names too, in the libraries and in all that uses them.

`private.py TOOLCHAIN` prints the mark in those names, for the code that loads a library by itself.
"""

import hashlib
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

LINKED = ("libglib-2.0.so.0", "libiconv.so.2", "libpcre2-8.so.0")
# From a SONAME to its package.
LOADED = {
    line.split()[0]: line.split()[1].partition("=")[0]
    for line in Path(__file__).with_name("loaded.txt").read_text().splitlines()
    if not line.startswith("#")
}
SHARED = (*LINKED, *LOADED)
# The zstd that is linked in calls these if the process defines them, for the sake of another zstd.
HOOKS = ("ZSTD_trace_decompress_begin", "ZSTD_trace_decompress_end")


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def mark_of(toolchain: Path) -> str:
    """Two releases may meet in one process, and share the libraries only if they are the same."""
    contents = b"".join((toolchain / "lib" / soname).read_bytes() for soname in SHARED)
    return hashlib.sha256(contents).hexdigest()[:8]


class Libraries:
    def __init__(self, toolchain: Path) -> None:
        self.patchelf = toolchain / "bin/patchelf"
        originals = {soname: toolchain / "lib" / soname for soname in SHARED}
        mark = mark_of(toolchain)
        self.sonames = {old: old.replace(".so", f"-tfdsname-{mark}.so") for old in SHARED}
        nm = toolchain / f"bin/{platform.machine()}-conda-linux-gnu-nm"
        listing = output(nm, "-DP", "--defined-only", *originals.values())
        rows = [line.split() for line in listing.splitlines() if not line.endswith(":")]
        # Those of kind A name a version, and are nothing to call.
        symbols = sorted({row[0].partition("@")[0] for row in rows if row and row[1] != "A"})
        self.renames = "".join(f"{symbol} tn{mark}_{symbol}\n" for symbol in (*symbols, *HOOKS))
        self.files = {
            new: self.patch(originals[old], "--set-rpath", "$ORIGIN", "--set-soname", new)
            for old, new in self.sonames.items()
        }

    def patch(self, original: Path, *changes: str) -> bytes:
        with tempfile.TemporaryDirectory() as work:
            copy, renames = Path(work, "copy"), Path(work, "renames")
            copy.write_bytes(original.read_bytes())
            renames.write_text(self.renames)
            output(self.patchelf, "--rename-dynamic-symbols", renames, copy)
            needed = [w for pair in self.sonames.items() for w in ("--replace-needed", *pair)]
            output(self.patchelf, *needed, copy)
            output(self.patchelf, *changes, copy)
            return copy.read_bytes()

    def library(self, original: Path, folder: str) -> bytes:
        """Returns a shared object that finds the copies in `folder`, relative to itself."""
        return self.patch(original, "--set-rpath", f"$ORIGIN/{folder}")

    def program(self, original: Path, folder: str) -> bytes:
        """The same for a program. It names the files, as a search path would slow its start."""
        names = [self.sonames[old] for old in LINKED]
        paths = [w for name in names for w in ("--add-needed", f"$ORIGIN/{folder}/{name}")]
        return self.patch(original, "--remove-rpath", *paths)


if __name__ == "__main__":
    print(mark_of(Path(sys.argv[1])))
