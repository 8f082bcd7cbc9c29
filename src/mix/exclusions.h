/* The files that a mix's phases exclude. */
#ifndef TN_MIX_EXCLUSIONS_H
#define TN_MIX_EXCLUSIONS_H

#include "mix/mix.h"

/* One path of a phase's `exclude`. */
typedef struct {
    const char *path;
    uint64_t from;
    size_t phase; /* its place in the description */
} tn_exclusion;

/* Sets what the mix and its sources know of exclusions, once the phases are settled. It opens no
 * file. Fails if a path names no file of a source, or if a source that has a weight has no file
 * left. */
bool tn_mix_exclude(tfdsname_mix *mix, const GArray *exclusions, const tfdsname_options *options,
                    tfdsname_error **error);

/* The first position after that one from which more files are excluded, or UINT64_MAX. */
uint64_t tn_mix_next_exclusion(const tfdsname_mix *mix, uint64_t position);

#endif
