# shellcheck shell=bash
# What the cases of this folder share. Each of them starts by reading it.

# sample NAME: unpacks that sample as ./d, in place of what was there.
sample() { rm -rf d && tar -xzf "$TESTS/data/samples.tar.gz" "$1" && mv "$1" d; }

# flip FILE [OFFSET]: changes one bit, by default in the middle, and keeps the file's time.
flip() {
    local at=${2:-$(($(stat -L -c %s "$1") / 2))} time byte
    time=$(stat -L -c %y "$1")
    byte=$(od -An -tu1 -j "$at" -N1 "$1")
    printf %b "\\x$(printf %x $((byte ^ 1)))" | dd of="$1" bs=1 seek="$at" conv=notrunc status=none
    touch -d "$time" "$1"
}

# found ARGUMENT...: a check's findings alone.
found() { tfdsname check "$@" --get severity,kind,path 2>/dev/null; }

# levels ARGUMENT...: how many files a check takes by name, by structure and by checksum.
levels() { tfdsname check "$@" --summary --get by_name,by_structure,by_checksum 2>/dev/null; }

# indexed ARGUMENT...: writes an index, and speaks only if that fails.
indexed() { tfdsname index "$@" >~/said 2>&1 || cat ~/said; }

# reads ARGUMENT...: the files in ./d of which tfdsname reads any byte.
reads() {
    cc -shared -fPIC -D_GNU_SOURCE "$TESTS/cli/evidence/reads.c" -o ~/reads.so -ldl
    LD_PRELOAD=~/reads.so ASAN_OPTIONS=verify_asan_link_order=0 tfdsname "$@" 9>~/reads &>~/said ||
        cat ~/said
    sed -n "s|^$(pwd -P)/d/||p" ~/reads | sort -u
}
