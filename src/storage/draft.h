/* A local file that is being written. It has no name until it is whole, so an interrupt leaves
 * nothing behind. Failures are IO, or CONFLICT if a name is taken. */
#ifndef TN_STORAGE_DRAFT_H
#define TN_STORAGE_DRAFT_H

#include <glib.h>
#include <tfdsname/error.h>

typedef struct {
    char *destination; /* or NULL until it is opened */
    int fd;            /* or -1 */
    char *staged;      /* its hidden name while it is being published, or NULL */
} tn_draft;

/* Opens an empty one in the directory of `destination`. Clear it even after a failure. */
bool tn_draft_open(tn_draft *draft, const char *destination, tfdsname_error **error);
void tn_draft_clear(tn_draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_draft, tn_draft_clear)

/* Several threads may call these at once. */
bool tn_draft_write(const tn_draft *draft, uint64_t place, const void *bytes, size_t length,
                    tfdsname_error **error);
bool tn_draft_read(const tn_draft *draft, uint64_t place, void *bytes, size_t length,
                   tfdsname_error **error);

/* Stands for no file: publishing it removes whatever is at `destination`. */
tn_draft tn_draft_of_nothing(const char *destination);

/* Gives the drafts of one directory their names, in order, and passes over those that were never
 * opened. The first one's name must be free unless `may_replace`. Signals and other publishers in
 * that directory wait until all are in place. */
bool tn_publish(tn_draft *drafts, size_t count, bool may_replace, tfdsname_error **error);

/* Whether a name is one that a draft has for a moment, or that a kill can leave. */
bool tn_is_draft_name(const char *name);

#endif
