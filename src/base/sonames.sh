#!/bin/sh
# sonames.sh ROW...: prints the C source that names the files of the Makefile's LOADED libraries.
# LINK and READELF are commands. For the portable files, CARRIED is the mark of the renamed copies.
set -eu
probe=$(mktemp)
trap 'rm -f "$probe"' EXIT

soname() {
    found=$(LC_ALL=C "$READELF" -d "$probe" | sed -n "s/.*(NEEDED).*\[\(lib$1[.-].*\)\]/\1/p")
    [ -n "$found" ] || { echo "This needs lib$1 as a shared library." >&2; exit 1; }
    echo "$found" | sed "s/\.so/${CARRIED:+-tfdsname-$CARRIED}.so/"
}

libraries=-lglib-2.0
for row; do libraries="$libraries -l${row%%:*}"; done
# shellcheck disable=SC2086
$LINK -shared -nostdlib -Wl,--no-as-needed $libraries -o "$probe"

echo '#include "base/library.h"'
neighbour=${CARRIED:+$(soname glib)}
echo "const struct tn_carried tn_carried = {\"${CARRIED:+tn${CARRIED}_}\", \"$neighbour\"};"
for row; do
    name=${row%%:*}
    file=$(soname "$name")
    echo "const tn_library tn_library_$name = {\"$file\", \"lib$name\"};"
done
