"""The PEP 517 backend. The Makefile builds the package, so this only has to zip it, and
`pip install` needs nothing from an index."""

import base64
import hashlib
import re
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

Files = dict[str, bytes]


class UnsupportedOperation(Exception):
    """The name by which PEP 517 says that there is no sdist."""


def read_version() -> str:
    header = (ROOT / "include/tfdsname/common.h").read_text()
    return str(re.findall(r'TFDSNAME_VERSION "(.*)"', header)[0])


def read_tree(folder: Path, prefix: str = "") -> Files:
    return {
        f"{prefix}{path.relative_to(folder)}": path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.suffix != ".pyc"
    }


def is_program(data: bytes) -> bool:
    return data.startswith(b"\x7fELF")


def write_wheel(contents: Files, platform: str, wheel_directory: Path) -> str:
    version = read_version()
    tag = f"cp310-abi3-{platform}"
    info = f"tfdsname-{version}.dist-info"
    files = dict(contents)
    files[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: tfdsname\nVersion: {version}\nRequires-Python: >=3.10\n"
        "Summary: Finds, checks and shares out the shards of a dataset\n"
        'Provides-Extra: fsspec\nRequires-Dist: fsspec; extra == "fsspec"\n'
        'Provides-Extra: pyarrow\nRequires-Dist: pyarrow>=14.0.1; extra == "pyarrow"\n'
    ).encode()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: tfdsname\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    record = ""
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(data)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel_name = f"tfdsname-{version}-{tag}.whl"
    with zipfile.ZipFile(wheel_directory / wheel_name, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if is_program(data) else 0o100644) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel_name


def pack(package: Path, wheel_directory: Path) -> str:
    platform = re.sub(r"[-.]", "_", sysconfig.get_platform())
    return write_wheel(read_tree(package, "tfdsname/"), platform, wheel_directory)


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    with tempfile.TemporaryDirectory() as build:
        subprocess.run(
            ["make", "-C", ROOT, f"BUILD={build}", f"PYTHON={sys.executable}", "python"], check=True
        )
        return pack(Path(build, "python/tfdsname"), Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("the package needs the C library beside it; `make dist` packs both")


if __name__ == "__main__":
    print(pack(*map(Path, sys.argv[1:])))
