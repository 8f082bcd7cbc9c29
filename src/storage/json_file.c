/* A JSON file, read a piece at a time. */
#include "base/error.h"
#include "base/limits.h"
#include "storage/store.h"

/* Indentation is half of TFDS's metadata, and yajl is slow to pass over it. No valid string holds a
 * line end, so what follows one is never inside a value. Returns the new length. */
static size_t unindent(char *text, size_t length)
{
    char *to = text;
    const char *end = text + length;
    for (const char *from = text; from < end;) {
        const char *newline = memchr(from, '\n', (size_t)(end - from));
        size_t line = (size_t)((newline ? newline + 1 : end) - from);
        to = (char *)memmove(to, from, line) + line;
        for (from += line; from < end && *from == ' ';)
            from++;
    }
    return (size_t)(to - text);
}

static tn_json_doc *read_json(tn_store *store, const char *path, const tn_json_sink *sink,
                              bool (*end)(tn_json_doc *, tfdsname_error **), tfdsname_error **error)
{
    g_auto(tn_reader) reader = {.fd = -1};
    uint64_t size;
    if (!tn_reader_open_small(&reader, store, path, sink ? TN_MAX_MANIFEST : TN_MAX_JSON, &size,
                              error))
        return NULL;
    size_t room = (size_t)MIN(size + 1, 128 * TN_KIB);
    g_autofree char *piece = g_malloc(room);
    int64_t got = tn_reader_read(&reader, piece, room, error);
    if (got > 0 && tn_has_utf16_mark(piece, (size_t)got)) {
        size_t length;
        g_autofree char *all = tn_store_read(store, path, TN_MAX_JSON, &length, error);
        return all ? tn_json_parse(all, length, path, sink, error) : NULL;
    }
    g_autoptr(tn_json_doc) doc = tn_json_begin(path, sink);
    for (size_t skip = got > 0 ? tn_utf8_mark(piece, (size_t)got) : 0; got > 0; skip = 0) {
        if (!tn_json_feed(doc, piece + skip, unindent(piece + skip, (size_t)got - skip), error))
            return NULL;
        got = (size_t)got < room ? 0 : tn_reader_read(&reader, piece, room, error);
    }
    return got == 0 && end(doc, error) ? g_steal_pointer(&doc) : NULL;
}

tn_json_doc *tn_store_read_json(tn_store *store, const char *path, const tn_json_sink *sink,
                                tfdsname_error **error)
{
    return read_json(store, path, sink, tn_json_end, error);
}

tn_json_doc *tn_store_read_any_json(tn_store *store, const char *path, tfdsname_error **error)
{
    return read_json(store, path, NULL, tn_json_end_any, error);
}
