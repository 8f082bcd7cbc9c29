# shellcheck shell=sh
# A repository r, and a function that writes its card from the lines of the YAML head.
card() { printf '%s\n' --- "$@" --- Text >r/README.md; }
# rows NAME...: a file r/NAME.jsonl of one row for each.
rows() { for name; do mkdir -p "$(dirname "r/$name")" && echo '{}' >"r/$name.jsonl"; done; }
rows data/a-00000-of-00002 data/a-00001-of-00002 data/b data/c
card configs: '- config_name: x' '  data_files:' '  - {split: train, path: data/a-*}' \
    '  - {split: test, path: data/b*}' '- config_name: y' '  data_files: ["**/[bc].jsonl"]' \
    '- {config_name: z, data_dir: far, data_files: "*"}'
