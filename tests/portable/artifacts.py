"""artifacts.py ML_PYTHON: installs what `make portable` wrote in each way, and uses it."""

import re
import shlex
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from elf import check_files
from root import PYTHON, wrap
from sessions import BUILD, ROOT, check_session, finish, run, scratch

(WHEEL,) = BUILD.glob("dist/*manylinux*.whl")
(TARBALL,) = BUILD.glob("dist/*-linux-*.tar.gz")
README = re.findall(
    r"^```(\w*)\n(.*?)^```", (ROOT / "README.md").read_text(), re.DOTALL | re.MULTILINE
)
SESSIONS = [block for _, block in README if block.startswith("$ ")]
SCRIPTS = [block for language, block in README if language == "python"]
PROGRAMS = [block for _, block in README if block.startswith("#include")]
# The root has none of glibc's modules for iconv.
COMMAND = """\
$ printf 'déjà\\r\\nb' | iconv -f UTF-8 -t UTF-16 | tfdsname parse --get name
déjà
b
$ printf '\\xfe\\xff\\0a' | tfdsname parse --get name
a
$ info=written/digits/2.0.0/dataset_info.json; tfdsname plan digits --split all >wanted
$ iconv -f UTF-8 -t UTF-16 $info >wide; mv wide $info
$ tfdsname plan digits --split all | cmp - wanted
$ for one in jsonl-zst jsonl-gz; do tfdsname check --deep layouts/$one 2>log || echo $one; done
$ cp -r layouts/mds/train sums; tfdsname check --deep sums 2>&1 | grep -c 'no findings'
1
$ printf '#' | dd of=sums/shard.00001.mds bs=1 seek=2000 conv=notrunc status=none
$ tfdsname check --deep sums --get kind,path 2>/dev/null
corrupt	sums/shard.00001.mds
[1]
$ tfdsname expand 'a@9999999' | head -1 >/dev/null; echo ${PIPESTATUS[0]}
141
$ tfdsname --no-such-option 2>/dev/null
[2]
"""
# Given the build's list of the libraries that it may load, and the folder of the carried ones.
LOAD_EACH = """\
import ctypes, re, sys
names = re.findall(r'tn_library_\\w+ = {"(.*?)"', sys.argv[1])
assert len([ctypes.CDLL(f"{sys.argv[2]}/{name}") for name in names]) >= 5
"""
ORDERS = ("tfdsname openssl glib pyarrow torch", "glib openssl torch pyarrow tfdsname")
LICENSES = {
    "libglib": "LESSER GENERAL PUBLIC",
    "libiconv": "LESSER GENERAL PUBLIC",
    "openssl": "Apache License",
    "xxhash": "Redistribution and use",
    "yaml": "Permission is hereby granted",
    "liblzma-devel": "0BSD",
    "bzip2": "Redistribution and use",
    "snappy": "Redistribution and use",
    "pcre2": "Redistribution and use",
    "isa-l": "Redistribution and use",
    "zstd-static": "Redistribution and use",
    "yajl": "Permission to use",
}


def check_run(*command, **variables):
    with scratch() as (folder, env):
        done = run(command, folder, env | variables)
    return f"{shlex.join(map(str, command))}\n{done.stdout}" if done.returncode else None


def must_run(*command, **variables):
    if fault := check_run(*command, **variables):
        sys.exit(fault)


def check_with(wrappers, session, statuses=False):
    return check_session(f"$ PATH={shlex.quote(str(wrappers))}:$PATH\n{session}", statuses)


def check_licenses(folder):
    texts = {
        name: "".join(f.read_text() for f in (folder / name).rglob("*") if f.is_file())
        for name in LICENSES
    }
    absent = [name for name, words in LICENSES.items() if words not in texts[name]]
    return f"{folder} lacks {absent}" if absent else None


def check_program(work, number, source):
    """The system's compiler builds it, so it may ask for the system's glibc unless given ours."""
    program = work / f"example{number}"
    program.with_suffix(".c").write_text(source)
    flags = "$(pkg-config --cflags --libs tfdsname)"
    compilers = {"system": "cc", "old": next(BUILD.glob("portable/toolchain/bin/*-linux-gnu-gcc"))}
    for name, compiler in compilers.items():
        build = ("sh", "-c", f'"$0" -Wall -Werror "$1.c" {flags} -o "$1-{name}"', compiler, program)
        if fault := check_run(*build, PKG_CONFIG_PATH=str(work / "tarball/lib/pkgconfig")):
            return fault
    inside = wrap(program, [f"{program}-old"], shared=work, python=False)
    return check_run(f"{program}-system") or check_run(inside)


def command_checks(label, wrapper):
    checks = [
        (f"{label}: {session.splitlines()[0]}", partial(check_with, wrapper.parent, session))
        for session in SESSIONS
    ]
    return [*checks, (f"{label}: the command", partial(check_with, wrapper.parent, COMMAND, True))]


def tarball_checks(work):
    shutil.unpack_archive(TARBALL, work / "unpacked")
    (top,) = (work / "unpacked").iterdir()
    top = top.rename(work / "tarball")
    (work / "link").symlink_to(top / "bin/tfdsname")
    wrapper = wrap(work / "wrappers/tarball/tfdsname", [work / "link"], shared=work, python=False)
    return [
        ("tarball: ELF files", partial(check_files, top)),
        ("tarball: licences", partial(check_licenses, top / "share/licenses/tfdsname")),
        ("tarball: manual", partial(check_run, "test", "-s", top / "share/man/man1/tfdsname.1")),
        *command_checks("tarball", wrapper),
        *[("tarball: C", partial(check_program, work, *one)) for one in enumerate(PROGRAMS)],
    ]


def wheel_checks(work):
    def inside(name, *command, python=True):
        return wrap(work / "wrappers" / name, command, shared=work, python=python)

    wheel = shutil.copy(WHEEL, work)
    python = inside("python", PYTHON)
    install = ("install", "-q", "--no-index", "--no-compile", "--disable-pip-version-check", wheel)
    places = {
        "venv": (work / "venv/bin/python", {}),
        "user": (PYTHON, {"PYTHONUSERBASE": str(work / "user")}),
        "target": (PYTHON, {"PYTHONPATH": str(work / "target")}),
    }
    must_run(python, "-m", "venv", "--without-pip", work / "venv")
    must_run(python, "-m", "pip", "--python", work / "venv/bin/python", *install)
    must_run(python, "-m", "pip", *install, "--user", **places["user"][1])
    must_run(python, "-m", "pip", *install, "--target", work / "target")

    (licenses,) = work.glob("target/*.dist-info/licenses")
    loaded = (BUILD / "portable/build/src/base/sonames.c").read_text()
    load_each = (python, "-c", LOAD_EACH, loaded, work / "target/tfdsname/_native")
    # Snappy takes these from the system, as manylinux allows. Only this check gets them.
    (work / "runtime").mkdir()
    for name in "libstdc++.so.6", "libgcc_s.so.1":
        shutil.copy(BUILD / "portable/toolchain/lib" / name, work / "runtime")
    runtime = str(work / "runtime")
    checks = [
        ("wheel: ELF files", partial(check_files, work / "target")),
        ("wheel: loaded libraries", partial(check_run, *load_each, LD_LIBRARY_PATH=runtime)),
        ("wheel: licences", partial(check_licenses, licenses)),
        *command_checks(
            "python -m", inside("module/tfdsname", work / "venv/bin/python", "-m", "tfdsname")
        ),
    ]
    for name, (interpreter, variables) in places.items():
        # Python is left out of the root, which shows that the command starts none.
        command = inside(f"{name}/tfdsname", work / name / "bin/tfdsname", python=False)
        script = partial(check_run, inside(f"{name}/python", interpreter), "-c", **variables)
        checks += command_checks(name, command)
        checks += [(f"{name}: Python", partial(script, source)) for source in SCRIPTS]
    neighbours = (Path(sys.argv[1]).absolute(), Path(__file__).resolve().with_name("neighbours.py"))
    return checks + [
        (order, partial(check_run, *neighbours, *order.split(), **places["target"][1]))
        for order in ORDERS
    ]


def main():
    if not (SESSIONS and SCRIPTS and PROGRAMS):
        sys.exit("the README lacks an example for the shell, for Python or for C")
    with tempfile.TemporaryDirectory() as work:
        finish("portable", tarball_checks(Path(work)) + wheel_checks(Path(work)))


main()
