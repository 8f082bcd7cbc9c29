/* JSON as Python writes it, read with yajl. The text comes in pieces, and long lists need not be
 * kept. NaN and the infinities are numbers. The lone surrogates \udc80 to \udcff are the bytes that
 * they stand for in Python's file names.
 *
 * yajl has had no release since 2014, so only the json*.c files here may call it. It stays because
 * it streams and builds no tree. Jansson 2.14 misses two goals of tfdsname-bench(7): it takes 3.4
 * times as long on c4's metadata, which doubles the time of that plan, and for an MDS index of
 * 100,000 shards 4.3 times as long and over 340 MiB, where the whole plan takes 23. It also takes 7
 * times as long on a safetensors header, and 4 to 14 times on JSON lines. Use a yajl with the fixes
 * for CVE-2017-16516, CVE-2022-24795 and CVE-2023-33460, as Debian's has. */
#ifndef TN_BASE_JSON_H
#define TN_BASE_JSON_H

#include <glib.h>
#include <tfdsname/error.h>

typedef enum {
    TN_JSON_NULL,
    TN_JSON_BOOL,
    TN_JSON_NUMBER,
    TN_JSON_STRING,
    TN_JSON_LIST,
    TN_JSON_OBJECT
} tn_json_type;

typedef struct tn_json {
    tn_json_type type : 8;
    bool has_surrogates : 1; /* lone ones; see tn_json_with_surrogates() */
    uint32_t length;         /* bytes of `text`; or items of a list, or members of an object */
    union {
        const char *text;      /* a number or bool as it was spelled; it ends in a NUL */
        struct tn_json *items; /* an object has a key before each value */
        size_t first; /* of a streamed container: how many items the sink had taken before it */
    };
} tn_json;

/* Takes the items of some containers one by one, which are then not kept. `key` is NULL in a list.
 * A failure stops the parse. */
typedef struct {
    int depth;               /* of those containers; the root's is 0 */
    const char *const *keys; /* that they stand under, up to a NULL; NULL for any */
    bool (*take)(void *data, const char *key, const tn_json *item, tfdsname_error **error);
    void *data;
    const char *below; /* the root's key that they lie under; NULL for any */
    const char *also;  /* a key of the root whose container it takes too; or NULL */
    bool is_strict;    /* refuses NaN and the infinities */
} tn_json_sink;

typedef struct tn_json_doc tn_json_doc;

/* `name` is for messages, and `sink` may be NULL. Both must outlast their use by `doc`. */
tn_json_doc *tn_json_begin(const char *name, const tn_json_sink *sink);
void tn_json_free(tn_json_doc *doc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_json_doc, tn_json_free)

/* These fail with METADATA or LIMIT, or as the sink does. The text must be one object. */
bool tn_json_feed(tn_json_doc *doc, const char *bytes, size_t length, tfdsname_error **error);
bool tn_json_end(tn_json_doc *doc, tfdsname_error **error);
bool tn_json_end_any(tn_json_doc *doc, tfdsname_error **error); /* or any other value */
tn_json *tn_json_root(tn_json_doc *doc);

/* All at once, as a file has it: in UTF-8, or in UTF-16 with a byte order mark. */
tn_json_doc *tn_json_parse(const char *bytes, size_t length, const char *name,
                           const tn_json_sink *sink, tfdsname_error **error);

/* The length of a byte order mark of UTF-8, and whether there is one of UTF-16. */
size_t tn_utf8_mark(const char *bytes, size_t length);
bool tn_has_utf16_mark(const char *bytes, size_t length);

/* All of these take NULL for a value that is absent. */
static inline bool tn_json_is(const tn_json *value, tn_json_type type)
{
    return value && value->type == type;
}

/* A member of an object. JSON's null is absent. */
tn_json *tn_json_get(const tn_json *object, const char *key);

/* A string without NULs, or NULL. */
const char *tn_json_text(const tn_json *value);

/* A string that `has_surrogates`, with each of those as tn_put_surrogate() has it. */
const char *tn_json_with_surrogates(const tn_json *string, size_t *length);

/* A count up to INT64_MAX, written as a number or a string. */
bool tn_json_count(const tn_json *value, uint64_t *count);

/* Fails with METADATA: "<what> must be <wanted>, not <the value>". */
bool tn_json_fail(const char *what, const char *wanted, const tn_json *value,
                  tfdsname_error **error);

/* Sets a member to a string. Fails with LIMIT, and then the document can only be freed. */
bool tn_json_set(tn_json_doc *doc, tn_json *object, const char *key, const char *text,
                 tfdsname_error **error);

#endif
