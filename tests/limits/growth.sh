# shellcheck shell=bash
# What growth.cases needs. Cost is counted in instructions, which a busy machine does not change.

# counted ARGUMENT...: runs tfdsname, and notes how many instructions it took.
counted() {
    valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=/dev/null \
        --log-file="$HOME/counted" "$BUILD/tfdsname" "$@"
}

# grows LABEL N STATUS SCRIPT: runs SCRIPT in an empty directory with $n as N, and in another with
# ten times N. Silent if it ends with STATUS, and `counted` costs at most twenty times as much.
grows() {
    local n status costs=()
    for n in "$2" $(($2 * 10)); do
        rm -f ~/counted
        (cd "$(mktemp -d -p ~)" && mkdir data && export TFDS_DATA_DIR=data && eval "$4") >~/said 2>&1
        status=$?
        [ "$status" = "$3" ] || echo "$1: status $status at $n: $(head -c 400 ~/said)"
        costs+=("$(sed -n 's/.*I *refs: *//p' ~/counted | tr -d ,)")
    done
    printf '%-44s %11d instructions, then %4d%%\n' "$1" "${costs[0]}" \
        $((100 * costs[1] / costs[0])) >>"$BUILD/growth.txt"
    ((costs[1] <= 20 * costs[0])) || echo "$1: ${costs[0]} instructions, then ${costs[1]}"
}

# shards PATTERN: makes the files. They hold zeros, so a check finds those of a known format corrupt.
shards() { tfdsname expand "$1" | xargs truncate -s 2000; }

# dataset DIR SPLITS SHARDS [TEMPLATE]: the metadata of x, whose splits are s1, s2 and so on.
dataset() {
    local lengths template=${4:+"\"filepathTemplate\": \"$4\","}
    lengths=$(seq "$3" | sed 's/.*/100/' | paste -sd,)
    mkdir -p "$1"
    echo "{\"name\": \"x\", \"splits\": [$(
        seq -s, -f "{\"name\": \"s%g\", $template \"shardLengths\": [$lengths]}" "$2"
    )]}" >"$1/dataset_info.json"
}

# whole DIR SPLITS SHARDS [TEMPLATE]: the same, with its shards.
whole() { dataset "$@" && tfdsname paths "./$1" | xargs truncate -s 2000; }

# datasets PATTERN: a whole dataset x of one shard in each of these directories.
datasets() {
    local files
    dataset model 1 1
    tfdsname expand "$1" | xargs mkdir -p
    mapfile -t files < <(tfdsname expand "$1/dataset_info.json")
    tee "${files[@]}" <model/dataset_info.json >/dev/null
    shards "$1/x-s1.tfrecord-00000-of-00001"
}
