/* The open cursors of one dataset, and what scans have learnt of its files. Both are bounded. */
#ifndef TN_READ_CURSORS_H
#define TN_READ_CURSORS_H

#include "read/cursor.h"

typedef struct tn_cursors tn_cursors;

/* The dataset and the watch must outlive them. They share the store's listings. */
tn_cursors *tn_cursors_new(const tfdsname_dataset *dataset, const tn_store *store, tn_watch *watch);
void tn_cursors_free(tn_cursors *cursors);

/* Lowers their memory to about so many bytes, for one of many. Call it first. */
void tn_cursors_limit(tn_cursors *cursors, uint64_t bytes);

/* From now on, remembers scans of files that have up to so many examples in all. */
void tn_cursors_remember(tn_cursors *cursors, uint64_t examples);

/* The cursor of a shard, opened as by tn_cursor_open() unless it is open. That may close any other.
 * An open one gives up its digest for TN_SOME_OF_IT. */
tn_cursor *tn_cursors_get(tn_cursors *cursors, const tn_split *split, uint64_t shard,
                          uint64_t record, tn_extent extent, tfdsname_error **error);
void tn_cursors_close(tn_cursors *cursors, tn_cursor *cursor);

/* In the child of a fork, lets go of the parent's requests to a store. Call it before any other
 * use, each time that control comes back from the user. */
void tn_cursors_notice_fork(tn_cursors *cursors);

#endif
