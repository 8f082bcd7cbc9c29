#!/bin/bash
# demo.sh BUILD: shows the three jobs on a copy of the sample data.
set -eu
PATH=$(realpath "$1"):$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$(dirname "$0")/../data/layouts" "$work"
cd "$work"

title() { printf '\n# %s\n' "$1"; }
show() {
    echo "\$ $1"
    bash -c "$1" 2>&1
}

title 'Is this copy whole?'
show 'tfdsname check layouts/safetensors'
show 'truncate -s -9 layouts/safetensors/model-00002-of-00004.safetensors'
status=0
show 'tfdsname check layouts/safetensors' || status=$?
echo "(exit status $status)"
[ "$status" = 1 ]

title 'What does this dataset hold?'
show 'tfdsname splits layouts/hf-parquet'

title 'What does my worker read? A row is a file, the examples to skip, and those to take.'
show "tfdsname plan layouts/hf-parquet --split 'train[:80%]' --worker 1/2"
