"""What the portable files ask of the system, and what they offer to a process."""

import re
import subprocess
from pathlib import Path

GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux.*")
PRIVATE = re.compile(r"lib.*-tfdsname-[0-9a-f]{8}\.so(\.\d)+")
# Ours, renamed ones, glibc's, Python's, names of versions, and hooks of the compiler's runtime.
# libcrypto looks for getentropy without a version, as it was built for a glibc that lacks it.
HARMLESS = re.compile(
    r"(tfdsname_|tn[0-9a-f]{8}_|_?Py|_ITM_|__lsan_).*|.*@GLIBC_.*"
    r"|(TFDSNAME|PCRE2|OPENSSL|XZ)_[\d.]+(alpha)?|__gmon_start__|getentropy"
)
# Snappy alone is C++. It uses the system's runtime, in versions that manylinux_2_28 promises.
CXX_RUNTIME = re.compile(
    r"libstdc\+\+\.so\.6|__cxa_\w+|.*@(GLIBCXX_3\.4(\.(1?\d|2[0-4]))?|CXXABI_1\.3(\.\d)?)"
)


def is_allowed_runtime(file, name):
    return file.name.startswith("libsnappy") and CXX_RUNTIME.fullmatch(name)


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def faults_of(file):
    text = output("readelf", "-dVW", file)
    for version in sorted(set(re.findall(r"Name: GLIBC_(\S+)", text))):
        if not version[0].isdigit() or [*map(int, version.split("."))] > [2, 28]:
            yield f"needs GLIBC_{version}"
    for needed in re.findall(r"\(NEEDED\).*\[(.*)\]", text):
        if is_allowed_runtime(file, needed):
            continue
        if not (GLIBC.fullmatch(needed) or PRIVATE.fullmatch(Path(needed).name)):
            yield f"needs {needed}"
    for soname in re.findall(r"\(SONAME\).*\[(.*)\]", text):
        if not (soname == "libtfdsname.so.0" or PRIVATE.fullmatch(soname)):
            yield f"calls itself {soname}"
    for path in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", text):
        if not re.fullmatch(r"\$ORIGIN[^:]*", path):
            yield f"searches {path}"
    for line in output("nm", "-DP", "--with-symbol-versions", file).splitlines():
        if not (HARMLESS.fullmatch(line.split()[0]) or is_allowed_runtime(file, line.split()[0])):
            yield f"shares the symbol {line.split()[0]}"


def check_files(folder):
    files = [f for f in folder.rglob("*") if f.is_file() and f.read_bytes().startswith(b"\x7fELF")]
    faults = [f"{file} {fault}" for file in files for fault in faults_of(file)]
    return "\n".join(faults[:20]) if files else f"{folder} has no ELF file"
