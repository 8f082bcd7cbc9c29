/* Writing a reader's examples as one file of their format. */
#include "base/error.h"
#include "read/reader.h"

typedef struct {
    tfdsname_write_fn *write;
    void *data;
} output;

static const tn_container *container_to_write(const tfdsname_plan *plan, unsigned flags,
                                              tfdsname_error **error)
{
    const tfdsname_dataset *dataset = plan->dataset;
    const char *format = tn_split_format(
        dataset, plan->count ? &dataset->splits[plan->rows[0].split] : &dataset->all);
    for (size_t i = 1; i < plan->count; i++) {
        const char *other = tn_split_format(dataset, &dataset->splits[plan->rows[i].split]);
        if (strcmp(format, other) != 0) {
            tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "one file can't hold both %s and %s", format,
                    other);
            tn_hint(error, "name one split");
            return NULL;
        }
    }
    const tn_container *container = tn_container_named(format);
    if (!container || !container->writing.frame) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (const tn_container *const *row = tn_containers; *row; row++) {
            if ((*row)->writing.frame)
                g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*row)->name);
        }
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                "the files of %s are %s, and only these formats can be written: %s", dataset->dir,
                format, names->str);
        tn_hint(error, "read the examples with records() in Python");
        return NULL;
    }
    if (flags & TFDSNAME_COPY_TEXT_ONLY && !container->writing.is_text) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "%s is binary, and the output takes only text",
                container->name);
        tn_hint(error, "redirect it to a file or a pipe");
        return NULL;
    }
    return container;
}

static bool put(const output *out, const void *bytes, size_t length, tfdsname_error **error)
{
    return !length || out->write(out->data, bytes, length) ||
           tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the writing was cancelled");
}

/* Only its key tells a sample from the one before. Shards may each number theirs from 0. */
static bool require_new_key(const tfdsname_reader *reader, GString *last, tfdsname_error **error)
{
    const tn_example *example = reader->example;
    const tn_named_part *part = tn_part_count(example) ? tn_part_at(example, 0) : NULL;
    if (!part || !part->is_key)
        return true;
    const char *key = example->texts.bytes + part->at;
    if (last->len != part->length || memcmp(last->str, key, part->length) != 0) {
        g_string_append_len(g_string_truncate(last, 0), key, (gssize)part->length);
        return true;
    }
    const tn_row_reader *direct = &reader->direct;
    g_autofree char *path = tn_row_path(reader->plan, direct->row);
    tn_fail(error, TFDSNAME_ERROR_CONFLICT,
            "record %" PRIu64 " of %s has the key '%s', as the example before it does, so the two "
            "would be read back as one",
            reader->plan->rows[direct->row].skip + direct->given - 1, path, last->str);
    return tn_hint(error, "write them to separate files");
}

/* What the rows that were written so far have in common. */
typedef struct {
    GBytes *columns;
    const tn_split *split; /* and the file of the latest row */
    uint64_t shard;
} written_rows;

static void written_rows_clear(written_rows *rows)
{
    g_bytes_unref(rows->columns);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(written_rows, written_rows_clear)

static bool put_first_row(const output *out, const tn_cursor *cursor, tfdsname_error **error)
{
    const tn_heading *heading = cursor->stream.heading;
    tn_frame frame = cursor->container->writing.frame(&(tn_example){.has_crlf = heading->has_crlf});
    return !heading->is_header || (put(out, heading->row.bytes, heading->row.length, error) &&
                                   put(out, frame.tail, frame.tail_length, error));
}

/* A table without rows still has its columns. */
static bool put_lone_header(const output *out, tfdsname_reader *reader, tfdsname_error **error)
{
    const tfdsname_plan *plan = reader->plan;
    const tn_split *split =
        plan->count ? &plan->dataset->splits[plan->rows[0].split] : plan->first_split;
    for (uint64_t i = 0; split && i < split->shards; i++) {
        tn_cursor *cursor =
            tn_cursors_get(reader->direct.cursors, split, i, 0, TN_SOME_OF_IT, error);
        if (!cursor || tn_part_count(&cursor->heading.row))
            return cursor && put_first_row(out, cursor, error);
    }
    return true;
}

/* Writes the header of the first file, and holds the other files to it. */
static bool put_header(const output *out, const tfdsname_reader *reader, written_rows *rows,
                       tfdsname_error **error)
{
    const tn_cursor *cursor = reader->direct.cursor;
    const tn_heading *heading = cursor ? cursor->stream.heading : NULL;
    if (!heading || (rows->split == cursor->split && rows->shard == cursor->shard))
        return true;
    rows->split = cursor->split;
    rows->shard = cursor->shard;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%zu%c", tn_part_count(&heading->row), heading->separator);
    if (heading->is_header)
        g_string_append_len(text, heading->row.texts.bytes, (gssize)heading->row.texts.length);
    g_autoptr(GBytes) columns = g_string_free_to_bytes(text);
    if (rows->columns && !g_bytes_equal(rows->columns, columns)) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "%s has other columns or another separator than the files before it", cursor->path);
        return tn_hint(error, "write them to separate files");
    }
    if (rows->columns)
        return true;
    rows->columns = g_steal_pointer(&columns);
    return put_first_row(out, cursor, error);
}

/* Short examples cost far less when many are written at once. */
static bool put_verbatim(const output *out, tfdsname_reader *reader, tfdsname_error **error)
{
    const guchar *bytes = NULL;
    size_t length;
    tn_row_reader *direct = &reader->direct;
    if (!direct->cursor)
        return true;
    uint64_t left = reader->plan->rows[direct->row].take - direct->given;
    direct->given += tn_cursor_take_verbatim(direct->cursor, left, &bytes, &length);
    return put(out, bytes, length, error);
}

bool tfdsname_reader_copy(tfdsname_reader *reader, unsigned flags, tfdsname_write_fn *write,
                          void *data, tfdsname_error **error)
{
    if (flags & ~(unsigned)TFDSNAME_COPY_TEXT_ONLY)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "the flags %#x are not all known", flags);
    if (!tn_require_plan(reader, "copy", error))
        return false;
    const tn_container *container = container_to_write(reader->plan, flags, error);
    if (!container)
        return false;
    /* A file's header is in its cursor. */
    if (container->read_heading)
        tn_reader_stay_direct(reader);
    const output out = {write, data};
    g_autoptr(GString) key = g_string_new(NULL);
    g_auto(written_rows) rows = {0};
    const void *bytes;
    size_t length;
    int got;
    while ((got = tfdsname_reader_next(reader, &bytes, &length, error)) == 1) {
        tn_frame frame = container->writing.frame(reader->example);
        if (!require_new_key(reader, key, error) || !put_header(&out, reader, &rows, error) ||
            !put(&out, frame.head, frame.head_length, error) || !put(&out, bytes, length, error) ||
            !put(&out, frame.tail, frame.tail_length, error) || !put_verbatim(&out, reader, error))
            return false;
    }
    if (got == 0 && container->read_heading && !rows.columns)
        return put_lone_header(&out, reader, error);
    /* After a failure the file gets no ending, so that it can't pass for a whole one. */
    g_autofree void *zeros = g_malloc0(container->writing.closing_zeros);
    return got == 0 && put(&out, zeros, container->writing.closing_zeros, error);
}
