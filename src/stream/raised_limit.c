#include "stream/raised_limit.h"

#include <unistd.h>

/* The process in which a stream has the turn, or 0. A mutex would stay locked in a fork's child. */
static _Atomic pid_t holder;

bool tn_raise_limit(tn_stream *stream)
{
    const tn_watch *watch = stream->watch;
    while (atomic_exchange(&holder, getpid()) == getpid()) {
        if (watch && watch->poll)
            watch->poll(watch->data);
        if (watch && atomic_load(watch->stop)) {
            stream->flow = TN_FAILED;
            return false;
        }
        g_usleep(G_USEC_PER_SEC / 200);
    }
    tn_stream_undecode(stream);
    stream->has_raised_limit = true;
    return true;
}

void tn_restore_limit(tn_stream *stream)
{
    stream->has_raised_limit = false;
    if (stream->codec) {
        stream->codec->end(stream->decoder);
        stream->decoder = stream->codec->begin();
    }
    atomic_store(&holder, 0);
}
