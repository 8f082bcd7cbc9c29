#include "offsets/writer.h"

#include "layout/listing.h"

static bool flush(tn_offsets_writer *writer, tfdsname_error **error)
{
    if (!tn_draft_write(writer->draft, writer->written, writer->buffer, writer->buffered, error))
        return false;
    writer->crc = tn_crc32c(writer->crc, writer->buffer, writer->buffered);
    writer->written += writer->buffered;
    writer->buffered = 0;
    return true;
}

static guchar *room_for(tn_offsets_writer *writer, size_t length, tfdsname_error **error)
{
    if (writer->buffered + length > sizeof writer->buffer && !flush(writer, error))
        return NULL;
    writer->buffered += length;
    return writer->buffer + writer->buffered - length;
}

bool tn_offsets_begin(tn_offsets_writer *writer, const tn_draft *draft, uint64_t shape,
                      const tn_offsets_row *rows, uint64_t count, uint64_t entries,
                      tfdsname_error **error)
{
    *writer = (tn_offsets_writer){.draft = draft,
                                  .head = {.version = TN_OFFSETS_VERSION,
                                           .fingerprint = shape,
                                           .shape = shape,
                                           .rows = count,
                                           .entries = entries},
                                  .buffered = TN_HEAD_BYTES};
    for (uint64_t i = 0; i < count; i++)
        writer->head.fingerprint = tn_offsets_fingerprint(writer->head.fingerprint, rows[i]);
    tn_put_head(writer->buffer, &writer->head);
    for (uint64_t i = 0; i < count; i++) {
        guchar *to = room_for(writer, TN_ROW_BYTES, error);
        if (!to)
            return false;
        tn_put_row(to, writer->head.fingerprint, i, rows[i]);
    }
    return true;
}

bool tn_offsets_add(tn_offsets_writer *writer, tn_span span, tfdsname_error **error)
{
    guchar *to = room_for(writer, TN_ENTRY_BYTES, error);
    if (to)
        tn_put_entry(to, writer->head.fingerprint, writer->entries++, span);
    return to != NULL;
}

bool tn_offsets_end(tn_offsets_writer *writer, tfdsname_dataset *index, tfdsname_error **error)
{
    if (!flush(writer, error))
        return false;
    g_autofree char *digests = g_strdup_printf("crc32c:%08x%c", writer->crc, '\0');
    index->offsets = (tn_offsets_record){
        .form = {.path = g_string_chunk_insert(index->strings, writer->draft->destination),
                 .bytes = writer->written,
                 .digests = tn_keep_words(index->strings, digests)},
        .fingerprint = writer->head.fingerprint};
    return true;
}
