#!/bin/sh
# Usage: odd-store.sh ARGUMENT...  Runs tfdsname with this script as the only rclone on its PATH.
# As rclone, it adds its last argument to ~/places, and writes all of them to ~/arguments and its
# settings for the three stores to ~/settings. Then it fails with the words in $SAYS, if any.
# Otherwise every directory lists 40 files of $FORMAT and $SIZE, which each hold one byte.
# Its first argument is added to ~/verbs.
set -eu
if [ "${0##*/}" != rclone ]; then
    mkdir -p "$HOME/fake"
    ln -sf "$0" "$HOME/fake/rclone"
    : >"$HOME/places"
    program=$(command -v tfdsname)
    PATH=$HOME/fake exec "$program" "$@"
fi
PATH=/usr/bin:/bin
for place; do :; done
printf '%s\n' "$place" >>"$HOME/places"
printf '%s\n' "$1" >>"$HOME/verbs"
printf '%s\n' "$@" >"$HOME/arguments"
env | sed -En 's/^RCLONE_(S3|GCS|AZUREBLOB)_//p' | sort | paste -sd ' ' >"$HOME/settings"
if [ -n "${SAYS-}" ]; then
    echo "$SAYS" >&2
    exit 1
fi
if [ "$1" = lsf ]; then seq -f "${SIZE-1};x-%05g-of-00040.${FORMAT-parquet}" 0 39; else printf x; fi
