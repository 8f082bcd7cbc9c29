/* Which files of a Delta log make up the table's newest version. */
#ifndef TN_DELTA_LOG_H
#define TN_DELTA_LOG_H

#include "storage/store.h"

#define TN_DELTA_LOG "_delta_log"

/* The names are those of the entries, which must outlast them. */
typedef struct {
    GPtrArray *checkpoint; /* its parts; none if the commits start at version 0 */
    GPtrArray *commits;    /* those after it, in order */
    const char *totals;    /* the newest version's N.crc, or NULL */
    uint64_t lacking;      /* the first commit that is needed and absent, or TFDSNAME_UNKNOWN */
} tn_log_files;

/* `entries` are those of the log's directory. */
tn_log_files tn_choose_log_files(const GArray *entries, bool with_checkpoint);

void tn_log_files_clear(tn_log_files *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_log_files, tn_log_files_clear)

#endif
