# shellcheck shell=bash
# Downloads from the Hugging Face Hub, as its library leaves them.

commit=$(printf %040d 1)

# repository PATH...: makes ./d with those files, and ./tree.json, its listing. Stdin is the card.
repository() {
    local path comma=
    rm -rf d && mkdir d && cat >d/README.md
    for path; do mkdir -p "$(dirname "d/$path")" && echo "{\"a\": \"$path\"}" >"d/$path"; done
    {
        printf '{"format_version": 1, "files": {'
        for path in README.md "$@"; do
            printf '%s"%s": {"size": %d, "blob_id": "%s", "lfs_sha256": "%s"}' \
                "$comma" "$path" "$(stat -c %s "d/$path")" "$commit" "$(etag "d/$path")"
            comma=,
        done
        echo '}}'
    } >tree.json
}

etag() { sha256sum <"$1" | cut -c-64; }

# record PATH [COMMIT [TIME]]: notes that d/PATH was downloaded.
record() {
    local to=d/.cache/huggingface/download/$1.metadata
    mkdir -p "$(dirname "$to")"
    printf '%s\n' "${2:-$commit}" "$(etag "d/$1")" "${3:-1000}" >"$to"
}

# as_download, as_cache: turn ./d into a local_dir, or move it to $snapshot in a cache.
as_download() {
    mkdir -p d/.cache/huggingface/trees && cp tree.json "d/.cache/huggingface/trees/$commit.json"
}

as_cache() {
    local path blob
    cache=datasets--o--d snapshot=datasets--o--d/snapshots/$commit
    mkdir -p $cache/{blobs,trees,snapshots} && cp tree.json "$cache/trees/$commit.json"
    mv d "$snapshot"
    find "$snapshot" -type f | while read -r path; do
        blob=$cache/blobs/$(etag "$path")
        mv "$path" "$blob" && ln -sr "$blob" "$path"
    done
}
