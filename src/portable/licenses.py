"""licenses.py TOOLCHAIN FOLDER: gathers the licences of the libraries that we carry.

They are in micromamba's cache of packages, so this runs as soon as the toolchain is made.
"""

import json
import shutil
import sys
from pathlib import Path

from private import LOADED

PACKAGES = ("libglib", "libiconv", "pcre2", "zstd-static")
# What the package calls its licence only points to this file.
ELSEWHERE = {"pcre2": "share/doc/pcre2/LICENCE.md"}
NOTICE = """\
tfdsname carries the libraries below, as conda-forge built them. Each one's licence is in the
folder of its name. Its source is at the address given, and conda-forge's recipe for that version
and build lists any patches.

yajl and zstd are linked in. The others, which include all under the LGPL, are shared objects whose
code is unchanged: only the names of the files and of their symbols differ, and where they look for
each other. To use your own build of one, put it in the toolchain that `make portable` makes in
tfdsname's source, and run that again.

yajl alone is not conda-forge's build but Debian's, which has the fixes for its CVEs. Debian's
source package of that name lists the patches.

yajl 2.1.0, ISC
    https://github.com/lloyd/yajl
"""


def main(toolchain: Path, folder: Path) -> None:
    records = [json.loads(path.read_text()) for path in toolchain.glob("conda-meta/*.json")]
    installed = {record["name"]: record for record in records}
    notice = NOTICE
    for name in (*PACKAGES, *LOADED.values()):
        record = installed[name]
        info = Path(record["extracted_package_dir"], "info")
        if not (info / "licenses").is_dir():
            sys.exit(f"{info} has no licences; remove {toolchain} to fetch {name} again")
        shutil.copytree(info / "licenses", folder / name)
        if name in ELSEWHERE:
            shutil.copy(toolchain / ELSEWHERE[name], folder / name)
        about = json.loads((info / "about.json").read_text())
        notice += f"\n{name} {record['version']} (build {record['build']}), {record['license']}\n"
        notice += f"    {about.get('dev_url') or about['home']}\n"
    (folder / "NOTICE").write_text(notice)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
