/* Container formats. Each is one file that defines a tn_container, and a row in container.c. */
#ifndef TN_CONTAINER_CONTAINER_H
#define TN_CONTAINER_CONTAINER_H

#include "container/stream.h"

typedef enum { TN_UNVERIFIED, TN_WHOLE, TN_TRUNCATED, TN_CORRUPT } tn_soundness;

typedef struct {
    tn_soundness is;
    const char *what;  /* is wrong, in static text */
    uint64_t offset;   /* in the content */
    uint64_t examples; /* before any damage, or TFDSNAME_UNKNOWN */
} tn_verdict;

typedef struct {
    const char *name;
    const char *extensions[4]; /* in lower case, up to a NULL */
    size_t framing;            /* the bytes around each example, if each has a checksum; else 0 */
    /* Whether a file that starts so is of this format, whatever its name. May be NULL. */
    bool (*starts)(const guchar *bytes, size_t length);
    tn_verdict (*verify)(tn_stream *stream);
} tn_container;

static inline tn_verdict tn_damage(tn_soundness is, uint64_t offset, const char *what)
{
    return (tn_verdict){is, what, offset, TFDSNAME_UNKNOWN};
}

static inline tn_verdict tn_whole(uint64_t examples)
{
    return (tn_verdict){TN_WHOLE, .examples = examples};
}

/* Whether the content starts with a mark, or ends inside it. */
static inline bool tn_starts_with(tn_stream *stream, const char *mark)
{
    const guchar *bytes;
    size_t length = tn_peek(stream, strlen(mark), &bytes);
    return memcmp(bytes, mark, MIN(length, strlen(mark))) == 0;
}

/* By the name that metadata gives it, and by a path's extension; or NULL. `is_data` is set for
 * the extensions of other data files too. */
const tn_container *tn_container_named(const char *name);
const tn_container *tn_container_of_path(const char *path, bool *is_data);

/* Judges a whole file. If `*container` is NULL, the first bytes may tell. */
tn_verdict tn_verify(tn_stream *stream, const tn_container **container);

#endif
