/* The one record of a shard, whichever layout or witness speaks of it. */
#ifndef TN_DATASET_SHARD_H
#define TN_DATASET_SHARD_H

#include <glib.h>
#include <string.h>
#include <tfdsname/common.h>

/* One file that can stand for a shard. */
typedef struct {
    const char *path;    /* from the dataset's directory */
    uint64_t bytes;      /* or TFDSNAME_UNKNOWN */
    uint64_t header;     /* bytes that its writer may have left out of those */
    const char *digests; /* words such as "sha1:HEX", the cheapest first; or NULL */
} tn_form;

typedef struct {
    tn_form form;
    tn_form unpacked;    /* with a NULL path, unless an uncompressed file may stand in */
    uint64_t examples;   /* or TFDSNAME_UNKNOWN */
    const char *members; /* words: the names that it must hold; or NULL */
} tn_shard;

static inline tn_shard tn_shard_of(const char *path)
{
    return (tn_shard){.form = {path, TFDSNAME_UNKNOWN},
                      .unpacked = {NULL, TFDSNAME_UNKNOWN},
                      .examples = TFDSNAME_UNKNOWN};
}

/* Words are texts end to end, each with its NUL, up to an empty one. This gives NULL after the
 * last.
 */
static inline const char *tn_next_word(const char *word)
{
    word += strlen(word) + 1;
    return *word ? word : NULL;
}

/* A copy of them, or NULL if there are none. */
static inline const char *tn_keep_words(GStringChunk *strings, const char *words)
{
    const char *end = words;
    while (end && *end)
        end += strlen(end) + 1;
    return end == words ? NULL : g_string_chunk_insert_len(strings, words, end - words);
}

#endif
