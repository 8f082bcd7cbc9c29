/* The storage callbacks. Runs of rclone list, and a server reads. src/storage chooses the ranges,
 * compares versions and tries again. */
#include <stdatomic.h>
#include <tfdsname/rclone.h>
#include <unistd.h>

#include "rclone/listing.h"
#include "rclone/origin.h"
#include "rclone/prefetch.h"
#include "rclone/stream.h"
#include "rclone/version.h"

struct tfdsname_rclone {
    _Atomic(tn_rclone_session *) session;
};

/* After a fork, the parent's session is left as it is: its servers are not ours to end, and its
 * mutex may be held by a thread that is gone. */
static tn_rclone_session *session_of(tfdsname_rclone *rclone)
{
    tn_rclone_session *session = rclone->session;
    if (session->owner == getpid())
        return session;
    tn_rclone_session *own = tn_rclone_session_new(session->anonymous);
    if (atomic_compare_exchange_strong(&rclone->session, &session, own))
        return own;
    tn_rclone_session_free(own);
    return session;
}

static bool list(void *data, const char *dir, bool recursive, tfdsname_listing *listing,
                 tfdsname_error **error)
{
    tn_rclone_session *session = session_of(data);
    g_auto(tn_rclone_place) place = {0};
    if (!tn_rclone_place_init(&place, dir, session->anonymous, error) ||
        !tn_rclone_list(&place, recursive, listing, error))
        return false;
    g_autofree char *origin = tn_rclone_origin(&place);
    tfdsname_listing_set_origin(listing, origin);
    tn_rclone_forget(session, dir, recursive);
    return true;
}

static void *open_range(void *data, const char *path, uint64_t offset, uint64_t length,
                        const char **version, tfdsname_error **error)
{
    return tn_rclone_open(session_of(data), path, offset, length, version, error);
}

/* If no file comes, one error serves for all: that of the first. */
static bool prefetch(void *data, const char *const *paths, size_t count, tfdsname_error **error)
{
    if (tn_rclone_prefetch(session_of(data), paths, count, error) || *error)
        return !*error;
    void *stream = open_range(data, *paths, 0, 1, &(const char *){NULL}, error);
    if (stream)
        tn_rclone_close(data, stream);
    return stream;
}

tfdsname_rclone *tfdsname_options_use_rclone(tfdsname_options *options, bool anonymous)
{
    tfdsname_rclone *rclone = g_new(tfdsname_rclone, 1);
    atomic_init(&rclone->session, tn_rclone_session_new(anonymous));
    tfdsname_options_set_storage(options, list, NULL, tn_rclone_read, tn_rclone_close, rclone);
    tfdsname_options_set_open_range(options, open_range);
    tfdsname_options_set_prefetch(options, prefetch);
    return rclone;
}

void tfdsname_rclone_free(tfdsname_rclone *rclone)
{
    if (!rclone)
        return;
    tn_rclone_session *session = session_of(rclone);
    tn_rclone_drop_version_checks(session);
    tn_rclone_session_free(session);
    g_free(rclone);
}
