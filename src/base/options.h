/* The body of tfdsname_options. Each layer reads the fields that are its own. */
#ifndef TN_BASE_OPTIONS_H
#define TN_BASE_OPTIONS_H

#include <glib.h>
#include <tfdsname/check.h>
#include <tfdsname/epoch.h>
#include <tfdsname/index.h>
#include <tfdsname/loader.h>
#include <tfdsname/mix.h>
#include <tfdsname/rename.h>
#include <tfdsname/storage.h>

#include "base/json.h"

typedef struct {
    uint64_t index;
    uint64_t count;
} tn_worker;

typedef struct {
    tfdsname_list_fn *list;
    tfdsname_open_fn *open;
    tfdsname_open_range_fn *open_range; /* or NULL */
    tfdsname_read_fn *read;
    tfdsname_close_fn *close;
    tfdsname_prefetch_fn *prefetch;
    void *data;
    bool has_retry_seconds;
    double retry_seconds;
    const char *cache_dir; /* by tn_cache_dir(); NULL if it was not set */
    uint64_t cache_limit;  /* or 0 */
} tn_callbacks;

/* The absolute path, which is never freed, so that a copy of the callbacks can outlive the options.
 * NULL and "" stay as they are. */
const char *tn_cache_dir(const char *dir);

typedef struct {
    tfdsname_loader_open_fn *open; /* or NULL */
    tfdsname_loader_load_fn *load;
    tfdsname_loader_free_fn *close, *free_rows;
    void *data;
} tn_loader;

typedef struct {
    uint64_t workers;
    size_t count;
    uint64_t done[];
} tn_resume;

/* In place of the pattern of a split whose files were given one by one. An index stores it too. */
#define TN_GIVEN_FILES "-"

/* An empty table for `index_files`, whose values are arrays of texts. It frees both. */
GHashTable *tn_file_lists_new(void);

typedef enum { TN_UNSAID, TN_NO, TN_YES } tn_choice;

/* How rows of text are to be read. What is unsaid is decided from the files. */
typedef struct {
    tn_choice header, quotes;
} tn_dialect;

/* The first's choices, and the second's where the first has none. */
static inline tn_dialect tn_dialect_over(tn_dialect first, tn_dialect second)
{
    return (tn_dialect){first.header ? first.header : second.header,
                        first.quotes ? first.quotes : second.quotes};
}

/* Reads the keys "header" and "quotes" of an object. Fails with METADATA. */
bool tn_dialect_from_json(const tn_json *object, tn_dialect *dialect, tfdsname_error **error);

/* All zeros are the defaults. */
struct tfdsname_options {
    char **data_dirs;
    size_t data_dir_count;
    GPtrArray *namespaces; /* name, place, name, place...; of two with one name, the last counts */
    char *file_format;
    char *manifest;
    char *config;
    GPtrArray *where; /* of tn_condition; NULL if there is none */
    uint64_t tokens;  /* in an example, or 0 */
    char *dtype;
    tn_dialect dialect;
    char *counted;           /* a split expression */
    GPtrArray *index_splits; /* name, pattern, name, pattern... */
    GHashTable *index_files; /* from the name of a split whose pattern is TN_GIVEN_FILES to paths */
    bool relative;
    GHashTable *split_map;
    GHashTable *new_splits;
    tn_worker *workers;
    size_t worker_count;
    tfdsname_unit unit;
    bool drop_remainder;
    tn_worker node; /* with a count of 0 if there is none */
    bool is_shuffled;
    uint64_t seed;
    uint64_t epoch;
    GPtrArray *resumes;
    uint64_t batch; /* or 0 */
    bool pad;
    tn_callbacks storage;
    enum { TN_DEEP_UNSET, TN_DEEP_OFF, TN_DEEP_ON } deep;
    bool full;
    tfdsname_level required;
    unsigned jobs;
    uint64_t memory; /* or 0 */
    tn_loader loader;
    tfdsname_progress_fn *progress;
    void *progress_data;
};

/* `options`, or the defaults for NULL. */
const tfdsname_options *tn_options(const tfdsname_options *options);

/* A copy of options that owns only its conditions, and must not outlive them. */
typedef tfdsname_options tn_narrowed_options;
void tn_narrowed_options_free(tn_narrowed_options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_narrowed_options, tn_narrowed_options_free)

/* `options`, which may be NULL, with a test of equality for each of `pairs`: key, value, key,
 * value... The values are as the user typed them. `pairs` may be NULL. */
tn_narrowed_options *tn_options_with_where(const tfdsname_options *options, const GPtrArray *pairs);

/* Whether a check was told to read everything, whatever that costs. */
static inline bool tn_is_unbounded(const tfdsname_options *options)
{
    return options->deep == TN_DEEP_ON || options->full || options->required > TFDSNAME_LEVEL_NAME;
}

/* Whether a check reads only the ends of files. */
static inline bool tn_is_quick(const tfdsname_options *options)
{
    return options->deep == TN_DEEP_OFF && !tn_is_unbounded(options);
}

#endif
