/* From weights that are shares of the sources' sizes to weights that are shares of positions. The
 * order is a promise to users, so no result here may ever change. */
#ifndef TN_MIX_SIZES_H
#define TN_MIX_SIZES_H

#include "mix/mix.h"

/* Changes a phase's weights. Every source must be open, and have a size. */
void tn_weigh_by_sizes(tn_phase *phase, const tn_mix_source *sources);

#endif
