/* The reader of a walk. Each position is a task for the scheduler, and those of one lane or file go
 * to one thread. */
#include "read/reader.h"

#include "base/error.h"
#include "base/number.h"
#include "mix/fetcher.h"

typedef struct {
    tfdsname_walk *walk;
    tfdsname_walk shown; /* it stands at the example that was just read, and owns nothing */
    tfdsname_options options;
    tn_fetching fetching;
} mix_feed;

static bool next_task(void *data, void *task, uint64_t *key)
{
    tfdsname_walk *walk = ((const tn_fetching *)data)->walk;
    if (!tfdsname_walk_next(walk))
        return false;
    *(tn_draw *)task = walk->draw;
    *key = tn_walk_leaves(walk, walk->draw.source) ? TN_NO_KEY : tn_fetcher_key(walk, &walk->draw);
    return true;
}

static tn_scheduler *schedule(void *state)
{
    mix_feed *feed = state;
    const tn_allotment *allotted = &feed->fetching.allotted;
    feed->fetching.held = 0;
    tfdsname_walk_seek(feed->walk, feed->shown.next);
    return tn_scheduler_new(&(tn_work){.next_task = next_task,
                                       .begin = tn_fetcher_new,
                                       .run = tn_fetch,
                                       .end = tn_fetcher_free,
                                       .data = &feed->fetching,
                                       .task_size = sizeof(tn_draw),
                                       .is_one_example = true,
                                       .is_remote = allotted->is_remote,
                                       .threads = allotted->threads,
                                       .first_tasks = allotted->threads,
                                       .bytes = allotted->ahead,
                                       .request_bytes = allotted->request,
                                       .options = &feed->options});
}

static void arrive(void *state, const void *task, tfdsname_error **failure)
{
    tfdsname_walk *shown = &((mix_feed *)state)->shown;
    const tn_draw *draw = task;
    shown->draw = *draw;
    shown->next = tn_add(draw->position, shown->worker.count);
    if (*failure)
        tn_reword(failure, tfdsname_error_code(*failure),
                  "position %" PRIu64 ", example %" PRIu64 " of its file: %p", draw->position,
                  draw->example, tn_message_of(*failure));
}

static void feed_free(void *state)
{
    tfdsname_walk_free(((mix_feed *)state)->walk);
    g_free(state);
}

tfdsname_reader *tfdsname_walk_reader_new(const tfdsname_walk *walk,
                                          const tfdsname_options *options, tfdsname_error **error)
{
    mix_feed *feed = g_new0(mix_feed, 1);
    feed->walk = tn_walk_copy(walk);
    feed->shown = *feed->walk;
    feed->options = tn_reading_options(options);
    feed->fetching = (tn_fetching){feed->walk, &feed->options.loader};
    /* Only this call may use the progress function. */
    if (tn_allot(feed->walk, tn_options(options), &feed->fetching.allotted, error))
        return tn_reader_of_feed((tn_feed){schedule, arrive, feed_free, feed});
    feed_free(feed);
    return NULL;
}

const tfdsname_walk *tfdsname_reader_walk(const tfdsname_reader *reader)
{
    return reader->feed.state ? &((const mix_feed *)reader->feed.state)->shown : NULL;
}
