#include "container/first_bytes.h"

#include "base/error.h"
#include "base/path.h"

bool tn_starts_as(tn_store *store, const char *path, uint64_t size, const tn_container *container,
                  bool *starts, tfdsname_error **error)
{
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, path, size, NULL);
    const guchar *bytes;
    size_t length = tn_peek(&stream, TN_SNIFFED, &bytes);
    *starts = container->starts(bytes, MIN(length, TN_SNIFFED));
    return !stream.error || tn_pass(error, &stream.error);
}

bool tn_identify_file(tn_store *store, const char *dir, const char *relative,
                      const tn_container **found, tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(dir, relative);
    tn_entry entry;
    *found = NULL;
    if (!tn_store_stat(store, path, &entry, error))
        return false;
    if (entry.kind != TN_FILE || !entry.size)
        return true;
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, path, entry.size, NULL);
    stream.is_quick = true;
    tn_format format = tn_format_of_path(path);
    const guchar *bytes;
    if (tn_unwrap(&stream, &format) && tn_peek(&stream, TN_WINDOW, &bytes))
        *found = tn_identify(&stream, &format);
    return !stream.error || tn_pass(error, &stream.error);
}
