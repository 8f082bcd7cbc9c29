# shellcheck shell=bash
# What the cases of this folder share. Each of them starts by reading it.

# Runs in 512 MiB of address space. The timeout only guards against a hang.
tfdsname() {
    (ulimit -v 524288 && exec timeout 120 time -q -f %M -o ~/peak "$BUILD/tfdsname" "$@")
}

# under MIB LABEL: the peak RSS of the last run was below MIB. `make test-limits` lists the peaks.
under() {
    local kib
    kib=$(<~/peak)
    printf '%-44s %7d KiB of %3d MiB\n' "$2" "$kib" "$1" >>"$BUILD/peaks.txt"
    ((kib < $1 * 1024)) || echo "the peak was $kib KiB"
}

# refused LIMIT ARGUMENT...: silent if the status is 1 and the message names that limit.
refused() {
    local status=0
    tfdsname "${@:2}" >~/said 2>&1 || status=$?
    [ "$status" = 1 ] && grep -qF "limit of $1" ~/said && return
    echo "status $status: $(head -c 400 ~/said)"
}

# repeat COUNT TEXT
repeat() { python3 -c 'import sys; sys.stdout.write(int(sys.argv[1]) * sys.argv[2])' "$@"; }

# Makes standard input the metadata of the dataset ./d.
info() { mkdir -p d && cat >d/dataset_info.json; }

# splits JSON: the same, given the inside of its list of splits.
splits() { echo "{\"name\": \"d\", \"splits\": [$1]}" | info; }

# ones COUNT [MEMBERS]: one split, a, whose shards hold an example each.
ones() { splits "{\"name\": \"a\", ${2:-} \"shardLengths\": [$(repeat $(($1 - 1)) 1,)1]}"; }

# extra COUNT TEXT: metadata with an unknown list of COUNT times TEXT.
extra() { { echo '{"name": "d", "x": [' && repeat "$1" "$2," && echo '0]}'; } | info; }

# Fills the metadata with spaces up to this many bytes.
pad() {
    local size
    size=$(stat -c %s d/dataset_info.json)
    repeat $(($1 - size)) ' ' >>d/dataset_info.json
}
