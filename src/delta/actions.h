/* The files of a Delta log as streams of actions. A Parquet row is given as its JSON would be. */
#ifndef TN_DELTA_ACTIONS_H
#define TN_DELTA_ACTIONS_H

#include "base/error.h"
#include "base/limits.h"
#include "storage/store.h"

typedef struct {
    bool (*take)(void *data, const tn_json *action, tfdsname_error **error);
    void *data;
} tn_action_sink;

typedef struct {
    /* Fails with IO, LIMIT or METADATA, or as the sink does. */
    bool (*read)(tn_store *store, const char *path, tn_action_sink sink, tfdsname_error **error);
    /* Adds about as many as the files that it lists, without decoding them. */
    bool (*count)(tn_store *store, const char *path, uint64_t *files, tfdsname_error **error);
} tn_action_format;

extern const tn_action_format tn_json_actions, tn_parquet_actions;

/* Fails with LIMIT for more files than a dataset may have. */
static inline bool tn_limit_logged(uint64_t files, tfdsname_error **error)
{
    return files <= TN_MAX_LISTED ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT, "the files are over the limit of 4 million");
}

#endif
