#include "stream/stream.h"

#include "stream/boundaries.h"

enum {
    FIRST_STEP = 4096,
    /* ISA-L 2.30 loses track of a gzip header that spans two inputs, so each starts well filled. */
    ROOM_FOR_HEADER = 4096,
    /* Reading through this many bytes costs less than a seek, or than a new request to a store. */
    NEAR_ON_DISK = 8192,
    NEAR_IN_STORE = 1 << 20,
    NEAR_WHEN_SPARING = 1 << 16,
};

static size_t waiting(const tn_window *window)
{
    return window->end - window->at;
}

static bool is_tapping(const tn_stream *stream)
{
    return stream->tap && !(stream->boundaries && stream->boundaries->replaces_tap);
}

/* Of the next stored byte. The reader may be further on, at the end of a block. */
static uint64_t stored_offset(const tn_stream *stream)
{
    return stream->blocks ? stream->blocks->offset : stream->reader.offset;
}

static void compact(tn_window *window)
{
    memmove(window->bytes, window->bytes + window->at, waiting(window));
    *window = (tn_window){window->bytes, 0, waiting(window)};
}

void tn_stream_open(tn_stream *stream, const tn_store *store, const char *path, uint64_t size,
                    tn_watch *watch)
{
    *stream = (tn_stream){
        .store = store, .watch = watch, .view.bytes = g_malloc(TN_WINDOW), .step = FIRST_STEP};
    if (!tn_reader_open(&stream->reader, store, path, size, &stream->error))
        stream->flow = TN_FAILED;
    stream->reader.watch = watch;
}

static void count_as_read(tn_stream *stream, uint64_t bytes)
{
    bytes = MIN(bytes, stream->reader.size - stream->bytes_read);
    stream->bytes_read += bytes;
    if (stream->watch)
        atomic_fetch_add(&stream->watch->bytes_done, bytes);
}

void tn_stream_close(tn_stream *stream)
{
    count_as_read(stream, UINT64_MAX);
    tn_reader_close(&stream->reader);
    if (stream->codec)
        stream->codec->end(stream->decoder);
    g_free(stream->view.bytes);
    g_free(stream->stored.bytes);
    g_free(stream->blocks);
    tfdsname_error_free(stream->error);
}

/* Reads some of `length` bytes, which must lie in the file. */
static size_t read_verified(tn_stream *stream, guchar *to, size_t length)
{
    int64_t got = tn_blocks_read(stream->blocks, &stream->reader, to, length, &stream->error);
    if (got < 0)
        stream->flow = TN_FAILED;
    size_t count = (size_t)MAX(got, 0);
    stream->transferred += count;
    count_as_read(stream, count);
    return count;
}

static void read_stored(tn_stream *stream, tn_window *to, size_t at_least)
{
    tn_reader *reader = &stream->reader;
    if (stream->boundaries)
        tn_boundaries_settle(stream->boundaries);
    compact(to);
    size_t room = MIN(MAX(stream->step, at_least), TN_WINDOW - to->end);
    uint64_t left = reader->size - stored_offset(stream);
    stream->step = CLAMP(4 * stream->step, FIRST_STEP, TN_WINDOW);
    if (stream->blocks) {
        to->end += read_verified(stream, to->bytes + to->end, (size_t)MIN(room, left));
        return;
    }
    /* A store is asked for more than is left, as only its end shows that all went well. */
    int64_t got = tn_reader_read(reader, to->bytes + to->end,
                                 reader->callbacks ? room : MIN(room, left), &stream->error);
    if (stream->stored_summer && !stream->boundaries && got > 0)
        tn_summer_add(stream->stored_summer, reader->offset - (uint64_t)got, to->bytes + to->end,
                      (size_t)got);
    to->end += (size_t)MAX(got, 0);
    stream->transferred += (uint64_t)MAX(got, 0);
    if (is_tapping(stream) && reader->offset > stream->tapped &&
        reader->offset - stream->tapped <= (uint64_t)MAX(got, 0)) {
        size_t fresh = (size_t)(reader->offset - stream->tapped);
        stream->tap(stream->tap_data, to->bytes + to->end - fresh, fresh);
        stream->tapped = reader->offset;
    }
    count_as_read(stream, (uint64_t)MAX(got, 0));
    if (got < 0)
        stream->flow = TN_FAILED;
    else if ((uint64_t)got < MIN(room, left))
        stream->flow = TN_CUT;
}

static void decode_more(tn_stream *stream)
{
    tn_window *in = &stream->stored;
    bool has_more = stored_offset(stream) < stream->reader.size;
    if (has_more && waiting(in) < ROOM_FOR_HEADER)
        read_stored(stream, in, 0);
    if (stream->decoded == TN_AT_BOUNDARY && !waiting(in) && stream->flow == TN_FLOWING)
        stream->flow = TN_ENDED;
    if (stream->flow == TN_ENDED && stream->content_summer)
        tn_summer_end(stream->content_summer);
    if (stream->flow != TN_FLOWING)
        return;
    compact(&stream->view);
    size_t from = in->at;
    size_t before = from + stream->view.end;
    bool was_at_boundary = stream->decoded == TN_AT_BOUNDARY;
    stream->decoded = stream->codec->decode(stream->decoder, in, &stream->view);
    if (stream->content_summer)
        tn_summer_add(stream->content_summer, stream->offset, stream->view.bytes, stream->view.end);
    stream->has_trailer =
        was_at_boundary && stream->decoded == TN_UNDECODABLE &&
        !(from < in->end && stream->codec->starts(in->bytes + from, in->end - from));
    if (stream->decoded == TN_UNDECODABLE)
        stream->flow = TN_GARBLED;
    else if (stream->decoded == TN_OVER_LIMITS)
        stream->flow = TN_BEYOND_US;
    else if (stream->decoded == TN_MID_STREAM && before == in->at + stream->view.end)
        stream->flow = waiting(in) ? TN_GARBLED : TN_CUT;
}

void tn_stream_fill(tn_stream *stream, size_t wanted)
{
    while (waiting(&stream->view) < wanted && stream->flow == TN_FLOWING) {
        if (stream->watch && stream->watch->poll)
            stream->watch->poll(stream->watch->data);
        if (stream->watch && atomic_load(stream->watch->stop))
            stream->flow = TN_FAILED;
        else if (stream->codec)
            decode_more(stream);
        else if (stored_offset(stream) == stream->reader.size)
            stream->flow = TN_ENDED;
        else
            read_stored(stream, &stream->view, wanted - waiting(&stream->view));
    }
}

static void begin_decoder(tn_stream *stream)
{
    stream->decoder = stream->codec->begin();
    if (stream->has_raised_limit && stream->codec->raise_limit)
        stream->codec->raise_limit(stream->decoder);
}

void tn_stream_decode(tn_stream *stream, const tn_codec *codec)
{
    if (codec->load && !codec->load(stream->error ? NULL : &stream->error)) {
        stream->view.at = stream->view.end = 0;
        stream->flow = TN_FAILED;
        return;
    }
    stream->stored = stream->view;
    stream->view = (tn_window){g_malloc(TN_WINDOW)};
    stream->codec = codec;
    begin_decoder(stream);
    stream->flow = stream->flow == TN_ENDED ? TN_FLOWING : stream->flow;
}

static void jump(tn_stream *stream, uint64_t offset)
{
    if (stream->blocks)
        stream->blocks->offset = offset;
    else
        tn_reader_seek(&stream->reader, offset);
    stream->offset = offset;
    stream->view.at = stream->view.end = stream->stored.at = stream->stored.end = 0;
    stream->step = FIRST_STEP;
    stream->flow = TN_FLOWING;
    stream->decoded = TN_MID_STREAM;
    if (stream->codec) {
        stream->codec->end(stream->decoder);
        begin_decoder(stream);
    }
}

void tn_stream_verify(tn_stream *stream, tn_sums sums)
{
    stream->blocks = g_new(tn_blocks, 1);
    tn_blocks_init(stream->blocks, sums, stream->reader.size, 0);
}

void tn_stream_stop_verifying(tn_stream *stream)
{
    bool can_go_on = stream->flow <= TN_ENDED && stored_offset(stream) == stream->reader.offset;
    g_clear_pointer(&stream->blocks, g_free);
    g_clear_pointer(&stream->error, tfdsname_error_free);
    if (!can_go_on)
        jump(stream, stream->offset);
}

bool tn_stream_hold(tn_stream *stream, size_t most)
{
    if (!tn_seek(stream, 0))
        return false;
    tn_growing content = {0};
    const guchar *bytes;
    for (size_t shown; (shown = tn_peek(stream, 1, &bytes)) && shown <= most - content.length &&
                       tn_append(&content, bytes, shown);)
        tn_take(stream, shown);
    if (stream->flow != TN_ENDED || waiting(&stream->view) || !content.length) {
        g_free(content.bytes);
        if (stream->flow != TN_FAILED)
            jump(stream, 0);
        return false;
    }
    g_free(stream->view.bytes);
    stream->view = (tn_window){g_realloc(content.bytes, content.length), 0, content.length};
    stream->held = content.length;
    stream->offset = 0;
    return true;
}

void tn_stream_undecode(tn_stream *stream)
{
    stream->codec->end(stream->decoder);
    stream->codec = NULL;
    g_clear_pointer(&stream->stored.bytes, g_free);
    jump(stream, 0);
}

bool tn_seek(tn_stream *stream, uint64_t offset)
{
    uint64_t first = stream->offset - stream->view.at;
    uint64_t in_store =
        stream->spares_bytes || stream->is_quick ? NEAR_WHEN_SPARING : NEAR_IN_STORE;
    uint64_t near = stream->reader.offset + (stream->reader.stream ? in_store : NEAR_ON_DISK);
    bool is_far = !stream->boundaries && (offset > near || (offset && !stream->view.end));
    bool feeds_tap = is_tapping(stream) && !stream->looks_ahead;
    bool has_left_tap = feeds_tap && stream->reader.offset > stream->tapped;
    if (offset < first || (!stream->codec && (feeds_tap ? has_left_tap : is_far))) {
        if (stream->flow > TN_ENDED)
            return false;
        jump(stream,
             stream->codec ? 0 : MIN(offset, feeds_tap ? stream->tapped : stream->reader.size));
    } else if (offset < stream->offset) {
        stream->view.at = (size_t)(offset - first);
        stream->offset = offset;
    }
    const guchar *bytes;
    for (size_t shown; stream->offset < offset && (shown = tn_peek(stream, 1, &bytes));)
        tn_take(stream, (size_t)MIN(shown, offset - stream->offset));
    return stream->offset == offset;
}

/* Reads past the window, which must have nothing waiting, and so spares a copy. */
static bool read_directly(tn_stream *stream, tn_growing *to, size_t length)
{
    stream->view.at = stream->view.end = 0;
    if (stream->blocks) {
        for (size_t got; length && stream->flow == TN_FLOWING; length -= got) {
            got = read_verified(stream, (guchar *)to->bytes + to->length, length);
            to->length += got;
            stream->offset += got;
        }
        return !length;
    }
    int64_t got = tn_reader_read(&stream->reader, to->bytes + to->length, length, &stream->error);
    size_t count = (size_t)MAX(got, 0);
    stream->offset += count;
    stream->transferred += count;
    count_as_read(stream, count);
    to->length += count;
    if (count < length)
        stream->flow = got < 0 ? TN_FAILED : TN_CUT;
    return count == length;
}

const guchar *tn_read_at(tn_stream *stream, uint64_t offset, size_t length, tn_growing *spill,
                         bool *is_out_of_memory)
{
    if (offset != stream->offset && !tn_seek(stream, offset))
        return NULL;
    if (!stream->view.end && !stream->codec)
        stream->step = 0;
    if (length <= TN_WINDOW)
        return tn_next(stream, length);
    spill->length = 0;
    bool is_direct = !stream->codec && !stream->tap && !stream->reader.callbacks &&
                     length <= stream->reader.size - offset;
    while (spill->length < length) {
        size_t rest = length - spill->length;
        if (is_direct && !waiting(&stream->view)) {
            if ((*is_out_of_memory = !tn_reserve(spill, rest)) ||
                !read_directly(stream, spill, rest))
                return NULL;
            break;
        }
        const guchar *bytes;
        size_t shown = tn_peek(stream, 1, &bytes);
        shown = MIN(shown, rest);
        if (!shown || (*is_out_of_memory = !tn_append(spill, bytes, shown)))
            return NULL;
        tn_take(stream, shown);
    }
    return (const guchar *)spill->bytes;
}

const guchar *tn_peek_end(tn_stream *stream, size_t length)
{
    const guchar *bytes;
    return tn_seek(stream, stream->reader.size - length) &&
                   tn_peek(stream, length, &bytes) >= length
               ? bytes
               : NULL;
}

void tn_stream_look_ahead(tn_stream *stream)
{
    stream->looks_ahead = !stream->is_quick;
    /* With all of a small file in the window, no seek costs another read. */
    if (!stream->is_quick && !stream->codec && stream->reader.size <= TN_WINDOW)
        tn_peek(stream, (size_t)stream->reader.size, &(const guchar *){NULL});
}

uint64_t tn_stream_length(tn_stream *stream)
{
    return !stream->codec ? stream->reader.size : (tn_seek(stream, UINT64_MAX), stream->offset);
}

void tn_stream_drain(tn_stream *stream)
{
    if (stream->reader.offset != stream->tapped)
        tn_reader_seek(&stream->reader, stream->tapped);
    stream->flow = stream->flow == TN_FAILED ? TN_FAILED : TN_FLOWING;
    while (stream->tapped < stream->reader.size && stream->flow == TN_FLOWING &&
           !(stream->watch && atomic_load(stream->watch->stop))) {
        stream->view.at = stream->view.end;
        read_stored(stream, &stream->view, TN_WINDOW);
    }
}
