#include "plan/headers.h"

#include "base/error.h"
#include "base/path.h"

/* The heading stays empty for a file that has no first row to give. */
static bool read_heading(tn_store *store, const tn_container *container, const char *path,
                         tn_dialect dialect, tn_heading *heading, tfdsname_error **error)
{
    tn_entry entry;
    if (!tn_store_stat(store, path, &entry, error))
        return false;
    tn_format format = tn_format_of_path(path);
    format.container = container;
    if (entry.kind != TN_FILE || !entry.size || format.is_opaque)
        return true;
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, path, entry.size, NULL);
    stream.dialect = dialect;
    if (tn_name_impostor(&stream) || !tn_unwrap(&stream, &format) ||
        container->read_heading(&stream, heading).is != TN_WHOLE)
        heading->row.parts.length = 0;
    return !stream.error || tn_pass(error, &stream.error);
}

static bool hint_header(tfdsname_error **error)
{
    return tn_hint(error, "give {header yes} if each file starts with a header, or {header no} if "
                          "none does");
}

bool tn_require_headers(tn_store *store, const tfdsname_dataset *dataset, const tn_split *split,
                        tfdsname_error **error)
{
    const tn_container *container = tn_container_named(tn_split_format(dataset, split));
    if (!container || !container->read_heading || dataset->dialect.header || !split->listed)
        return true;
    g_autoptr(GBytes) first = NULL;
    g_autofree char *first_path = NULL;
    for (uint64_t i = 0; i < split->shards; i++) {
        g_autofree char *path = tn_path_join(dataset->dir, split->listed[i].path);
        g_auto(tn_heading) heading = {0};
        if (!read_heading(store, container, path, dataset->dialect, &heading, error))
            return false;
        if (!tn_part_count(&heading.row))
            continue;
        if (heading.doubt) {
            tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                    "the first row of %s may be no header, as it %s", path, heading.doubt);
            return hint_header(error);
        }
        g_autoptr(GBytes) fields = tn_heading_fields(&heading);
        if (!first) {
            first = g_steal_pointer(&fields);
            first_path = g_steal_pointer(&path);
        } else if (!g_bytes_equal(first, fields)) {
            tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                    "the first rows of %s and %s differ, so they may be no headers", first_path,
                    path);
            return hint_header(error);
        }
    }
    return true;
}

/* An index that records no choice has counted as if it were yes. */
static bool contradicts(tn_choice asked, tn_choice recorded)
{
    return asked && (asked == TN_NO) != (recorded == TN_NO);
}

bool tn_take_dialect(tfdsname_dataset *dataset, tn_dialect asked, tfdsname_error **error)
{
    bool is_header = contradicts(asked.header, dataset->dialect.header);
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tn_split *split = &dataset->splits[i];
        const tn_container *container = tn_container_named(tn_split_format(dataset, split));
        if (container && container->read_heading && split->starts &&
            (is_header || contradicts(asked.quotes, dataset->dialect.quotes))) {
            tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s counts the rows with another choice of %s",
                    dataset->manifest, is_header ? "header" : "quotes");
            return tn_hint(error, "leave the choice out, or give it to {index force}");
        }
    }
    dataset->dialect = tn_dialect_over(asked, dataset->dialect);
    return true;
}
