#!/bin/sh
# install.sh PYTHON WHEEL: installs the wheel, and then the package from git, in a clean environment.
set -eu
unset MAKEFLAGS BUILD PYTHONPATH
python=$1 wheel=$(realpath "$2") checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -R "$checkout/tests/data/written" .
"$python" -m venv venv

for source in "$wheel" "git+file://$checkout#subdirectory=src/python"; do
    venv/bin/pip -q --disable-pip-version-check install --no-index "$source"
    venv/bin/python -c '
import tfdsname
from tfdsname import naming
plan = tfdsname.open_dataset("digits", data_dir="written").plan("train[:50%]")
assert sum(row.take for row in plan) == 502 and "venv" in naming.__file__
import importlib.metadata
assert importlib.metadata.metadata("tfdsname").get_all("Provides-Extra") == ["fsspec", "pyarrow"]'
    venv/bin/python -m tfdsname 2>&1 | grep -q 'holds no command'
    venv/bin/pip -q uninstall -y tfdsname
done
echo "wheel: 2 passed, 0 failed"
