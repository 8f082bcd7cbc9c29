#!/bin/bash
# demo.sh BUILD: runs the README's shell examples, under its headings, on a copy of the sample data.
set -eu
PATH=$(realpath "$1"):$PATH
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/tests/data/written" "$work"
cd "$work"
export TFDS_DATA_DIR=written

# The check is of a damaged copy, so it must fail. Every other command must succeed.
show() {
    local status=0 wanted=0
    [[ $1 != *'tfdsname check'* ]] || wanted=1
    echo "\$ $1"
    eval "$1" 2>&1 </dev/null || status=$?
    [ "$status" = 0 ] || echo "(exit status $status)"
    [ "$status" = "$wanted" ]
}

while IFS= read -r line; do
    case $line in
    '**'*)
        line=${line#'**'}
        printf '\n# %s\n' "${line%%'**'*}"
        ;;
    '$ '*) show "${line#'$ '}" ;;
    esac
done <"$root/README.md"
