/* The body of a mix. */
#ifndef TN_MIX_MIX_H
#define TN_MIX_MIX_H

#include <tfdsname/mix.h>

#include "base/json.h"
#include "base/path.h"
#include "mix/weights.h"
#include "plan/plan.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_mix, tfdsname_mix_free)

/* No position is this high. */
#define TN_MIX_END ((uint64_t)1 << 63)

enum { TN_USUAL_WINDOW = 256 };

typedef struct {
    char *name;
    tfdsname_plan *plan;
    uint64_t *ends; /* the examples up to each row's end */
    uint64_t examples;
    tn_wide size;            /* in billionths of its unit, or 0 */
    uint64_t *excluded_from; /* a position or UINT64_MAX for each row; NULL if none is excluded */
    size_t lasting_row;      /* one that is excluded last or never, to stand for all */
    uint64_t rows_digest;
    uint64_t sizes_digest; /* or 0, if some are not known */
    uint64_t checksums_digest;
    const char *first_checksum; /* names their kind; NULL if some file has none of that kind */
} tn_mix_source;

/* It is reference counted, so that a walk can outlive the caller's handle. */
struct tfdsname_mix {
    tn_mix_source *sources;
    size_t source_count;
    uint64_t examples;
    tn_phase *phases; /* the first is from 0, and neighbours differ */
    size_t phase_count;
    uint64_t *exclusion_starts; /* the positions of the phases that exclude files, in any order */
    size_t exclusion_count;
    char *dir; /* at which its relative paths start */
    bool has_seed, has_lanes;
    bool is_relative; /* each source's paths start at its own directory */
    uint64_t seed;
    uint64_t lanes;  /* at least 1 */
    uint64_t window; /* UINT64_MAX in a shuffle without lanes */
    tfdsname_error *warnings;
};

/* Fills in a new mix from its description. `dir` is a clean path. */
bool tn_mix_describe(tfdsname_mix *mix, const tn_json *root, const char *dir,
                     const tfdsname_options *options, tfdsname_error **error);

/* What a description says of a source. All but `dataset` may be NULL or 0. */
typedef struct {
    const char *dataset, *split, *config, *manifest, *file_format, *data_dir, *dtype;
    const tn_json *namespaces; /* an object of texts */
    uint64_t tokens;
    tn_documents documents;
    tn_dialect dialect;
    const tn_json *where; /* a condition, or a list of them */
} tn_wanted_source;

/* A path of a description whose directory is `dir`. NULL gives NULL. */
static inline char *tn_mix_path_from(const char *dir, const char *path)
{
    return !path || *path == '/' || tn_scheme_length(path) ? g_strdup(path)
                                                           : tn_path_join(dir, path);
}

static inline uint64_t tn_excluded_from(const tn_mix_source *source, size_t row)
{
    return source->excluded_from ? source->excluded_from[row] : UINT64_MAX;
}

static inline bool tn_is_excluded(const tn_mix_source *source, size_t row, uint64_t position)
{
    return tn_excluded_from(source, row) <= position;
}

/* Sets the plan, and what follows from it. */
bool tn_mix_open_source(tn_mix_source *source, const tn_wanted_source *wanted, const char *dir,
                        const tfdsname_options *options, tfdsname_error **warnings,
                        tfdsname_error **error);
void tn_mix_digest_source(tn_mix_source *source);

/* The phase that is in force at a position. */
size_t tn_mix_phase_at(const tfdsname_mix *mix, uint64_t position);

static inline uint64_t tn_mix_first_turn(const tfdsname_mix *mix, uint64_t lane)
{
    return lane ? tn_key(mix->seed, TN_FOR_LANES, lane) / 4 : 0;
}

/* The turn of a lane's first position from `position` on. */
uint64_t tn_mix_turn(const tfdsname_mix *mix, uint64_t lane, uint64_t position);

/* How many of a lane's positions before `end` belong to a source. */
uint64_t tn_mix_drawn_in_lane(const tfdsname_mix *mix, size_t source, uint64_t lane, uint64_t end);

/* The same, counted from the start of a phase. */
uint64_t tn_mix_drawn_between(const tfdsname_mix *mix, size_t source, uint64_t lane,
                              size_t first_phase, uint64_t end);

/* Whether a source has a weight at any position from `start` up to `end`. */
bool tn_mix_may_draw(const tfdsname_mix *mix, size_t source, uint64_t start, uint64_t end);

/* Whether the examples come in an order that takes random access to read. */
static inline bool tn_mix_is_scattered(const tfdsname_mix *mix)
{
    return mix->has_seed && !mix->has_lanes;
}

#endif
