/* Bytes whose number a file decides. Unlike GLib's arrays, they fail where memory runs out. */
#ifndef TN_BASE_GROWING_H
#define TN_BASE_GROWING_H

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* All zeros is empty. The owner frees `bytes`. */
typedef struct {
    char *bytes;
    size_t length;
    size_t room;
} tn_growing;

/* Makes room for `more` bytes after those that are there. */
static inline bool tn_reserve(tn_growing *to, size_t more)
{
    if (more <= to->room - to->length)
        return true;
    size_t needed = to->length + more;
    size_t room = MAX(needed, 2 * to->room);
    char *bytes = g_try_realloc(to->bytes, room);
    if (!bytes && !(bytes = g_try_realloc(to->bytes, room = needed)))
        return false;
    to->bytes = bytes;
    to->room = room;
    return true;
}

static inline bool tn_append(tn_growing *to, const void *bytes, size_t length)
{
    if (!tn_reserve(to, length))
        return false;
    if (length)
        memcpy(to->bytes + to->length, bytes, length);
    to->length += length;
    return true;
}

#endif
