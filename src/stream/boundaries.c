#include "stream/boundaries.h"

#include "stream/crc32c.h"

/* For fewer bytes, joining checksums costs more than summing twice. */
enum { WORTH_JOINING = 512 };

void tn_boundaries_begin(tn_boundaries *all, tn_stream *stream)
{
    all->stream = stream->on_examples && !stream->codec ? stream : NULL;
    all->summed = all->given = stream->offset;
    all->count = all->crc = 0;
    all->joined = (tn_boundary){.end = stream->offset};
    stream->boundaries = all->stream ? all : NULL;
    const guchar *bytes;
    size_t shown = tn_peek(stream, 0, &bytes);
    all->replaces_tap = all->stream && stream->tap && stream->tap_crc &&
                        stream->tapped >= stream->offset &&
                        stream->tapped - stream->offset <= shown;
    if (all->replaces_tap)
        all->tapped_crc = tn_crc32c(0, bytes, (size_t)(stream->tapped - stream->offset));
}

static void give(tn_boundaries *all)
{
    if (all->count)
        all->stream->on_examples(all->stream->example_data, all->batch, all->count);
    all->count = 0;
}

static void join(tn_boundaries *all, tn_boundary next)
{
    all->joined.crc = tn_crc32c_join(all->joined.crc, next.crc, next.end - all->joined.end);
    all->joined.end = next.end;
}

static void update_tap(tn_boundaries *all)
{
    tn_stream *stream = all->stream;
    if (stream->offset <= stream->tapped)
        return;
    join(all, (tn_boundary){stream->offset, all->crc});
    /* The tap and the joined checksum both cover the bytes of `tapped_crc`. XOR takes one copy out.
     */
    *stream->tap_crc = ~tn_crc32c_join(~*stream->tap_crc ^ all->tapped_crc, all->joined.crc,
                                       stream->offset - stream->tapped);
    stream->tapped = stream->offset;
}

uint32_t tn_view_crc32c(tn_stream *stream, uint32_t crc, uint64_t offset, size_t length)
{
    uint64_t first = stream->offset - stream->view.at;
    size_t before = (size_t)(offset - first);
    const guchar *bytes = stream->view.bytes + before;
    if (length < WORTH_JOINING || !stream->boundaries || !stream->stored_summer)
        return tn_crc32c(crc, bytes, length);
    tn_summer_add(stream->stored_summer, first, stream->view.bytes, before);
    return tn_summer_add_to_crc(stream->stored_summer, crc, offset, bytes, length);
}

static void sum_taken(tn_boundaries *all)
{
    size_t length = (size_t)(all->stream->offset - all->summed);
    all->crc = tn_view_crc32c(all->stream, all->crc, all->summed, length);
    all->summed += length;
}

void tn_boundaries_settle(tn_boundaries *all)
{
    const tn_stream *stream = all->stream;
    sum_taken(all);
    if (stream->stored_summer)
        tn_summer_add(stream->stored_summer, stream->offset - stream->view.at, stream->view.bytes,
                      stream->view.end);
}

void tn_boundaries_end(tn_boundaries *all)
{
    if (!all->stream)
        return;
    tn_boundaries_settle(all);
    give(all);
    if (all->replaces_tap)
        update_tap(all);
    all->stream->boundaries = NULL;
}

void tn_boundaries_add(tn_boundaries *all, tn_boundary boundary)
{
    if (boundary.end <= all->given)
        return;
    all->given = boundary.end;
    all->batch[all->count++] = boundary;
    if (all->count == G_N_ELEMENTS(all->batch))
        give(all);
}

void tn_take_summed(tn_stream *stream, size_t count, uint32_t crc)
{
    tn_boundaries *all = stream->boundaries;
    if (all) {
        sum_taken(all);
        all->crc = tn_crc32c_join(all->crc, crc, count);
        all->summed += count;
    }
    tn_take(stream, count);
}

void tn_end_example(tn_stream *stream)
{
    tn_propose_end(stream);
    tn_decide_end(stream, true);
}

void tn_propose_end(tn_stream *stream)
{
    tn_boundaries *all = stream->boundaries;
    if (!all)
        return;
    sum_taken(all);
    all->candidate = (tn_boundary){stream->offset, all->crc};
    all->crc = 0;
}

void tn_decide_end(tn_stream *stream, bool is_end)
{
    tn_boundaries *all = stream->boundaries;
    if (!all)
        return;
    if (!is_end) {
        all->crc = tn_crc32c_join(all->candidate.crc, all->crc, all->summed - all->candidate.end);
        return;
    }
    if (all->replaces_tap)
        join(all, all->candidate);
    tn_boundaries_add(all, all->candidate);
}
