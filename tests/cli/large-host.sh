#!/bin/sh
# Usage: large-host.sh COMMAND...  Runs it as if there were 64 cores, with ~/cgroup and ~/mountinfo
# in place of those in /proc/self. Prints only how many threads it started, and whether it read those.
set -eu
library=$HOME/large_host.so
[ -e "$library" ] || cc -D_GNU_SOURCE -shared -fPIC -o "$library" "$(dirname "$0")/large_host.c" -ldl
export ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0"
LD_PRELOAD=$library "$@" 3>"$HOME/events" >/dev/null 2>&1 || :
echo "$(grep -c thread "$HOME/events") threads$(grep -m1 quota "$HOME/events")"
