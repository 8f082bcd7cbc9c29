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

bool tn_offsets_begin(tn_offsets_writer *writer, const tn_draft *draft, tn_offsets_head head,
                      const tn_offsets_row *rows, tfdsname_error **error)
{
    head.version = TN_OFFSETS_VERSION;
    head.fingerprint = tn_offsets_fingerprint(&head, rows);
    *writer = (tn_offsets_writer){.draft = draft, .head = head, .buffered = TN_HEAD_BYTES};
    tn_put_head(writer->buffer, &head);
    for (uint64_t i = 0; i < head.rows; i++) {
        guchar *to = room_for(writer, TN_ROW_BYTES, error);
        if (!to)
            return false;
        tn_put_row(to, &head, i, rows[i]);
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

bool tn_offsets_add_sums(tn_offsets_writer *writer, const uint32_t *sums, size_t count,
                         tfdsname_error **error)
{
    for (size_t i = 0; i < count; i++) {
        guchar *to = room_for(writer, TN_SUM_BYTES, error);
        if (!to)
            return false;
        memcpy(to, &(uint32_t){GUINT32_TO_LE(sums[i])}, TN_SUM_BYTES);
        writer->crc_of_sums = tn_crc32c(writer->crc_of_sums, to, TN_SUM_BYTES);
    }
    return true;
}

bool tn_offsets_seal_sums(tn_offsets_writer *writer, tfdsname_error **error)
{
    bool is_added = tn_offsets_add_sums(writer, &(uint32_t){writer->crc_of_sums}, 1, error);
    writer->crc_of_sums = 0;
    return is_added;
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
