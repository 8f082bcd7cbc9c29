/* The attempts at one call to a storage: when to try again, and when to stop waiting. */
#ifndef TN_STORAGE_ATTEMPTS_H
#define TN_STORAGE_ATTEMPTS_H

#include "storage/store.h"

typedef struct tn_attempts {
    const tn_store *store;
    tn_watch *watch;
    tfdsname_error *cause; /* for the callback to fail with */
    unsigned failures;
    int64_t first_failure; /* in monotonic time */
    bool is_cancelled;
    struct tn_attempts *outer; /* a callback may itself call the library */
} tn_attempts;

/* Until the end, tfdsname_storage_is_cancelled() on this thread asks the store and `watch`, which
 * may be NULL. */
void tn_attempts_begin(tn_attempts *attempts, const tn_store *store, tn_watch *watch);
void tn_attempts_end(tn_attempts *attempts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_attempts, tn_attempts_end)

/* After a failure: if it is worth another attempt, waits, forgets the cause and gives true. */
bool tn_attempts_wait(tn_attempts *attempts);

/* Fails with CANCELLED, or with IO: "can't <verb> <path>: <the cause>". */
bool tn_attempts_fail(tn_attempts *attempts, const char *verb, const char *path,
                      tfdsname_error **error);

#endif
