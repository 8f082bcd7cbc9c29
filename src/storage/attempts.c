#include "storage/attempts.h"

#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "storage/backends.h"

#define RETRY_VARIABLE "TFDSNAME_RETRY_SECONDS"

enum { USUAL_RETRY_SECONDS = 60 };
/* In microseconds. Each pause is about twice the one before. */
enum { FIRST_PAUSE = 100000, MOST_DOUBLINGS = 6, POLL_INTERVAL = 50000 };

static _Thread_local tn_attempts *current;

void tn_attempts_begin(tn_attempts *attempts, const tn_store *store, tn_watch *watch)
{
    *attempts = (tn_attempts){.store = store, .watch = watch, .outer = current};
    current = attempts;
}

void tn_attempts_end(tn_attempts *attempts)
{
    current = attempts->outer;
    tfdsname_error_free(attempts->cause);
}

static bool says_stop(const tn_watch *watch)
{
    if (watch && watch->poll)
        watch->poll(watch->data);
    return watch && watch->stop && atomic_load(watch->stop);
}

bool tfdsname_storage_is_cancelled(void)
{
    tn_attempts *attempts = current;
    if (!attempts)
        return false;
    const tn_store *store = attempts->store;
    /* A watch that polls calls the progress function itself, and knows the totals. */
    if (!(attempts->watch && attempts->watch->poll) && pthread_equal(store->caller, pthread_self()))
        tn_progress_poll(store->progress);
    attempts->is_cancelled = attempts->is_cancelled || store->progress->is_cancelled ||
                             says_stop(attempts->watch) || says_stop(store->watch);
    for (const tn_attempts *outer = attempts->outer; outer; outer = outer->outer)
        attempts->is_cancelled = attempts->is_cancelled || says_stop(outer->watch);
    return attempts->is_cancelled;
}

/* Negative if the variable holds no number of seconds. */
static double retry_seconds(const tn_callbacks *storage)
{
    if (storage->has_retry_seconds)
        return storage->retry_seconds > 0 ? storage->retry_seconds : 0;
    const char *text = g_getenv(RETRY_VARIABLE);
    if (!text || !*text)
        return USUAL_RETRY_SECONDS;
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    return !*end && seconds >= 0 ? seconds : -1;
}

static bool is_transient(const tfdsname_error *cause)
{
    return cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_TRANSIENT;
}

bool tn_attempts_wait(tn_attempts *attempts)
{
    if (!is_transient(attempts->cause))
        return false;
    int64_t now = g_get_monotonic_time();
    if (!attempts->failures)
        attempts->first_failure = now;
    double left = retry_seconds(&attempts->store->callbacks) * G_USEC_PER_SEC -
                  (double)(now - attempts->first_failure);
    int64_t longest = (int64_t)FIRST_PAUSE << MIN(attempts->failures, MOST_DOUBLINGS);
    attempts->failures++;
    if (left <= 0)
        return false;
    /* Readers that were throttled together must not come back together. GLib's random numbers
     * take a lock that a forked child may inherit. */
    uint64_t noise = ((uint64_t)now + (uint64_t)getpid()) * 0x9e3779b97f4a7c15U >> 32;
    int64_t pause = longest - (int64_t)(noise % (uint64_t)(longest / 2));
    int64_t until = now + (int64_t)MIN((double)pause, left);
    while (!tfdsname_storage_is_cancelled() && (now = g_get_monotonic_time()) < until)
        g_usleep((gulong)MIN(until - now, POLL_INTERVAL));
    if (attempts->is_cancelled)
        return false;
    g_clear_pointer(&attempts->cause, tfdsname_error_free);
    return true;
}

/* A password or a signature in the URL stays out of messages. */
static char *without_secrets(const char *url)
{
    size_t scheme = tn_scheme_length(url);
    const char *at = memrchr(url + scheme, '@', strcspn(url + scheme, "/"));
    bool has_password = at && memchr(url + scheme, ':', (size_t)(at - url) - scheme);
    const char *rest = has_password ? at + 1 : url + scheme;
    const char *query = strchrnul(rest, '?');
    size_t shown = strchr(query, '=') ? (size_t)(query - rest) : strlen(rest);
    return g_strdup_printf("%.*s%.*s", (int)scheme, url, (int)shown, rest);
}

bool tn_attempts_fail(tn_attempts *attempts, const char *verb, const char *path,
                      tfdsname_error **error)
{
    g_autofree char *shown = without_secrets(path);
    if (attempts->is_cancelled)
        return tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the wait for %s was cancelled", shown);
    tfdsname_error **cause = &attempts->cause;
    if (!*cause)
        tn_fail(cause, TFDSNAME_ERROR_IO, "the storage gave no reason");
    if (is_transient(*cause) && retry_seconds(&attempts->store->callbacks) < 0)
        tn_hint(cause, "set " RETRY_VARIABLE " to a number of seconds, such as 60, to try again");
    g_autofree char *tries = attempts->failures > 1 && is_transient(*cause)
                                 ? g_strdup_printf(" (tried %u times)", attempts->failures)
                                 : NULL;
    tn_reword(cause, TFDSNAME_ERROR_IO, "can't %s %s: %p%s", verb, shown, tn_message_of(*cause),
              tries ? tries : "");
    return tn_pass(error, cause);
}
