#!/bin/sh
# Usage: odd-fs.sh KIND ARGUMENT...  Runs tfdsname as if the file system were of that kind:
#   s3fs       has neither RENAME_NOREPLACE nor hard links
#   sticky     won't move shard 1 of a set, as if it were another user's in a sticky directory
#   vanishing  loses shard 1 of a set as soon as it is listed
#   telling    names each directory that it opens, on standard error
set -eu
library=$HOME/odd_fs.so
[ -e "$library" ] || cc -D_GNU_SOURCE -shared -fPIC -o "$library" "$(dirname "$0")/odd_fs.c" -ldl
export ODD_FS="$1" ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0"
shift
LD_PRELOAD=$library exec tfdsname "$@"
