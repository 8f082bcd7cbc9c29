# shellcheck shell=sh
# A repository r, and a function that writes its card from the lines of the YAML head.
card() { printf '%s\n' --- "$@" --- Text >r/README.md; }
mkdir -p r/data
for name in a-00000-of-00002 a-00001-of-00002 b c; do echo '{}' >"r/data/$name.jsonl"; done
card configs: '- config_name: x' '  data_files:' '  - {split: train, path: data/a-*}' \
    '  - {split: test, path: data/b*}' '- config_name: y' '  data_files: ["**/[bc].jsonl"]' \
    '- {config_name: z, data_dir: far, data_files: "*"}'
