"""pack.py TOOLCHAIN STAGE PACKAGE DIST: packs the portable tarball and wheel.

STAGE is what `make install` wrote, and PACKAGE what `make python` wrote.
"""

import io
import os
import platform
import sys
import tarfile
import time
from pathlib import Path

from backend import Files, is_program, read_tree, read_version, write_wheel
from private import Libraries

SONAME = "libtfdsname.so.0"
PKG_CONFIG = """\
prefix=${pcfiledir}/../..
libdir=${prefix}/lib
includedir=${prefix}/include

Name: tfdsname
Description: From the name of a dataset to its files
Version: %s
Cflags: -I${includedir}
Libs: -L${libdir} -Wl,-rpath,${libdir} -ltfdsname
"""


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": data for name, data in files.items()}


def pack_tarball(libraries: Libraries, licenses: Files, stage: Path, dist: Path) -> str:
    top = f"tfdsname-{read_version()}-linux-{platform.machine()}"
    files = {
        "bin/tfdsname": libraries.program(stage / "bin/tfdsname", "../lib/tfdsname"),
        f"lib/{SONAME}": libraries.library(stage / "lib" / SONAME, "tfdsname"),
        "lib/pkgconfig/tfdsname.pc": (PKG_CONFIG % read_version()).encode(),
        **under("lib/tfdsname", libraries.files),
        **under("include", read_tree(stage / "include")),
        **under("share", read_tree(stage / "share")),
        **under("share/licenses/tfdsname", licenses),
    }
    now = int(os.environ.get("SOURCE_DATE_EPOCH", time.time()))
    with tarfile.open(dist / f"{top}.tar.gz", "w:gz") as tarball:
        for name, data in files.items():
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size, entry.mtime = len(data), now
            entry.mode = 0o755 if is_program(data) else 0o644
            tarball.addfile(entry, io.BytesIO(data))
        link = tarfile.TarInfo(f"{top}/lib/libtfdsname.so")
        link.type, link.linkname, link.mtime = tarfile.SYMTYPE, SONAME, now
        tarball.addfile(link)
    return f"{top}.tar.gz"


def pack_wheel(
    libraries: Libraries, licenses: Files, stage: Path, package: Path, dist: Path
) -> str:
    """The way from the scripts to the package depends on Python's version and on how pip was run,
    so each has its own command and libraries. `pip install --target` would drop a `data/lib`."""
    command = stage / "bin/tfdsname"
    name = f"tfdsname-{read_version()}"
    files = {
        **under("tfdsname", read_tree(package)),
        "tfdsname/_core.abi3.so": libraries.library(package / "_core.abi3.so", "_native"),
        "tfdsname/_native/tfdsname": libraries.program(command, "."),
        **under("tfdsname/_native", libraries.files),
        f"{name}.data/scripts/tfdsname": libraries.program(command, "../libexec/tfdsname"),
        **under(f"{name}.data/data/libexec/tfdsname", libraries.files),
        **under(f"{name}.data/data/share", read_tree(stage / "share")),
        **under(f"{name}.dist-info/licenses", licenses),
    }
    return write_wheel(files, f"manylinux_2_28_{platform.machine()}", dist)


def main(toolchain: Path, stage: Path, package: Path, dist: Path) -> None:
    libraries, licenses = Libraries(toolchain), read_tree(toolchain / "licenses")
    print(dist / pack_tarball(libraries, licenses, stage, dist))
    print(dist / pack_wheel(libraries, licenses, stage, package, dist))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
