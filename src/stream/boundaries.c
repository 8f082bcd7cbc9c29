#include "stream/boundaries.h"

#include "stream/crc32c.h"

void tn_boundaries_begin(tn_boundaries *all, tn_stream *stream)
{
    all->stream = stream->on_examples && !stream->codec ? stream : NULL;
    all->summed = all->given = stream->offset;
    all->count = all->crc = 0;
    all->is_undecided = false;
    stream->boundaries = all->stream ? all : NULL;
}

static void give(tn_boundaries *all)
{
    if (all->count)
        all->stream->on_examples(all->stream->example_data, all->batch, all->count);
    all->count = 0;
}

void tn_boundaries_end(tn_boundaries *all)
{
    if (!all->stream)
        return;
    tn_boundaries_sum(all);
    give(all);
    all->stream->boundaries = NULL;
}

void tn_boundaries_sum(tn_boundaries *all)
{
    const tn_stream *stream = all->stream;
    size_t length = (size_t)(stream->offset - all->summed);
    const guchar *bytes = stream->view.bytes + stream->view.at - length;
    all->crc = tn_crc32c(all->crc, bytes, length);
    if (all->is_undecided)
        all->crc_after_candidate = tn_crc32c(all->crc_after_candidate, bytes, length);
    all->summed = stream->offset;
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
    tn_boundaries_sum(all);
    all->candidate = (tn_boundary){stream->offset, all->crc};
    all->crc_after_candidate = 0;
    all->is_undecided = true;
}

void tn_decide_end(tn_stream *stream, bool is_end)
{
    tn_boundaries *all = stream->boundaries;
    if (!all)
        return;
    all->is_undecided = false;
    if (!is_end)
        return;
    tn_boundaries_add(all, all->candidate);
    all->crc = all->crc_after_candidate;
}
