/* A file of torch.distributed.checkpoint: its items end to end, each usually a zip archive from
 * torch.save. Only an archive's end says where it starts, so they are read from the last one back.
 */
#include "tensors/zip.h"

/* Judges what follows the last whole archive. */
static tn_verdict read_rest(tn_stream *stream, uint64_t at, uint64_t length)
{
    bool is_cut =
        tn_seek(stream, at) && (tn_starts_with(stream, TN_ZIP_MEMBER) || tn_starts_blank(stream));
    return is_cut ? tn_damage(TN_TRUNCATED, length, TN_ZIP_CUT) : tn_damage(TN_UNVERIFIED, 0, NULL);
}

/* Verifies the archive that ends at `*end`, and moves that to its start. */
static tn_verdict read_item(tn_stream *stream, uint64_t *end, tn_parts *members)
{
    uint64_t record = tn_zip_find_end(stream, *end);
    if (record == TFDSNAME_UNKNOWN)
        return tn_damage(TN_TRUNCATED, *end, TN_ZIP_CUT);
    tn_zip_directory list;
    tn_verdict verdict = tn_zip_read_end(stream, record, *end, &list);
    if (verdict.is != TN_WHOLE)
        return verdict;
    if (list.archive_end < *end)
        return read_rest(stream, list.archive_end, *end);
    *end = list.archive_start;
    return tn_zip_read_directory(stream, &list, true, members);
}

static tn_verdict verify(tn_stream *stream)
{
    if (tn_starts_blank(stream))
        return tn_damage(TN_CORRUPT, 0, TN_BLANK);
    /* Each step back in compressed items would decode them from the start again. */
    if (stream->codec || !tn_starts_with(stream, TN_ZIP_MEMBER))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    tn_verdict verdict;
    g_auto(tn_parts) members = {.size = sizeof(tn_zip_member)};
    tn_stream_look_ahead(stream);
    uint64_t end = tn_stream_length(stream);
    do
        verdict = read_item(stream, &end, &members);
    while (end && verdict.is == TN_WHOLE && !stream->is_quick);
    /* The archives that follow an item of another kind can still show damage. */
    if (!stream->is_quick && verdict.is <= TN_WHOLE) {
        tn_verdict data = tn_read_members(stream, &members);
        verdict = verdict.is == TN_WHOLE || data.is != TN_WHOLE ? data : verdict;
    }
    /* After a fault of the store, reads fail, and that fault says more. */
    return stream->flow > TN_ENDED ? tn_whole(TFDSNAME_UNKNOWN) : verdict;
}

const tn_container tn_distcp = {
    .name = "distcp",
    .extensions = {"distcp"},
    .verify = verify,
    .emptiness = TN_EMPTY_IS_SOUND, /* a rank or thread with nothing to write leaves one */
};
