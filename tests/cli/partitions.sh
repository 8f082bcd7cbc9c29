# shellcheck shell=bash

# rows DIR...: each gets a shard of two rows that name it.
rows() { for dir; do mkdir -p "$dir" && printf '"%s"\n' "$dir 0" "$dir 1" >"$dir/part-0.jsonl"; done; }

events() { rows e/lang={en,pt%2FBR}/day={9,10,__HIVE_DEFAULT_PARTITION__}; }

# opened ARGUMENT...: the partitions that a command lists.
opened() { sh "$TESTS/cli/odd-fs.sh" telling "$@" 2>&1 | sed -n 's|^opendir [^=]*/\([^/]*=\)|\1|p' | sort -u; }
