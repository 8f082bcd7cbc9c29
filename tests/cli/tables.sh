# shellcheck shell=bash
# Small Delta tables and LeRobot datasets, whose files are copies of one sample.

sample=$(echo layouts/hf-parquet/data/validation-00000-*)

# put PATH...
put() { for path; do mkdir -p "$(dirname "$path")" && cp "$sample" "$path"; done; }

# Each prints an action.
protocol() { echo "{\"protocol\": {\"minReaderVersion\": 3, \"readerFeatures\": [${1:-}]}}"; }
add() { echo "{\"add\": {\"path\": \"$1\", \"size\": $(stat -c %s "$sample")${2:-}}}"; }
remove() { echo "{\"remove\": {\"path\": \"$1\"}}"; }

# commit VERSION: makes standard input a commit of the table t.
commit() { mkdir -p t/_delta_log && cat >"t/_delta_log/$(printf %020d "$1").json"; }

# checkpoint VERSION NAME [ENDING]: copies a file that tests/oracle/write_checkpoints.py wrote.
checkpoint() {
    mkdir -p t/_delta_log
    cp "$TESTS/data/delta/$2.parquet" "t/_delta_log/$(printf %020d "$1").checkpoint.${3:-parquet}"
}

# A table in which b.parquet has replaced a.parquet.
overwritten() {
    put t/a.parquet t/b.parquet
    { protocol '' && add a.parquet; } | commit 0
    { add b.parquet && remove a.parquet; } | commit 1
}

# robot VERSION FRAMES [MEMBERS]: the info of the dataset r, with three episodes in two chunks.
robot() {
    mkdir -p r/meta
    echo "{\"codebase_version\": \"$1\", \"total_frames\": $2, \"total_episodes\": 3,
        \"chunks_size\": 2,
        \"data_path\": \"data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet\"
        ${3:-}}" >r/meta/info.json
}

episodes() { put r/data/chunk-000/episode_00000{0,1}.parquet r/data/chunk-001/episode_000002.parquet; }
